// The check and the wording that every numeric option shares.
#pragma once

#include "absl/status/status.h"

namespace kerf {

// INVALID_ARGUMENT, naming the option, unless least <= value <= most.
absl::Status CheckRange(const char* name, double value, double least, double most);

}  // namespace kerf
