// One HTTP connection's bytes: requests in, replies out. What they mean is the Exchange's affair.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "server/http/message.h"

namespace kerf {

// Carries one request at a time. Except for Post, its methods may be called only from its own
// callbacks and posted tasks, which run one after another and never within the call that set them.
class Connection {
 public:
  virtual ~Connection() = default;

  // Thread-safe.
  virtual void Post(std::function<void()> task) = 0;

  // RESOURCE_EXHAUSTED past `limit` bytes. `done` is not called once a reply has begun.
  virtual void ReadBody(int64_t limit, std::function<void(absl::StatusOr<std::string>)> done) = 0;

  // A whole reply. It may overtake the request's body.
  virtual void Reply(HttpResponse reply) = 0;
  // A reply of unknown length: its head, its pieces, and its end.
  virtual void BeginStream(HttpResponse head) = 0;
  virtual void Stream(std::string piece, bool is_last) = 0;

  // Drops the caller.
  virtual void Abort() = 0;
  // Does so only if it has gone a while without a request.
  virtual void AbortIfIdle() = 0;

  // Thread-safe. Whether anything is waiting to be sent.
  virtual bool IsBehind() const = 0;
};

}  // namespace kerf
