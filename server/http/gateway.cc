#include "server/http/gateway.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <optional>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/endpoint.h"
#include "server/http/beast_connection.h"

namespace kerf {
namespace {

namespace asio = boost::asio;
namespace ssl = asio::ssl;
using asio::ip::tcp;

// Two, so that one large upload being parsed does not hold up every other caller.
constexpr int kThreads = 2;
// Further callers wait in the listen queue, and leave file descriptors for gRPC and the probes.
constexpr size_t kMostConnections = 512;
constexpr std::chrono::milliseconds kAcceptPause(50);

std::optional<ssl::context> MakeTls(const TlsFiles& pem) {
  if (!pem.enabled()) return std::nullopt;
  ssl::context tls(ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
  tls.use_certificate_chain(asio::buffer(pem.certificate));
  tls.use_private_key(asio::buffer(pem.key), ssl::context::pem);
  if (!pem.client_ca.empty()) {
    tls.add_certificate_authority(asio::buffer(pem.client_ca));
    tls.set_verify_mode(ssl::verify_peer | ssl::verify_fail_if_no_peer_cert);
    // Without one, OpenSSL fails every attempt to resume a verified session.
    const unsigned char session_context = 'k';
    SSL_CTX_set_session_id_context(tls.native_handle(), &session_context, 1);
  }
  return tls;
}

// As browsers spell them.
std::vector<std::string> NormalOrigins(const std::vector<std::string>& origins) {
  std::vector<std::string> normal;
  for (const std::string& origin : origins) {
    normal.push_back(absl::AsciiStrToLower(absl::StripSuffix(origin, "/")));
    const size_t scheme_end = normal.back().find("://");
    if (origin != "*" && (scheme_end == std::string::npos ||
                          normal.back().find_first_of("/*", scheme_end + 3) != std::string::npos)) {
      throw std::invalid_argument("an origin looks like https://shop.example, not " + origin);
    }
  }
  return normal;
}

class Listener : public HttpGateway {
 public:
  Listener(const HttpOptions& options, Service& service)
      : service_(service),
        tls_(MakeTls(options.tls)),
        acceptor_(asio::make_strand(io_), ResolveEndpoint(io_, options.address)),
        endpoint_(acceptor_.local_endpoint()),
        pause_(acceptor_.get_executor()),
        router_(NormalOrigins(options.allowed_origins), endpoint_.address().is_loopback()) {
    Accept();
    for (int i = 0; i < kThreads; ++i) threads_.emplace_back([this] { io_.run(); });
  }

  // The threads end once the last connection has.
  ~Listener() override {
    asio::post(pause_.get_executor(), [this] {
      acceptor_.close();
      TellAll(&Connection::Abort);
    });
  }

  std::string address() const override { return ToAddress(endpoint_); }

 private:
  void TellAll(void (Connection::*order)()) {
    for (const std::weak_ptr<Connection>& weak : connections_) {
      if (auto connection = weak.lock()) connection->Post(std::bind_front(order, connection));
    }
  }

  void Accept() {
    if (!acceptor_.is_open()) return;
    std::erase_if(connections_, [](const auto& connection) { return connection.expired(); });
    if (connections_.size() >= kMostConnections) {
      TellAll(&Connection::AbortIfIdle);
      return AcceptLater();
    }
    acceptor_.async_accept(
        asio::make_strand(io_), [this](const boost::system::error_code& error, tcp::socket socket) {
          if (error || !acceptor_.is_open()) return AcceptLater();
          connections_.push_back(
              ServeConnection(std::move(socket), tls_ ? &*tls_ : nullptr, router_, service_));
          Accept();
        });
  }

  void AcceptLater() {
    pause_.expires_after(kAcceptPause);
    pause_.async_wait([this](const boost::system::error_code&) { Accept(); });
  }

  Service& service_;
  std::optional<ssl::context> tls_;
  asio::io_context io_;
  tcp::acceptor acceptor_;
  const tcp::endpoint endpoint_;
  asio::steady_timer pause_;
  const Router router_;
  std::vector<std::weak_ptr<Connection>> connections_;
  std::vector<std::jthread> threads_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpGateway>> HttpGateway::Start(Service& service,
                                                                const HttpOptions& options) {
  try {
    return std::make_unique<Listener>(options, service);
  } catch (const std::exception& error) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot serve HTTP on ", options.address, ": ", error.what()));
  }
}

}  // namespace kerf
