#include "core/range.h"

#include "absl/strings/str_format.h"

namespace kerf {

absl::Status CheckRange(const char* name, double value, double least, double most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s is %.10g, but must be from %.10g to %.10g", name, value, least, most));
}

}  // namespace kerf
