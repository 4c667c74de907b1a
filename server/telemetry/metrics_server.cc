#include "server/telemetry/metrics_server.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/endpoint.h"

namespace kerf {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::chrono::seconds kExchangeTime(10);
// After a failure to accept, as when the process is out of file descriptors.
constexpr std::chrono::milliseconds kAcceptPause(100);

// One request and its answer, after which the connection closes.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(tcp::socket socket, const MetricsServer::Sources& sources)
      : socket_(std::move(socket)),
        timer_(socket_.get_executor(), kExchangeTime),
        sources_(sources) {}

  void Start() {
    timer_.async_wait([weak = weak_from_this()](error_code) {
      if (const auto self = weak.lock()) self->socket_.close();
    });
    http::async_read(
        socket_, buffer_, request_, [self = shared_from_this()](error_code error, size_t) {
          if (error) return;
          self->Answer();
          http::async_write(self->socket_, self->response_, [self](error_code, size_t) {});
        });
  }

 private:
  void Answer() {
    const auto path = request_.target().substr(0, request_.target().find('?'));
    response_.set(http::field::content_type, "text/plain; charset=utf-8");
    if (path == "/metrics") {
      response_.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
      response_.body() = sources_.metrics();
    } else if (path == "/livez" || (path == "/readyz" && sources_.is_ready())) {
      response_.body() = "ok\n";
    } else if (path == "/readyz") {
      response_.result(http::status::service_unavailable);
      response_.body() = "shutting down\n";
    } else {
      response_.result(http::status::not_found);
      response_.body() = "try /metrics, /livez or /readyz\n";
    }
    response_.keep_alive(false);
    response_.prepare_payload();
    if (request_.method() == http::verb::head) response_.body().clear();
  }

  tcp::socket socket_;
  asio::steady_timer timer_;
  const MetricsServer::Sources& sources_;
  boost::beast::flat_buffer buffer_;
  http::request<http::empty_body> request_;
  http::response<http::string_body> response_;
};

class BeastServer final : public MetricsServer {
 public:
  BeastServer(const std::string& address, Sources sources)
      : sources_(std::move(sources)), acceptor_(io_, ResolveEndpoint(io_, address)) {
    Accept();
    thread_ = std::jthread([this] { io_.run(); });
  }
  ~BeastServer() override { io_.stop(); }

  std::string address() const override { return ToAddress(acceptor_.local_endpoint()); }

 private:
  void Accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (!error) std::make_shared<Exchange>(std::move(socket), sources_)->Start();
      pause_.expires_after(error ? kAcceptPause : std::chrono::milliseconds(0));
      pause_.async_wait([this](error_code) { Accept(); });
    });
  }

  const Sources sources_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_;
  asio::steady_timer pause_{io_};
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<MetricsServer>> MetricsServer::Start(const std::string& address,
                                                                    Sources sources) {
  try {
    return std::make_unique<BeastServer>(address, std::move(sources));
  } catch (const std::exception& error) {
    return absl::UnavailableError(
        absl::StrCat("--metrics-address ", address, ": cannot listen there: ", error.what()));
  }
}

}  // namespace kerf
