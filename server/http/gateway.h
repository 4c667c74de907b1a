// Serves the service, and the playground, over HTTP.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/credentials.h"

namespace kerf {

class Service;

struct HttpOptions {
  // HOST:PORT; port 0 takes a free one.
  std::string address;
  // PEM text.
  TlsFiles tls;
  // Origins whose pages may call, besides the gateway's own: "https://shop.example", or "*".
  std::vector<std::string> allowed_origins;
};

// Destroying it drops every connection, so drain the service first.
class HttpGateway {
 public:
  // `service` must outlive the gateway.
  static absl::StatusOr<std::unique_ptr<HttpGateway>> Start(Service& service,
                                                            const HttpOptions& options);
  virtual ~HttpGateway() = default;

  // With the port that was taken.
  virtual std::string address() const = 0;
};

}  // namespace kerf
