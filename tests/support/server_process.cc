#include "tests/support/server_process.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace kerf {
namespace {

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t Spawn(std::vector<std::string> arguments, std::vector<std::string> environment,
            const std::string& log_path) {
  arguments.insert(arguments.begin(), KERF_SERVER_PATH);
  // The first entry of a name is the one that counts, and flags beat them all.
  environment.insert(environment.end(),
                     {"KERF_GRPC_ADDRESS=127.0.0.1:0", "KERF_METRICS_ADDRESS=127.0.0.1:0",
                      "KERF_SHUTDOWN_DELAY=0"});
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  const std::vector<char*> argv = Pointers(arguments);
  const std::vector<char*> envp = Pointers(environment);
  const int log = open(log_path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  const pid_t pid = fork();
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // A test that crashes leaves no server behind.
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    execve(argv[0], argv.data(), envp.data());
    _exit(127);
  }
  close(log);
  return pid;
}

}  // namespace

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

ServerProcess::ServerProcess(const std::vector<std::string>& flags,
                             const std::vector<std::string>& environment)
    : pid_(Spawn(flags, environment, folder_ / "log")) {
  EXPECT_TRUE(Eventually([&] { return !Listening("grpc_address").empty() || HasExited(); }));
  address_ = Listening("grpc_address");
  metrics_address_ = Listening("metrics_address");
}

ServerProcess::~ServerProcess() {
  if (exit_code_ >= 0) return;
  Signal(SIGINT);
  EXPECT_EQ(Wait(), 0) << Log();
}

std::string ServerProcess::Listening(const std::string& field) const {
  const std::string line = FindLogLine(R"("event":"listening")");
  const std::vector<std::string> around = absl::StrSplit(line, '"' + field + "\":\"");
  return around.size() < 2 ? "" : around[1].substr(0, around[1].find('"'));
}

void ServerProcess::Signal(int signal) const {
  if (exit_code_ < 0) kill(pid_, signal);
}

int ServerProcess::Wait() {
  while (!Eventually([&] { return HasExited(); })) Signal(SIGKILL);
  return exit_code_;
}

bool ServerProcess::HasExited() {
  if (int status = 0; exit_code_ < 0 && waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return exit_code_ >= 0;
}

std::string ServerProcess::Log() const { return folder_.Read("log"); }

std::string ServerProcess::FindLogLine(const std::string& text) const {
  std::vector<std::string> lines = absl::StrSplit(Log(), '\n');
  lines.pop_back();  // Empty, or still being written.
  for (const std::string& line : lines) {
    if (absl::StrContains(line, text)) return line;
  }
  return "";
}

std::string ServerProcess::AwaitLogLine(const std::string& text) const {
  return Eventually([&] { return !FindLogLine(text).empty(); }) ? FindLogLine(text) : "";
}

HttpReply ServerProcess::Get(const std::string& path) const {
  sockaddr_in peer{};
  peer.sin_family = AF_INET;
  peer.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  peer.sin_port = htons(std::stoi(metrics_address_.substr(metrics_address_.rfind(':') + 1)));
  const int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const std::string request = "GET " + path + " HTTP/1.0\r\n\r\n";
  std::string text;
  if (connect(connection, reinterpret_cast<sockaddr*>(&peer), sizeof peer) == 0 &&
      send(connection, request.data(), request.size(), MSG_NOSIGNAL) > 0) {
    std::array<char, 1 << 16> buffer{};
    for (ssize_t count = 0; (count = read(connection, buffer.data(), buffer.size())) > 0;) {
      text.append(buffer.data(), count);
    }
  }
  close(connection);
  const size_t body = text.find("\r\n\r\n");
  if (body == std::string::npos) return {};
  return {std::stoi(text.substr(text.find(' '))), text.substr(body + 4)};
}

double ServerProcess::Metric(const std::string& name, const std::string& labels) const {
  const std::string page = Get("/metrics").body;
  double sum = 0;
  bool found = false;
  for (const absl::string_view line : absl::StrSplit(page, '\n')) {
    if (line.substr(0, line.find_first_of("{ ")) != name || !absl::StrContains(line, labels))
      continue;
    sum += std::stod(std::string(line.substr(line.rfind(' '))));
    found = true;
  }
  return found ? sum : std::numeric_limits<double>::quiet_NaN();
}

bool ServerProcess::AwaitMetric(const std::string& name, double value,
                                const std::string& labels) const {
  return Eventually([&] { return Metric(name, labels) == value; });
}

ServerProcess& SharedServer() {
  static ServerProcess server;
  return server;
}

}  // namespace kerf
