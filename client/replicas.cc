#include "client/replicas.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <fstream>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace kerf {
namespace {

using std::chrono::steady_clock;

// How long a call may be held up by looking for new replicas.
constexpr std::chrono::milliseconds kLookupPatience(250);

// gRPC's own waits (1 s growing to 2 minutes; 30 s between look-ups) would outlast a restart.
constexpr int kFirstReconnectMs = 100;
constexpr int kLongestReconnectMs = 1000;
constexpr int kShortestLookupGapMs = 1000;

absl::Status ReadPem(const std::string& path, const char* label, std::string& pem) {
  if (path.empty()) return absl::OkStatus();
  const std::ifstream file(path);
  if (!file) return absl::InvalidArgumentError(absl::StrCat("cannot read ", path));
  pem = (std::ostringstream() << file.rdbuf()).str();
  if (absl::StrContains(pem, absl::StrCat(label, "-----"))) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(path, " holds no ", label, " in PEM form"));
}

std::string Target(const std::string& server) {
  const bool is_bare_list = absl::StrContains(server, ',') && !server.starts_with("ipv");
  if (!is_bare_list) return server;
  return (server.starts_with('[') ? "ipv6:" : "ipv4:") + server;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Replicas>> Replicas::Create(const ClientOptions& options) {
  if (options.server.empty()) return absl::InvalidArgumentError("the server's address is empty");
  if (!options.UsesTls()) {
    return std::make_unique<Replicas>(options, grpc::InsecureChannelCredentials());
  }
  if (options.tls_cert_file.empty() != options.tls_key_file.empty()) {
    return absl::InvalidArgumentError("a client certificate and its key must be given together");
  }
  grpc::SslCredentialsOptions tls;
  absl::Status status = ReadPem(options.tls_ca_file, "CERTIFICATE", tls.pem_root_certs);
  status.Update(ReadPem(options.tls_cert_file, "CERTIFICATE", tls.pem_cert_chain));
  status.Update(ReadPem(options.tls_key_file, "PRIVATE KEY", tls.pem_private_key));
  if (!status.ok()) return status;
  return std::make_unique<Replicas>(options, grpc::SslCredentials(tls));
}

Replicas::Replicas(ClientOptions options, std::shared_ptr<grpc::ChannelCredentials> credentials)
    : options_(std::move(options)),
      credentials_(std::move(credentials)),
      channel_(NewChannel()),
      next_lookup_(steady_clock::now() + options_.lookup_interval) {}

std::shared_ptr<grpc::Channel> Replicas::NewChannel() const {
  grpc::ChannelArguments arguments;
  arguments.SetLoadBalancingPolicyName("round_robin");
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstReconnectMs);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestReconnectMs);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, kShortestLookupGapMs);
  if (!options_.tls_server_name.empty()) {
    arguments.SetSslTargetNameOverride(options_.tls_server_name);
  }
  return grpc::CreateCustomChannel(Target(options_.server), credentials_, arguments);
}

// gRPC looks a name up again only when a connection ends. A new channel does so at once, and takes
// over the old one's connections to the replicas that are still there.
std::shared_ptr<grpc::Channel> Replicas::Channel() {
  std::unique_lock lock(mutex_);
  if (steady_clock::now() < next_lookup_) return channel_;
  next_lookup_ = steady_clock::now() + options_.lookup_interval;
  lock.unlock();
  std::shared_ptr<grpc::Channel> fresh = NewChannel();
  const bool works = fresh->WaitForConnected(std::chrono::system_clock::now() + kLookupPatience);
  lock.lock();
  if (works) channel_.swap(fresh);
  return channel_;
}

}  // namespace kerf
