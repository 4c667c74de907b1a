#include "tests/support/caller.h"

#include <grpcpp/grpcpp.h>

#include "google/protobuf/util/time_util.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"
#include "grpc/health/v1/health.pb.h"
#include "kerf/v1/kerf.grpc.pb.h"

namespace kerf {
namespace {

using grpc::ByteBuffer;

void Configure(const RpcOptions& options, grpc::ClientContext& context) {
  for (const auto& [name, value] : options.headers) context.AddMetadata(name, value);
  context.set_deadline(std::chrono::system_clock::now() + options.timeout);
}

void Conclude(const grpc::Status& status, const grpc::ClientContext& context, Outcome& outcome) {
  outcome.code = static_cast<absl::StatusCode>(status.error_code());
  outcome.message = status.error_message();
  for (const auto& [name, value] : context.GetServerTrailingMetadata()) {
    if (name == "grpc-retry-pushback-ms") outcome.pushback.assign(value.data(), value.size());
    if (name == "x-request-id") outcome.request_id.assign(value.data(), value.size());
  }
  google::rpc::Status details;
  details.ParseFromString(status.error_details());
  for (const google::protobuf::Any& detail : details.details()) {
    if (google::rpc::ErrorInfo info; detail.UnpackTo(&info)) outcome.reason = info.reason();
    if (google::rpc::BadRequest bad; detail.UnpackTo(&bad)) {
      outcome.field = bad.field_violations(0).field();
    }
    if (google::rpc::RetryInfo retry; detail.UnpackTo(&retry)) {
      outcome.retry_ms =
          google::protobuf::util::TimeUtil::DurationToMilliseconds(retry.retry_delay());
    }
  }
}

class RawRpc final : public OpenRpc {
 public:
  RawRpc(grpc::Channel& channel, const char* method, const RpcOptions& options) {
    Configure(options, context_);
    stream_.reset(grpc::internal::ClientReaderWriterFactory<ByteBuffer, ByteBuffer>::Create(
        &channel, {method, grpc::internal::RpcMethod::BIDI_STREAMING}, &context_));
  }
  ~RawRpc() override {
    if (finished_) return;
    context_.TryCancel();
    stream_->Finish();
  }

  void Send(const std::string& message) override {
    const grpc::Slice slice(message);
    stream_->WriteLast(ByteBuffer(&slice, 1), {});
  }

  std::string Receive() override {
    ByteBuffer buffer;
    grpc::Slice slice;
    if (!stream_->Read(&buffer) || !buffer.DumpToSingleSlice(&slice).ok()) return "";
    return {slice.begin(), slice.end()};
  }

  void Cancel() override { context_.TryCancel(); }

  Outcome Finish() override {
    Outcome outcome;
    std::string chunks;
    for (std::string message; !(message = Receive()).empty();) {
      v1::SegmentStreamResponse& event = outcome.events.emplace_back();
      event.ParseFromString(message);
      chunks += event.chunk().data();
      if (event.has_result()) outcome.response = event.result();
      if (event.chunk().last()) outcome.response.ParseFromString(chunks);
    }
    finished_ = true;
    Conclude(stream_->Finish(), context_, outcome);
    return outcome;
  }

 private:
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<ByteBuffer, ByteBuffer>> stream_;
  bool finished_ = false;
};

}  // namespace

std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
  return out << outcome.code << ": " << outcome.message;
}

bool OpenRpc::AwaitStage(v1::Stage stage) {
  v1::SegmentStreamResponse event;
  for (std::string message; !(message = Receive()).empty();) {
    if (event.ParseFromString(message) && event.stage() == stage) return true;
  }
  return false;
}

Caller::Caller(const std::string& address, const Options& options) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(options.receive_limit);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // With a fixed window, a test that stops reading really holds the server's writes back.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  const auto credentials =
      options.authority.empty()
          ? grpc::InsecureChannelCredentials()
          : grpc::SslCredentials({options.authority, options.key, options.certificate});
  channel_ = grpc::CreateCustomChannel("ipv4:" + address, credentials, arguments);
}

Outcome Caller::Segment(const v1::SegmentRequest& request, const RpcOptions& options) const {
  grpc::ClientContext context;
  Configure(options, context);
  Outcome outcome;
  Conclude(v1::SegmentationService::Stub(channel_).Segment(&context, request, &outcome.response),
           context, outcome);
  return outcome;
}

Outcome Caller::Stream(const v1::SegmentRequest& request, int preview_side) const {
  return StartStream(request, preview_side)->Finish();
}

std::unique_ptr<OpenRpc> Caller::StartStream(const v1::SegmentRequest& request, int preview_side,
                                             const RpcOptions& options) const {
  v1::SegmentStreamRequest wrapped;
  *wrapped.mutable_request() = request;
  wrapped.set_preview_side(preview_side);
  auto rpc = Open("/kerf.v1.SegmentationService/SegmentStream", options);
  rpc->Send(wrapped.SerializeAsString());
  return rpc;
}

std::unique_ptr<OpenRpc> Caller::Open(const char* method, const RpcOptions& options) const {
  return std::make_unique<RawRpc>(*channel_, method, options);
}

std::string Caller::Health(const std::string& service) const {
  grpc::health::v1::HealthCheckRequest request;
  request.set_service(service);
  const auto rpc = Open("/grpc.health.v1.Health/Check");
  rpc->Send(request.SerializeAsString());
  grpc::health::v1::HealthCheckResponse response;
  response.ParseFromString(rpc->Receive());
  return grpc::health::v1::HealthCheckResponse::ServingStatus_Name(response.status());
}

}  // namespace kerf
