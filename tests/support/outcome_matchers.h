// Matchers for how a call ended.
#pragma once

#include <gmock/gmock.h>

#include "absl/strings/match.h"
#include "tests/support/caller.h"

namespace kerf {

MATCHER(Succeeded, "") { return arg.ok(); }

// INVALID_ARGUMENT that blames `field`, with `words` in its message.
MATCHER_P2(Rejected, field, words, "") {
  return arg.code == absl::StatusCode::kInvalidArgument && arg.field == field &&
         absl::StrContains(arg.message, words);
}

// RESOURCE_EXHAUSTED for `reason`, with `words` in its message.
MATCHER_P2(PastLimit, reason, words, "") {
  return arg.code == absl::StatusCode::kResourceExhausted && arg.reason == reason &&
         absl::StrContains(arg.message, words) && arg.retry_ms < 0;
}

// UNAVAILABLE for `reason`, with the same delay in its details and its trailers.
MATCHER_P(ToldToRetry, reason, "") {
  return arg.code == absl::StatusCode::kUnavailable && arg.reason == reason && arg.retry_ms > 0 &&
         arg.pushback == std::to_string(arg.retry_ms);
}

}  // namespace kerf
