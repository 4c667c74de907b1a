// How the log and the metrics learn of calls.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "server/service.h"

namespace kerf {

// What became of one call. Holds nothing of its image or its token.
struct CallRecord {
  CallInfo info;
  absl::Status status;
  Seconds elapsed{0};
  bool received = false;  // Whether the request arrived whole.
  int64_t request_bytes = 0;
  int64_t response_bytes = 0;
  int messages_sent = 0;  // Progress events and the result.

  // Empty or 0 unless the request was valid. The strings are literals.
  const char* task = "";
  const char* method = "";
  int width = 0;
  int height = 0;
  int objects = 0;

  std::optional<Seconds> queue_wait;  // Unset unless it was queued.
  // Empty or 0 unless it gave a result.
  std::optional<v1::Timings> timings;
  int iterations = 0;
  int failed_objects = 0;
};

// Called from any thread; must not block.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void OnStart(const CallInfo& info) = 0;
  virtual void OnClose(const CallRecord& record) = 0;
};

}  // namespace kerf
