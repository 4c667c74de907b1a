#include "server/http/beast_connection.h"

#include <atomic>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <limits>
#include <optional>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/endpoint.h"
#include "server/errors.h"
#include "server/http/exchange.h"
#include "server/http/replies.h"
#include "server/http/socket.h"

namespace kerf {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using std::chrono::seconds;
using std::chrono::steady_clock;

constexpr uint32_t kHeaderBytes = 32 << 10;
constexpr size_t kBufferBytes = 64 << 10;
// For the handshake and the first headers. The service times the bodies.
constexpr seconds kGreetingTime(10);
// Longer than proxies keep an idle connection, so that they are the ones to end it.
constexpr seconds kIdleTime(75);
constexpr seconds kShortestIdleTime(1);
// For a refused upload to end. Closing on unread bytes would destroy the refusal on its way.
constexpr seconds kLingerTime(5);

bool IsMalformed(const error_code& error) {
  return error.category() == make_error_code(http::error::bad_method).category() &&
         error != http::error::end_of_stream && error != http::error::partial_message;
}

// As soon as a request has been read, so are the next one's headers. That read is what notices a
// caller hanging up.
class BeastConnection : public Connection, public std::enable_shared_from_this<BeastConnection> {
 public:
  BeastConnection(asio::ip::tcp::socket socket, asio::ssl::context* tls, const Router& router,
                  Service& service)
      : stream_(std::move(socket), tls),
        strand_(stream_.get_executor()),
        timer_(strand_),
        router_(router),
        service_(service) {}

  void Start() {
    error_code ignored;
    std::ignore = stream_.socket().set_option(asio::ip::tcp::no_delay(true), ignored);
    peer_ = ToAddress(stream_.socket().remote_endpoint(ignored));
    AbortAfter(kGreetingTime);
    stream_.Handshake([self = shared_from_this()](const error_code& error) {
      error ? self->Abort() : self->ReadHead();
    });
  }

  void Post(std::function<void()> task) override {
    asio::post(strand_, [self = shared_from_this(), task = std::move(task)] { self->Guard(task); });
  }

  void ReadBody(int64_t limit, std::function<void(absl::StatusOr<std::string>)> done) override {
    if (expects_continue_) Send("HTTP/1.1 100 Continue\r\n\r\n");
    on_body_ = std::move(done);
    body_limit_ = limit;
    parser_->body_limit(limit);
    buffer_.reserve(kBufferBytes);
    ReadPiece();
  }

  void Reply(HttpResponse reply) override {
    reply.headers.emplace_back("Content-Length", absl::StrCat(reply.body.size()));
    SendHead(reply);
    if (!is_head_) Send(std::move(reply.body));
    reply_is_whole_ = true;
  }

  void BeginStream(HttpResponse head) override {
    if (is_http_11_) head.headers.emplace_back("Transfer-Encoding", "chunked");
    SendHead(head);
  }

  void Stream(std::string piece, bool is_last) override {
    if (is_http_11_) Send(absl::StrCat(absl::Hex(piece.size()), "\r\n"));
    Send(std::move(piece));
    if (is_http_11_) Send(is_last ? "\r\n0\r\n\r\n" : "\r\n");
    reply_is_whole_ = is_last;
  }

  void Abort() override {
    error_code ignored;
    std::ignore = stream_.socket().close(ignored);
    timer_.cancel();
    on_body_ = nullptr;
    // A caller may take its reply and leave before the last write is seen to have ended.
    if (!reply_is_whole_ || unsent_ == 0) EndExchange(absl::CancelledError("the caller hung up"));
  }

  void AbortIfIdle() override {
    if (!on_end_ && steady_clock::now() - timed_since_ > kShortestIdleTime) Abort();
  }

  bool IsBehind() const override { return unsent_ > 0; }

 private:
  using Step = void (BeastConnection::*)(const error_code&);
  using Handler = std::function<void(const error_code&, size_t)>;

  // Running out of memory costs this caller its connection, and nobody else anything.
  void Guard(const std::function<void()>& task) {
    try {
      task();
    } catch (const std::exception& error) {
      EndExchange(absl::InternalError(error.what()));
      Abort();
    }
  }

  Handler Then(Step step) {
    return [self = shared_from_this(), step](const error_code& error, size_t) {
      self->Guard([&] { (*self.*step)(error); });
    };
  }

  Handler Reading(Step step) {
    reading_ = true;
    return [this, then = Then(step)](const error_code& error, size_t bytes) {
      reading_ = false;
      if (!stream_.socket().is_open()) return;
      lingering_ ? Discard(error) : then(error, bytes);
    };
  }

  void AbortAfter(seconds time) {
    timed_since_ = steady_clock::now();
    timer_.expires_after(time);
    timer_.async_wait([self = shared_from_this()](const error_code& error) {
      if (!error && self->timer_.expiry() <= steady_clock::now()) self->Abort();
    });
  }

  void ReadHead() {
    parser_.emplace();
    parser_->header_limit(kHeaderBytes);
    parser_->body_limit(std::numeric_limits<int64_t>::max());
    http::async_read_header(stream_, buffer_, *parser_, Reading(&BeastConnection::OnHead));
  }

