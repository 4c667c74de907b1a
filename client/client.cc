#include "client/client.h"

#include <grpcpp/channel.h>

#include <algorithm>
#include <condition_variable>
#include <limits>
#include <optional>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/replicas.h"
#include "google/rpc/status.pb.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "kerf/v1/kerf.grpc.pb.h"

namespace kerf {
namespace {

using std::chrono::milliseconds;
using std::chrono::system_clock;
using Stub = v1::SegmentationService::Stub;
using Attempt = std::function<grpc::Status(Stub&, grpc::ClientContext&)>;

constexpr milliseconds kFirstBackoff(20);
constexpr milliseconds kLongestBackoff(2000);
constexpr milliseconds kStopCheckInterval(50);

bool FitsInHeader(const std::string& text) {
  return std::ranges::all_of(text, absl::ascii_isprint);
}

absl::Status ToStatus(const grpc::Status& error) {
  absl::Status status(static_cast<absl::StatusCode>(error.error_code()), error.error_message());
  if (google::rpc::Status rich; rich.ParseFromString(error.error_details())) {
    for (const auto& detail : rich.details()) {
      status.SetPayload(detail.type_url(), absl::Cord(detail.value()));
    }
  }
  return status;
}

absl::Status Unreachable(const ClientOptions& options, const grpc::Status& error) {
  return absl::UnavailableError(absl::StrCat("cannot reach ", options.server,
                                             options.UsesTls() ? " with" : " without",
                                             " TLS: ", error.error_message()));
}

// Present when a server itself turned the call away, before doing any of the work.
std::optional<milliseconds> Pushback(const grpc::ClientContext& context) {
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto found = trailers.find("grpc-retry-pushback-ms");
  int delay = 0;
  if (found == trailers.end() ||
      !absl::SimpleAtoi({found->second.data(), found->second.size()}, &delay) || delay < 0) {
    return std::nullopt;
  }
  return milliseconds(delay);
}

// A call that crosses a server's last moment ends CANCELLED, and one that a proxy loses ends
// UNKNOWN or INTERNAL. A server's own answer always names the request.
bool IsUnanswered(const grpc::Status& status, const grpc::ClientContext& context) {
  const grpc::StatusCode code = status.error_code();
  const bool may_be_loss =
      code == grpc::CANCELLED || code == grpc::UNKNOWN || code == grpc::INTERNAL;
  return code == grpc::UNAVAILABLE ||
         (may_be_loss && !context.GetServerTrailingMetadata().contains("x-request-id"));
}

// Between once and twice `least`, so that callers who were refused together come back apart.
milliseconds Jitter(milliseconds least) {
  thread_local std::minstd_rand random(std::random_device{}());
  return least + milliseconds(std::uniform_int_distribution<int64_t>(0, least.count())(random));
}

void Sleep(milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
}

bool Connect(grpc::Channel& channel, system_clock::time_point limit, const std::stop_token& stop) {
  while (!channel.WaitForConnected(std::min(limit, system_clock::now() + kStopCheckInterval))) {
    if (stop.stop_requested() || system_clock::now() >= limit) return false;
  }
  return true;
}

absl::Status CallWithRetries(Replicas& replicas, const std::string& token,
                             const CallOptions& options, const Attempt& attempt) {
  if (!FitsInHeader(options.request_id)) {
    return absl::InvalidArgumentError("the request id must be printable ASCII");
  }
  const auto deadline =
      system_clock::now() + std::min<milliseconds>(options.timeout, std::chrono::years(1));
  bool lost_a_connection = false;
  for (milliseconds backoff = kFirstBackoff;; backoff = std::min(2 * backoff, kLongestBackoff)) {
    // Connecting first is what tells a server that is absent from one that died of this call.
    const std::shared_ptr<grpc::Channel> channel = replicas.Channel();
    const auto limit = std::min(deadline, system_clock::now() + replicas.options().connect_timeout);
    const bool connected = Connect(*channel, limit, options.stop);

    grpc::ClientContext context;
    context.set_deadline(deadline);
    if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
    if (!options.request_id.empty()) context.AddMetadata("x-request-id", options.request_id);
    const std::stop_callback cancel(options.stop, [&] { context.TryCancel(); });
    Stub stub(channel);
    const grpc::Status status = attempt(stub, context);
    if (options.stop.stop_requested() || !IsUnanswered(status, context)) return ToStatus(status);

    const std::optional<milliseconds> pushback = Pushback(context);
    if (!pushback && !connected) return Unreachable(replicas.options(), status);
    if (!pushback && std::exchange(lost_a_connection, true)) {
      return absl::UnavailableError(
          absl::StrCat("the connection was lost twice during the call: ", status.error_message()));
    }
    const milliseconds delay = Jitter(std::max(backoff, pushback.value_or(milliseconds(0))));
    if (system_clock::now() + delay >= deadline) return ToStatus(status);
    Sleep(delay, options.stop);
  }
}

grpc::Status ReadStream(grpc::ClientReader<v1::SegmentStreamResponse>& reader,
                        const ProgressCallback& on_progress, v1::SegmentResponse& result) {
  bool complete = false;
  std::string chunks;
  for (v1::SegmentStreamResponse event; reader.Read(&event);) {
    if (event.has_result()) {
      result = std::move(*event.mutable_result());
      complete = true;
    } else if (event.has_chunk()) {
      chunks += event.chunk().data();
      complete = event.chunk().last() && result.ParseFromString(chunks);
    } else if (on_progress) {
      on_progress(event);
    }
  }
  grpc::Status status = reader.Finish();
  if (!status.ok() || complete) return status;
  return {grpc::DATA_LOSS, "the stream ended without a whole result"};
}

}  // namespace

absl::StatusOr<std::unique_ptr<Client>> Client::Create(const ClientOptions& options) {
  if (!FitsInHeader(options.token)) {
    return absl::InvalidArgumentError("the token must be printable ASCII");
  }
  absl::StatusOr<std::unique_ptr<Replicas>> replicas = Replicas::Create(options);
  if (!replicas.ok()) return replicas.status();
  return std::unique_ptr<Client>(new Client(*std::move(replicas), options.token));
}

Client::Client(std::unique_ptr<Replicas> replicas, std::string token)
    : replicas_(std::move(replicas)), token_(std::move(token)) {}

Client::~Client() = default;

absl::StatusOr<v1::SegmentResponse> Client::Segment(v1::SegmentRequest request,
                                                    const CallOptions& options) const {
  if (request.max_response_bytes() == 0) {
    request.set_max_response_bytes(std::numeric_limits<int32_t>::max());
  }
  v1::SegmentResponse result;
  absl::Status status =
      CallWithRetries(*replicas_, token_, options, [&](Stub& stub, grpc::ClientContext& context) {
        return stub.Segment(&context, request, &result);
      });
  if (!status.ok()) return status;
  return result;
}

absl::StatusOr<v1::SegmentResponse> Client::SegmentStream(const v1::SegmentStreamRequest& request,
                                                          const ProgressCallback& on_progress,
                                                          const CallOptions& options) const {
  v1::SegmentResponse result;
  absl::Status status =
      CallWithRetries(*replicas_, token_, options, [&](Stub& stub, grpc::ClientContext& context) {
        return ReadStream(*stub.SegmentStream(&context, request), on_progress, result);
      });
  if (!status.ok()) return status;
  return result;
}

absl::Status Client::CheckHealth(milliseconds timeout, const std::string& service) const {
  namespace health = grpc::health::v1;
  health::HealthCheckRequest request;
  request.set_service(service);
  health::HealthCheckResponse response;
  grpc::ClientContext context;
  context.set_deadline(system_clock::now() + timeout);
  const grpc::Status status =
      health::Health::Stub(replicas_->Channel()).Check(&context, request, &response);
  if (status.error_code() == grpc::UNAVAILABLE) return Unreachable(replicas_->options(), status);
  if (!status.ok() || response.status() == health::HealthCheckResponse::SERVING) {
    return ToStatus(status);
  }
  return absl::UnavailableError(absl::StrCat(replicas_->options().server, " is not serving"));
}

}  // namespace kerf
