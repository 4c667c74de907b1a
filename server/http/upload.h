// Turns the body of an HTTP request into the service's request.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "kerf/v1/kerf.pb.h"
#include "server/http/message.h"
#include "server/limits.h"

namespace kerf {

bool IsUploadType(const std::string& content_type);

// The body is a form, or a SegmentRequest as JSON. An `answer` that is a file sets the outputs.
absl::StatusOr<v1::SegmentStreamRequest> ParseUpload(const std::string& content_type,
                                                     std::string_view body, Answer answer,
                                                     const Limits& limits);

}  // namespace kerf
