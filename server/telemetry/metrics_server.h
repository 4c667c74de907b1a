// Serves /metrics, /livez and /readyz over plain HTTP, on a thread that no job can hold up.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace kerf {

class MetricsServer {
 public:
  struct Sources {
    std::function<std::string()> metrics;
    std::function<bool()> is_ready;
  };

  // `address` is HOST:PORT. Fails if the port is in use.
  static absl::StatusOr<std::unique_ptr<MetricsServer>> Start(const std::string& address,
                                                              Sources sources);
  virtual ~MetricsServer() = default;

  // With the port that was chosen, if 0 was asked for.
  virtual std::string address() const = 0;
};

}  // namespace kerf
