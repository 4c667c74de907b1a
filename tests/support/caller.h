// Calls a server as a stock gRPC client would: no retries, and the usual 4 MB limit on replies.
#pragma once

#include <chrono>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "kerf/v1/kerf.pb.h"

namespace grpc {
class Channel;
}

namespace kerf {

struct Outcome {
  absl::StatusCode code = absl::StatusCode::kOk;
  std::string message;
  // From the google.rpc details.
  std::string reason;
  std::string field;
  int64_t retry_ms = -1;
  // From the trailers.
  std::string pushback;
  std::string request_id;

  // A stream's events as they came, and its result with any chunks joined.
  std::vector<v1::SegmentStreamResponse> events;
  v1::SegmentResponse response;

  bool ok() const { return code == absl::StatusCode::kOk; }
};

std::ostream& operator<<(std::ostream& out, const Outcome& outcome);

struct RpcOptions {
  std::vector<std::pair<std::string, std::string>> headers;
  std::chrono::milliseconds timeout{200'000};
};

// A call that the test drives step by step. Cancelled if it is dropped unfinished.
class OpenRpc {
 public:
  virtual ~OpenRpc() = default;
  virtual void Send(const std::string& message) = 0;
  // Empty once there are no more.
  virtual std::string Receive() = 0;
  virtual void Cancel() = 0;
  // Reads what is left, as SegmentStream's events.
  virtual Outcome Finish() = 0;

  // Reads events up to that stage; false if it never comes.
  [[nodiscard]] bool AwaitStage(v1::Stage stage);
};

class Caller {
 public:
  struct Options {
    // PEM text. TLS is used when there is an authority.
    std::string authority = {};
    std::string certificate = {};
    std::string key = {};
    int receive_limit = 4 << 20;
  };

  // Each caller has a connection of its own.
  Caller(const std::string& address, const Options& options);
  explicit Caller(const std::string& address) : Caller(address, Options()) {}

  Outcome Segment(const v1::SegmentRequest& request, const RpcOptions& options = {}) const;
  Outcome Stream(const v1::SegmentRequest& request, int preview_side = 0) const;
  std::unique_ptr<OpenRpc> StartStream(const v1::SegmentRequest& request, int preview_side = 0,
                                       const RpcOptions& options = {}) const;
  // Sends the headers alone. `method` must be a literal.
  std::unique_ptr<OpenRpc> Open(const char* method = "/kerf.v1.SegmentationService/SegmentStream",
                                const RpcOptions& options = {}) const;
  // "SERVING" or "NOT_SERVING"; "UNKNOWN" if the check fails.
  std::string Health(const std::string& service = "") const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace kerf
