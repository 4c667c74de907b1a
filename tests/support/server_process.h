// The real kerf-server, as a child process on free loopback ports.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "tests/support/scratch.h"

namespace kerf {

// Polls for up to a minute, and says whether the condition came true.
[[nodiscard]] bool Eventually(const std::function<bool()>& condition);

struct HttpReply {
  int status = 0;  // 0 if nothing answered.
  std::string body;
};

class ServerProcess {
 public:
  // Returns once the server listens or has exited. Unless `flags` says otherwise, it takes free
  // ports and has no shutdown delay. `environment` holds "NAME=value" entries.
  explicit ServerProcess(const std::vector<std::string>& flags = {},
                         const std::vector<std::string>& environment = {});
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;
  // Stops a server that is still running, and fails the test unless it exits with 0.
  ~ServerProcess();

  // HOST:PORT; empty if the server did not start.
  const std::string& address() const { return address_; }
  const std::string& metrics_address() const { return metrics_address_; }
  // A text field of the "listening" log line, such as "grpc_address".
  std::string Listening(const std::string& field) const;
  pid_t pid() const { return pid_; }

  void Signal(int signal) const;
  // Waits for the end: the exit code, or 128 plus the signal.
  int Wait();

  std::string Log() const;
  // Waits for a line that holds `text`, and returns it; empty if none comes.
  std::string AwaitLogLine(const std::string& text) const;

  // From the metrics port.
  HttpReply Get(const std::string& path) const;
  // The sum of a metric's series whose labels hold `labels`, as in `reason="QUEUE_FULL"`.
  double Metric(const std::string& name, const std::string& labels = "") const;
  [[nodiscard]] bool AwaitMetric(const std::string& name, double value,
                                 const std::string& labels = "") const;

 private:
  bool HasExited();
  std::string FindLogLine(const std::string& text) const;

  ScratchFolder folder_;
  pid_t pid_ = 0;
  int exit_code_ = -1;
  std::string address_;
  std::string metrics_address_;
};

// A server with default flags, started on first use, for tests that neither stop nor overload it.
ServerProcess& SharedServer();

}  // namespace kerf
