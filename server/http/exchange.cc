#include "server/http/exchange.h"

#include "server/http/replies.h"
#include "server/http/upload.h"
#include "server/service.h"

namespace kerf {
namespace {

// The service calls in from any thread; everything else happens among the connection's tasks.
class Exchange : public Responder, public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(HttpRequest request, Answer answer, std::shared_ptr<Connection> connection,
           Service& service)
      : request_(std::move(request)),
        answer_(answer),
        connection_(std::move(connection)),
        service_(service) {}

  void Start() {
    CallInfo info;
    info.transport = "http";
    info.wants_progress = answer_ == Answer::kEvents;
    info.method = info.wants_progress ? "SegmentStream" : "Segment";
    info.peer = request_.peer;
    info.request_id = request_.Header("x-request-id");
    info.authorization = request_.Header("authorization");
    info.upload_bytes = request_.body_bytes;
    call_ = service_.Open(std::move(info), shared_from_this());
    call_->Start();
  }

  void End(const absl::Status& delivery) {
    const std::shared_ptr<Call> call = std::move(call_);
    if (!delivery.ok()) call->Fail(delivery);
    call->Close(delivery);
  }

  void ReadRequest() override {
    Post([this] {
      connection_->ReadBody(service_.limits().RequestBytes(),
                            [self = shared_from_this()](absl::StatusOr<std::string> body) {
                              self->Submit(std::move(body));
                            });
    });
  }

  void Progress(v1::SegmentStreamResponse event) override {
    Post([this, event = std::move(event)] {
      // The head waits for the first event, so that a refusal still gets its HTTP status.
      if (!std::exchange(streaming_, true)) connection_->BeginStream(Signed(EventsReply()));
      connection_->Stream(ProgressEvent(event), false);
    });
  }

  bool IsBehind() override { return connection_->IsBehind(); }

  void Finish(absl::StatusOr<v1::SegmentResponse> result) override {
    Post([this, result = std::move(result)]() mutable {
      finished_ = true;
      if (streaming_) return connection_->Stream(ResultEvent(std::move(result)), true);
      connection_->Reply(Signed(ResultReply(std::move(result), answer_)));
    });
  }

  void HangUp() override {
    connection_->Post([self = shared_from_this()] {
      if (self->call_ != nullptr) self->connection_->Abort();
    });
  }

 private:
  // Drops the task if it comes too late, when the connection may be serving the next request.
  void Post(std::function<void()> task) {
    connection_->Post([self = shared_from_this(), task = std::move(task)] {
      if (self->call_ != nullptr && !self->finished_) task();
    });
  }

  void Submit(absl::StatusOr<std::string> body) {
    if (!body.ok()) return call_->Fail(body.status());
    absl::StatusOr<v1::SegmentStreamRequest> request =
        ParseUpload(request_.Header("content-type"), *body, answer_, service_.limits());
    std::string().swap(*body);
    if (!request.ok()) return call_->Fail(request.status());
    call_->Submit(*std::move(request));
  }

  HttpResponse Signed(HttpResponse reply) const {
    reply.headers.emplace_back("X-Request-Id", call_->request_id());
    return reply;
  }

  const HttpRequest request_;
  const Answer answer_;
  const std::shared_ptr<Connection> connection_;
  Service& service_;
  std::shared_ptr<Call> call_;  // Null once it has ended.
  bool streaming_ = false;
  bool finished_ = false;
};

}  // namespace

OnExchangeEnd StartExchange(HttpRequest request, std::shared_ptr<Connection> connection,
                            const Router& router, Service& service) {
  std::variant<HttpResponse, Answer> route = router.Route(request);
  if (HttpResponse* reply = std::get_if<HttpResponse>(&route)) {
    connection->Reply(std::move(*reply));
    return [](const absl::Status&) {};
  }
  auto exchange = std::make_shared<Exchange>(std::move(request), std::get<Answer>(route),
                                             std::move(connection), service);
  exchange->Start();
  return [exchange](const absl::Status& delivery) { exchange->End(delivery); };
}

}  // namespace kerf
