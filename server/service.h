// The one path that every request takes, whatever carried it here: admit, validate, queue, decode,
// segment, encode, reply. Knows no transport.
//
// An asynchronous transport opens a Call as soon as it has the request's headers:
//
//   transport                      service
//   Service::Open             ->
//                             <-   Responder::ReadRequest   once there is memory for the upload
//   Call::Submit              ->
//                             <-   Responder::Progress      any number, if asked for
//                             <-   Responder::Finish        exactly once, at any point
//   Call::Close               ->                            once the reply has left, or cannot
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kerf/v1/kerf.pb.h"
#include "server/limits.h"

namespace kerf {

class Observer;

// What is known of a call before its upload is read.
struct CallInfo {
  // These two label metrics, so they must be literals: "grpc" or "http"; "Segment" or
  // "SegmentStream".
  const char* transport = "embedded";
  const char* method = "Segment";
  // The caller's address, for the log.
  std::string peer;
  // The x-request-id header. One is generated where it is empty or not 1 to 128 visible ASCII
  // characters.
  std::string request_id;
  // The authorization header: "Bearer TOKEN".
  std::string authorization;
  // The upload's size, where the headers declare it.
  std::optional<int64_t> upload_bytes;
  Clock::time_point deadline = Clock::time_point::max();
  // Whether Responder::Progress is to be called.
  bool wants_progress = false;
};

// A transport's end of one call. Its methods are called from any thread, perhaps from within a
// method of the Call, and must not block. Finish may overtake any of the others. Progress must not
// call back into the Call.
class Responder {
 public:
  virtual ~Responder() = default;

  // Read at most Limits::RequestBytes(), then call Submit or Fail.
  virtual void ReadRequest() = 0;
  // A stage or an iteration.
  virtual void Progress(v1::SegmentStreamResponse event) = 0;
  // Whether earlier events are still unsent. No preview is made meanwhile.
  virtual bool IsBehind() { return false; }
  // Send this, then call Close. See server/errors.h for what an error carries.
  virtual void Finish(absl::StatusOr<v1::SegmentResponse> result) = 0;
  // The reply has not been taken in time: drop the caller, then call Close.
  virtual void HangUp() = 0;
};

// The service's end of one call. Thread-safe, and every method is harmless when it comes too late.
class Call {
 public:
  virtual ~Call() = default;

  virtual const std::string& request_id() const = 0;
  // Checks the token and asks for admission.
  virtual void Start() = 0;
  // Validates and queues the request. A unary one is simply wrapped.
  virtual void Submit(v1::SegmentStreamRequest request) = 0;
  // Ends the call with an error: an unreadable upload, or CANCELLED when the caller has gone.
  virtual void Fail(absl::Status status) = 0;
  // Frees what the call holds, the Responder included, and records it in the log and the metrics.
  // `delivery` says why a reply did not reach the caller.
  virtual void Close(const absl::Status& delivery = absl::OkStatus()) = 0;
};

// How busy the service is.
struct Load {
  int calls = 0;    // Opened and not yet closed.
  int uploads = 0;  // Being read, or waiting to be.
  int queued_jobs = 0;
  int busy_workers = 0;
  int64_t reserved_bytes = 0;  // Promised to running jobs and unsent replies.
  Seconds longest_run{0};      // Of the jobs now running.
};

struct ServiceOptions {
  Limits limits;
  // Bearer tokens, one of which each call must present. Empty lets everyone in.
  std::vector<std::string> tokens;
  // Told of every call, if set. Must outlive the service.
  Observer* observer = nullptr;
};

// Thread-safe. Opens no socket and writes no log. Every call must be closed before it is destroyed.
class Service {
 public:
  // Starts the workers, and sets the process's allocator and libraries up for serving.
  static absl::StatusOr<std::unique_ptr<Service>> Create(const ServiceOptions& options);
  virtual ~Service() = default;

  // Keep the call, then Start it at once.
  virtual std::shared_ptr<Call> Open(CallInfo info, std::shared_ptr<Responder> responder) = 0;

  // A whole call from within this process. Blocks; `on_progress`, if set, runs on this thread.
  absl::StatusOr<v1::SegmentResponse> Run(
      v1::SegmentStreamRequest request,
      const std::function<void(const v1::SegmentStreamResponse&)>& on_progress = {},
      CallInfo info = {});

  // Refuses new calls, waits up to `patience` for the open ones, and fails those that remain.
  virtual void Drain(Seconds patience) = 0;

  virtual const Limits& limits() const = 0;
  virtual Load load() const = 0;
};

}  // namespace kerf
