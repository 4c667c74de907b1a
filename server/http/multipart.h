// Splits a multipart/form-data body (RFC 7578) into its fields.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace kerf {

struct FormField {
  std::string name;
  std::string_view value;  // Points into the body.
  bool is_file = false;    // Whether it came with a file's name.
};

// In linear time. INVALID_ARGUMENT for a malformed body, or more fields than `max_fields`.
absl::StatusOr<std::vector<FormField>> ParseMultipart(std::string_view content_type,
                                                      std::string_view body, size_t max_fields);

}  // namespace kerf
