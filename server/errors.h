// Errors that carry google.rpc details, as payloads of an absl::Status.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "server/limits.h"

namespace google::rpc {
class Status;
}

#define KERF_RETURN_IF_ERROR(expression)                                    \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

namespace kerf {

// Why a request was turned away for a reason other than its own validity.
enum class Refusal {
  kUnauthenticated,
  // UNAVAILABLE: worth another try, here or on another replica.
  kDraining,
  kQueueFull,
  kQueueWait,
  kMemoryPressure,
  // RESOURCE_EXHAUSTED: the request itself is past a limit.
  kRequestBytes,
  kResponseBytes,
  kPixels,
  kObjects,
  kStrokes,
  kIterations,
  kMemoryBudget,
  kRunTime,
  // DEADLINE_EXCEEDED.
  kTransferTime,
};
inline constexpr int kRefusalCount = static_cast<int>(Refusal::kTransferTime) + 1;

// As in ErrorInfo.reason: "QUEUE_FULL".
const char* RefusalName(Refusal refusal);

// An error with the refusal's code and an ErrorInfo; if it is UNAVAILABLE, a RetryInfo too.
absl::Status Refuse(Refusal refusal, absl::string_view message,
                    std::chrono::milliseconds retry_delay = std::chrono::milliseconds(100));

absl::Status Draining();
absl::Status RequestTooLarge(int64_t bytes, const Limits& limits);
// For a reply past kLargestReplyBytes.
absl::Status ReplyTooLarge(int64_t bytes);

// INVALID_ARGUMENT with a BadRequest. The message is "field: problem".
absl::Status BadField(absl::string_view field, absl::string_view problem);

// `status`, blamed on `field` if it is INVALID_ARGUMENT.
absl::Status InField(absl::string_view field, const absl::Status& status);

// ErrorInfo.reason, or empty.
std::string RefusalReason(const absl::Status& status);

// For Retry-After and grpc-retry-pushback-ms.
std::optional<std::chrono::milliseconds> RetryDelay(const absl::Status& status);

google::rpc::Status ToRpcStatus(const absl::Status& status);

}  // namespace kerf
