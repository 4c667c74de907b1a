// kerf-server's command line. Each flag is also a KERF_* environment variable.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/credentials.h"
#include "server/limits.h"
#include "server/telemetry/log.h"

namespace kerf {

struct Flags {
  std::string grpc_address = "127.0.0.1:50051";
  std::string metrics_address = "127.0.0.1:9464";
  std::string http_address;  // Empty for no gateway.
  std::vector<std::string> http_origins;
  Limits limits = Limits::ForThisMachine();
  TlsFiles tls;  // Paths.
  std::string token_file;
  Seconds max_connection_age{120};
  Seconds shutdown_delay{2};
  Seconds drain_time{25};
  // Highway targets that Kerf's kernels must not use.
  int64_t disabled_targets = 0;
  LogLevel log_level = LogLevel::kInfo;
};

// Returns an exit code if the program should stop, having printed its help or the mistake.
std::optional<int> ParseFlags(int argc, char** argv, Flags& flags);

}  // namespace kerf
