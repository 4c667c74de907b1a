#include "server/grpc/reactor.h"

#include <grpcpp/server_context.h>

#include <deque>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/errors.h"
#include "server/grpc/wire.h"

namespace kerf {
namespace {

using Stream = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

constexpr int64_t kStockClientLimit = 4 * kMiB;
constexpr int64_t kChunkBytes = kMiB;
// With this much unsent, a reader counts as slow.
constexpr int64_t kBehindBytes = 256 << 10;

std::string Header(const grpc::CallbackServerContext& context, const char* name) {
  const auto header = context.client_metadata().find(name);
  if (header == context.client_metadata().end()) return "";
  return {header->second.data(), header->second.size()};
}

CallInfo Describe(const grpc::CallbackServerContext& context, bool streaming) {
  CallInfo info;
  info.transport = "grpc";
  info.method = streaming ? "SegmentStream" : "Segment";
  info.peer = context.peer();
  info.request_id = Header(context, "x-request-id");
  info.authorization = Header(context, "authorization");
  info.wants_progress = streaming;
  const auto left = context.deadline() - std::chrono::system_clock::now();
  if (left < std::chrono::years(1)) info.deadline = Clock::now() + left;
  return info;
}

std::deque<grpc::ByteBuffer> StreamResult(v1::SegmentResponse response) {
  std::deque<grpc::ByteBuffer> messages;
  v1::SegmentStreamResponse event;
  *event.mutable_result() = std::move(response);
  if (event.ByteSizeLong() <= kStockClientLimit) {
    messages.push_back(Serialise(event));
    return messages;
  }
  const std::string whole = event.result().SerializeAsString();
  v1::Chunk& chunk = *event.mutable_chunk();
  for (size_t start = 0; start < whole.size(); start += kChunkBytes) {
    chunk.mutable_data()->assign(whole, start, kChunkBytes);
    chunk.set_last(start + kChunkBytes >= whole.size());
    messages.push_back(Serialise(event));
  }
  return messages;
}

// gRPC runs no reaction from within a call to it, so holding the lock across those calls is safe.
class Reactor final : public Stream, public Responder {
 public:
  Reactor(const Limits& limits, grpc::CallbackServerContext& context, bool streaming)
      : limits_(limits), context_(context), streaming_(streaming) {}

  void Begin(std::shared_ptr<Call> call) {
    call_ = std::move(call);
    call_->Start();
  }

 private:
  using Lock = std::lock_guard<std::mutex>;

  void ReadRequest() override {
    const Lock lock(mutex_);
    if (!outcome_) StartRead(&upload_);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return call_->Fail(absl::CancelledError("the call ended before its request arrived"));
    auto request = ParseRequest(upload_, streaming_, limits_);
    if (!request.ok()) return call_->Fail(request.status());
    if (const uint32_t limit = request->request().max_response_bytes(); limit > 0) {
      unary_limit_ = limit;
    }
    call_->Submit(*std::move(request));
  }

  void Progress(v1::SegmentStreamResponse event) override {
    const grpc::ByteBuffer message = Serialise(event);
    const Lock lock(mutex_);
    if (outcome_) return;
    unsent_bytes_ += static_cast<int64_t>(message.Length());
    unsent_.push_back(message);
    SendNext();
  }

  bool IsBehind() override { return unsent_bytes_ > kBehindBytes; }

  void Finish(absl::StatusOr<v1::SegmentResponse> result) override {
    const absl::Status status = result.ok() && !streaming_ ? CheckUnary(*result) : result.status();
    std::deque<grpc::ByteBuffer> messages;
    if (status.ok()) {
      messages = streaming_ ? StreamResult(*std::move(result))
                            : std::deque<grpc::ByteBuffer>{Serialise(*result)};
    }
    const Lock lock(mutex_);
    outcome_ = status;
    if (!status.ok()) unsent_.clear();
    unsent_.insert(unsent_.end(), messages.begin(), messages.end());
    SendNext();
  }

  absl::Status CheckUnary(const v1::SegmentResponse& response) const {
    const auto bytes = static_cast<int64_t>(response.ByteSizeLong());
    if (bytes <= unary_limit_) return absl::OkStatus();
    return Refuse(
        Refusal::kResponseBytes,
        absl::StrCat("the reply is ", bytes, " bytes, and the caller accepts ", unary_limit_,
                     "; call SegmentStream, or raise both the channel's receive limit "
                     "and max_response_bytes"));
  }

  // Needs the lock. gRPC takes one write at a time.
  void SendNext() {
    if (writing_ || (unsent_.empty() && !outcome_)) return;
    writing_ = true;
    if (unsent_.empty()) return Stream::Finish(Conclude());
    message_.Swap(&unsent_.front());
    unsent_.pop_front();
    if (unsent_.empty() && outcome_) return StartWriteAndFinish(&message_, {}, Conclude());
    StartWrite(&message_);
  }

  void OnWriteDone(bool /*ok*/) override {
    // Writes to a caller who has gone fail at once, which empties the queue.
    const Lock lock(mutex_);
    unsent_bytes_ -= static_cast<int64_t>(message_.Length());
    writing_ = false;
    SendNext();
  }

  // Everything goes in trailers: response headers would commit a client to this attempt, and turn
  // its built-in retries off.
  grpc::Status Conclude() {
    context_.AddTrailingMetadata("x-request-id", call_->request_id());
    if (const auto delay = RetryDelay(*outcome_)) {
      context_.AddTrailingMetadata("grpc-retry-pushback-ms", absl::StrCat(delay->count()));
    }
    return ToGrpcStatus(*outcome_);
  }

  void HangUp() override {
    const Lock lock(mutex_);
    if (!done_) context_.TryCancel();
  }

  void OnCancel() override { call_->Fail(Cancelled()); }

  void OnDone() override {
    absl::Status delivery;
    {
      const Lock lock(mutex_);
      done_ = true;
      delivery = context_.IsCancelled() ? Cancelled() : *outcome_;
    }
    // The call owns this reactor, and lets go of it here.
    std::exchange(call_, nullptr)->Close(delivery);
  }

  static absl::Status Cancelled() {
    return absl::CancelledError("the caller cancelled or hung up");
  }

  const Limits& limits_;
  grpc::CallbackServerContext& context_;
  const bool streaming_;
  std::shared_ptr<Call> call_;
  grpc::ByteBuffer upload_;
  int64_t unary_limit_ = kStockClientLimit;
  std::atomic<int64_t> unsent_bytes_ = 0;

  std::mutex mutex_;
  std::deque<grpc::ByteBuffer> unsent_;
  grpc::ByteBuffer message_;  // The one being written.
  std::optional<absl::Status> outcome_;
  bool writing_ = false;
  bool done_ = false;
};

}  // namespace

Stream* StartCall(Service& service, grpc::CallbackServerContext& context, bool streaming) {
  const auto reactor = std::make_shared<Reactor>(service.limits(), context, streaming);
  reactor->Begin(service.Open(Describe(context, streaming), reactor));
  return reactor.get();
}

}  // namespace kerf