  void OnHead(const error_code& error) {
    if (error && !IsMalformed(error)) return Abort();
    if (on_end_) {
      early_head_ = error;
      return;
    }
    const auto& head = parser_->get();
    HttpRequest request{std::string(head.method_string()), std::string(head.target()), {}, peer_};
    for (const auto& field : head) {
      request.headers.emplace(absl::AsciiStrToLower(std::string(field.name_string())),
                              std::string(field.value()));
    }
    common_headers_ = router_.CommonHeaders(request);
    is_head_ = request.method == "HEAD";
    is_http_11_ = head.version() >= 11;
    keep_alive_ = !error && is_http_11_ && head.keep_alive();
    expects_continue_ =
        is_http_11_ && absl::EqualsIgnoreCase(request.Header("expect"), "100-continue");
    body_is_read_ = false;
    AbortAfter(kIdleTime);
    if (error) {
      return Reply(ErrorReply(absl::InvalidArgumentError("not HTTP/1.1: " + error.message())));
    }
    if (!parser_->chunked()) request.body_bytes = parser_->content_length().value_or(0);
    on_end_ = StartExchange(std::move(request), shared_from_this(), router_, service_);
    if (!reply_is_whole_) timer_.expires_at(steady_clock::time_point::max());
  }

  // A piece at a time, so that an upload which is refused half way stops being kept.
  void ReadPiece() {
    parser_->eager(true);
    if (parser_->is_done()) return Post([this] { OnBody({}); });
    http::async_read_some(stream_, buffer_, *parser_, Reading(&BeastConnection::OnBody));
  }

  void OnBody(const error_code& error) {
    if (error && !IsMalformed(error)) return Abort();
    if (!error && on_body_ && !parser_->is_done()) return ReadPiece();
    const auto done = std::exchange(on_body_, nullptr);
    if (!done) return;
    if (error == http::error::body_limit) {
      return done(Refuse(Refusal::kRequestBytes,
                         absl::StrCat("the upload is over the limit of ", body_limit_, " bytes")));
    }
    if (error) return done(absl::InvalidArgumentError("the upload is broken: " + error.message()));
    std::string body = std::move(parser_->get().body());
    body_is_read_ = true;
    ReadHead();
    done(std::move(body));
  }

  void SendHead(const HttpResponse& reply) {
    on_body_ = nullptr;
    std::string().swap(parser_->get().body());
    if (keep_alive_ && !body_is_read_ && !reading_ && parser_->is_done()) {
      body_is_read_ = true;  // There was none.
      ReadHead();
    }
    // A caller that is told to come back may then be led to another replica.
    keep_alive_ = keep_alive_ && body_is_read_ && reply.status != 503;
    const auto reason = http::obsolete_reason(http::int_to_status(reply.status));
    std::string head = absl::StrCat("HTTP/1.1 ", reply.status, " ", std::string(reason), "\r\n");
    for (const HttpHeaders* headers : {&reply.headers, &std::as_const(common_headers_)}) {
      for (const auto& [name, value] : *headers) absl::StrAppend(&head, name, ": ", value, "\r\n");
    }
    Send(head + (keep_alive_ ? "\r\n" : "Connection: close\r\n\r\n"));
  }

  void Send(std::string bytes) {
    queue_.push_back(std::move(bytes));
    // Posted, so that the pieces of one reply leave in one write.
    if (unsent_++ == 0) Post([this] { Write(); });
  }

  void Write() {
    sending_ = std::exchange(queue_, {});
    std::vector<asio::const_buffer> buffers;
    buffers.reserve(sending_.size());
    for (const std::string& bytes : sending_) buffers.emplace_back(asio::buffer(bytes));
    asio::async_write(stream_, buffers, Then(&BeastConnection::OnWritten));
  }

  void OnWritten(const error_code& error) {
    unsent_ = error ? 0 : queue_.size();
    sending_.clear();
    if (error) return Abort();
    if (unsent_ > 0) return Write();
    if (!std::exchange(reply_is_whole_, false)) return;
    EndExchange(absl::OkStatus());
    if (!stream_.socket().is_open()) return;
    AbortAfter(keep_alive_ ? kIdleTime : kLingerTime);
    if (!keep_alive_) {
      error_code ignored;
      std::ignore = stream_.socket().shutdown(asio::socket_base::shutdown_send, ignored);
      lingering_ = true;
      if (!reading_) Discard({});
    } else if (const auto head = std::exchange(early_head_, std::nullopt)) {
      OnHead(*head);
    }
  }

  void Discard(const error_code& error) {
    if (error) return Abort();
    parser_.reset();
    buffer_.clear();
    stream_.socket().async_read_some(buffer_.prepare(kBufferBytes),
                                     Reading(&BeastConnection::Discard));
  }

  void EndExchange(const absl::Status& delivery) {
    if (const OnExchangeEnd end = std::exchange(on_end_, nullptr)) end(delivery);
  }

  MaybeTlsSocket stream_;
  const MaybeTlsSocket::executor_type strand_;
  asio::steady_timer timer_;
  steady_clock::time_point timed_since_;
  const Router& router_;
  Service& service_;
  std::string peer_;

  boost::beast::flat_buffer buffer_{kBufferBytes};
  std::optional<http::request_parser<http::string_body>> parser_;
  bool reading_ = false;
  bool lingering_ = false;
  // How the reading of headers ended, if they came before the last reply had left.
  std::optional<error_code> early_head_;

  // Of the request being served.
  OnExchangeEnd on_end_;
  std::function<void(absl::StatusOr<std::string>)> on_body_;
  int64_t body_limit_ = 0;
  HttpHeaders common_headers_;
  bool is_head_ = false;
  bool is_http_11_ = false;
  bool keep_alive_ = false;
  bool expects_continue_ = false;
  bool body_is_read_ = false;
  bool reply_is_whole_ = false;

  std::vector<std::string> queue_;
  std::vector<std::string> sending_;
  std::atomic<size_t> unsent_ = 0;
};

}  // namespace

std::weak_ptr<Connection> ServeConnection(asio::ip::tcp::socket socket, asio::ssl::context* tls,
                                          const Router& router, Service& service) {
  auto connection = std::make_shared<BeastConnection>(std::move(socket), tls, router, service);
  connection->Post([connection] { connection->Start(); });
  return connection;
}

}  // namespace kerf
