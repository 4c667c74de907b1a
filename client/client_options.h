// Where a Kerf server is, and how to be let in.
#pragma once

#include <chrono>
#include <string>

namespace kerf {

struct ClientOptions {
  // HOST:PORT, where HOST may have many addresses; several IP:PORT separated by commas; or any
  // gRPC target, such as unix:/run/kerf.sock.
  std::string server = "127.0.0.1:50051";

  // Any of the four below implies this.
  bool tls = false;
  // PEM file of the authorities to trust. Default: the system's.
  std::string tls_ca_file{};
  // PEM files, for a server that asks for a client certificate.
  std::string tls_cert_file{};
  std::string tls_key_file{};
  // The name that the server's certificate must bear. Default: the host in `server`.
  std::string tls_server_name{};

  // Sent as a bearer token.
  std::string token{};

  // How long a call waits while no replica can be reached.
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(5);
  // How often the host is looked up again, to find new replicas.
  std::chrono::milliseconds lookup_interval = std::chrono::seconds(30);

  bool UsesTls() const {
    return tls || !(tls_ca_file + tls_cert_file + tls_key_file + tls_server_name).empty();
  }
};

}  // namespace kerf
