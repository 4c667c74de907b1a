// Serves the API over gRPC, with health checks and reflection.
#pragma once

#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "server/credentials.h"
#include "server/service.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace kerf {

class GrpcServer {
 public:
  struct Options {
    std::string address;
    TlsFiles tls;  // PEM text.
    // Callers are asked to reconnect this often, and so come to find new replicas. 0 never asks.
    Seconds max_connection_age{0};
  };

  // Fails if the port is in use. `service` must outlive the server.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(Service& service,
                                                           const Options& options);
  // Cancels whatever is still open: drain the service first.
  ~GrpcServer();

  // With the port that was chosen, if 0 was asked for.
  const std::string& address() const { return address_; }

  // Health checks then say NOT_SERVING, except for the service "liveness". Calls are still served.
  void ReportNotReady();

 private:
  GrpcServer();

  std::string address_;
  std::unique_ptr<grpc::Service> methods_;
  std::unique_ptr<grpc::Server> server_;
  std::jthread waker_;
};

}  // namespace kerf
