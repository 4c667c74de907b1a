#include "server/flags.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "hwy/detect_targets.h"
#include "server/job/claims.h"

namespace kerf {
namespace {

constexpr double kLongestTime = 86'400;

std::string CheckAddress(const std::string& address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  const bool valid = colon != std::string::npos && colon > 0 &&
                     absl::SimpleAtoi(address.substr(colon + 1), &port) && port <= 65'535;
  return valid ? "" : "'" + address + "' is not HOST:PORT; every interface is 0.0.0.0:PORT";
}

// Adds flags under one heading of the help, each with its environment variable.
class Group {
 public:
  Group(CLI::App& app, const char* heading) : app_(app), heading_(heading) {}

  template <typename T>
  CLI::Option* Add(const std::string& name, T& value, const char* help) {
    return Adopt(name, app_.add_option("--" + name, value, help))->capture_default_str();
  }

  void Address(const std::string& name, std::string& value, const char* help) {
    Add(name, value, help)->type_name("HOST:PORT")->check(CLI::Validator(CheckAddress, ""));
  }

  void File(const std::string& name, std::string& path, const char* help) {
    Add(name, path, help)->type_name("FILE");
  }

  template <typename T>
  void Count(const std::string& name, T& value, int64_t most, const char* help) {
    Add(name, value, help)->type_name("N")->check(CLI::Range(int64_t{1}, most).description(""));
  }

  void Size(const std::string& name, int64_t& bytes, int64_t most, const char* help) {
    Add(name, bytes, help)
        ->type_name("SIZE")
        ->default_str(bytes > 0 ? absl::StrFormat("%dMiB", bytes / kMiB) : "")
        ->transform(CLI::AsSizeValue(false).description(""))
        ->check(CLI::Range(int64_t{1}, most).description(""));
  }

  void Time(const std::string& name, Seconds& time, double least, const char* help) {
    const auto set = [&time, name, least](double seconds) {
      time = Seconds(seconds);
      if (seconds >= least && seconds <= kLongestTime) return;
      throw CLI::ValidationError(absl::StrFormat("--%s: %g is not from %g to %g seconds", name,
                                                 seconds, least, kLongestTime));
    };
    Adopt(name, app_.add_option_function<double>("--" + name, set, help))
        ->type_name("SECONDS")
        ->default_str(absl::StrFormat("%g", time.count()));
  }

 private:
  CLI::Option* Adopt(const std::string& name, CLI::Option* option) {
    const std::string variable = absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{"-", "_"}}));
    return option->group(heading_)->envname("KERF_" + variable);
  }

  CLI::App& app_;
  const char* heading_;
};

void AddLimits(CLI::App& app, Limits& limits) {
  Group capacity(app, "Capacity");
  capacity.Count("workers", limits.workers, 256, "Threads that compute; by default, the CPU quota");
  capacity.Size("memory-budget", limits.memory_bytes, int64_t{1} << 44,
                "Peak memory of the process; by default, 90% of the container's limit");
  capacity.Count("max-queue", limits.max_queue, 10'000, "Small jobs that may wait, and large ones");

  Group request(app, "Limits on one request");
  request.Size("max-request-bytes", limits.max_request_bytes, 1024 * kMiB,
               "Its whole size; by default, a 24th of the memory budget, up to 128MiB");
  request.Count("max-pixels", limits.max_pixels, 500'000'000, "Its image's width times height");
  request.Count("max-side", limits.max_side, 1'000'000, "Its image's longer side");
  request.Count("max-objects", limits.max_objects, Claims::kMostObjects, "Its targets");
  request.Count("max-strokes", limits.max_strokes, 1'000'000, "Its strokes and clicks");
  request.Count("max-points", limits.max_points, 10'000'000, "Points of its strokes and polygons");
  request.Count("max-iterations", limits.max_iterations, 10'000, "Rounds that it may ask for");
  request.Add("formats", limits.formats, "Formats to decode, as in jpeg,png; by default, all");
  request.Time("max-queue-wait", limits.max_queue_wait, 0.001, "Its wait for a worker");
  request.Time("max-run-time", limits.max_run_time, 0.001, "Its time on a worker");
  request.Time("max-transfer-time", limits.max_transfer_time, 0.001, "Its upload, and its reply");
}

// A path that a script has left empty by mistake must not quietly leave the door open.
void RefuseEmptyPaths(const CLI::App& app) {
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_type_name() != "FILE") continue;
    const bool given = option->count() > 0 || std::getenv(option->get_envname().c_str()) != nullptr;
    if (given && (option->count() == 0 || option->results().back().empty())) {
      throw CLI::ValidationError(option->get_name(), "the path is empty; give one, or unset it");
    }
  }
}

}  // namespace

std::optional<int> ParseFlags(int argc, char** argv, Flags& flags) {
  CLI::App app("Kerf's image-segmentation service.", "kerf-server");
  app.set_version_flag("--version", KERF_VERSION);

  Group listening(app, "Listening");
  listening.Address("grpc-address", flags.grpc_address, "The API, health checks and reflection");
  listening.Address("metrics-address", flags.metrics_address, "/metrics, /livez and /readyz");
  listening.Address("http-address", flags.http_address, "The HTTP API and the playground, if any");
  listening.Time("max-connection-age", flags.max_connection_age, 0,
                 "How often callers reconnect, and so find new replicas; 0 for never");

  Group access(app, "Access");
  access.File("tls-cert", flags.tls.certificate, "The server's certificate chain, in PEM");
  access.File("tls-key", flags.tls.key, "Its private key, in PEM");
  access.File("tls-client-ca", flags.tls.client_ca, "Require client certificates signed by these");
  access.File("token-file", flags.token_file, "Require one of these bearer tokens, one a line");
  access.Add("http-allow-origin", flags.http_origins, "Other origins whose pages may call, or *")
      ->type_name("ORIGIN,...")
      ->default_str("")
      ->delimiter(',');

  AddLimits(app, flags.limits);

  Group running(app, "Running");
  running.Time("shutdown-delay", flags.shutdown_delay, 0,
               "After SIGTERM, how long to keep serving while reporting not ready");
  running.Time("drain-time", flags.drain_time, 0, "Then, how long open calls have to finish");
  std::string level = "info";
  running.Add("log-level", level, "The least that is logged")
      ->check(CLI::IsMember({"info", "warning", "error"}));
  std::string instructions = "best";
  running.Add("max-instruction-set", instructions, "The widest x86 vectors for Kerf's kernels")
      ->check(CLI::IsMember({"best", "avx2"}));

  try {
    app.parse(argc, argv);
    RefuseEmptyPaths(app);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (level != "info") flags.log_level = level == "error" ? LogLevel::kError : LogLevel::kWarning;
  // Highway gives better targets lower bits.
  if (instructions == "avx2") flags.disabled_targets = HWY_AVX2 - 1;
  return std::nullopt;
}

}  // namespace kerf
