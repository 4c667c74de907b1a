// Calls a Kerf server, or a set of replicas.
//
//   auto client = kerf::Client::Create({.server = "kerf.internal:50051"});
//   kerf::v1::SegmentRequest request;
//   request.mutable_image()->set_encoded(jpeg);
//   request.mutable_objects();
//   request.mutable_outputs()->mutable_cutout();
//   absl::StatusOr<kerf::v1::SegmentResponse> result = (*client)->Segment(std::move(request));
//
// Calls take turns over every address that the server's name has. A call that is turned away with
// a retry delay is tried again, after at least that delay, until its time is up. A call that loses
// its connection is tried again once only: its image may be what killed the server.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "client/client_options.h"
#include "kerf/v1/kerf.pb.h"

namespace kerf {

class Replicas;

struct CallOptions {
  // For the whole call, its retries included.
  std::chrono::milliseconds timeout = std::chrono::minutes(2);
  // Comes back in the result, and names the call in the server's log. Printable ASCII; by default
  // the server makes one up.
  std::string request_id{};
  // Ends the call with CANCELLED, from any thread.
  std::stop_token stop{};
};

// Gets each stage and iteration, on the calling thread. After a retry they start again.
using ProgressCallback = std::function<void(const v1::SegmentStreamResponse&)>;

// Thread-safe; make one and share it. An error's google.rpc details are its payloads.
class Client {
 public:
  // Reads the TLS files, but does not connect yet.
  static absl::StatusOr<std::unique_ptr<Client>> Create(const ClientOptions& options);
  ~Client();

  // Accepts a result of any size, unless the request sets max_response_bytes.
  absl::StatusOr<v1::SegmentResponse> Segment(v1::SegmentRequest request,
                                              const CallOptions& options = {}) const;

  absl::StatusOr<v1::SegmentResponse> SegmentStream(const v1::SegmentStreamRequest& request,
                                                    const ProgressCallback& on_progress,
                                                    const CallOptions& options = {}) const;

  // Asks one replica, once. The empty `service` means readiness; "liveness" holds while draining.
  absl::Status CheckHealth(std::chrono::milliseconds timeout,
                           const std::string& service = "") const;

 private:
  Client(std::unique_ptr<Replicas> replicas, std::string token);

  std::unique_ptr<Replicas> replicas_;
  std::string token_;
};

}  // namespace kerf
