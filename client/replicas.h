// The client's connections: a balancing channel that keeps up with the set of replicas.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "client/client_options.h"

namespace grpc {
class Channel;
class ChannelCredentials;
}  // namespace grpc

namespace kerf {

// Thread-safe.
class Replicas {
 public:
  static absl::StatusOr<std::unique_ptr<Replicas>> Create(const ClientOptions& options);
  Replicas(ClientOptions options, std::shared_ptr<grpc::ChannelCredentials> credentials);

  // The channel for the next call. It may not be connected.
  std::shared_ptr<grpc::Channel> Channel();

  const ClientOptions& options() const { return options_; }

 private:
  std::shared_ptr<grpc::Channel> NewChannel() const;

  const ClientOptions options_;
  const std::shared_ptr<grpc::ChannelCredentials> credentials_;
  std::mutex mutex_;
  std::shared_ptr<grpc::Channel> channel_;
  std::chrono::steady_clock::time_point next_lookup_;
};

}  // namespace kerf
