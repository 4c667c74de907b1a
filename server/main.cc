// kerf-server: puts the service behind its listeners, and runs it until told to stop.
#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "hwy/targets.h"
#include "server/errors.h"
#include "server/flags.h"
#include "server/grpc/grpc_server.h"
#include "server/http/gateway.h"
#include "server/system/crash_report.h"
#include "server/telemetry/metrics.h"
#include "server/telemetry/metrics_server.h"

namespace kerf {
namespace {

struct Telemetry final : Observer {
  void OnStart(const CallInfo& info) override { metrics.CountStart(info); }
  void OnClose(const CallRecord& record) override {
    metrics.CountClose(record);
    LogCall(record);
  }

  Metrics metrics;
};

sem_t stop_requested;
std::atomic<int> stop_signal;

// A handler rather than sigwait: a BLAS that OpenCV loads may have started threads of its own
// before main could block any signal.
void CatchStopSignals() {
  sem_init(&stop_requested, 0, 0);
  const auto handler = [](int signal) {
    std::signal(SIGINT, SIG_DFL);  // A second Ctrl-C does not wait for the drain.
    stop_signal = signal;
    sem_post(&stop_requested);
  };
  std::signal(SIGTERM, handler);
  std::signal(SIGINT, handler);
  std::signal(SIGPIPE, SIG_IGN);
}

int AwaitStopSignal() {
  while (stop_signal == 0) sem_wait(&stop_requested);
  return stop_signal;
}

const char* Describe(const TlsFiles& tls) {
  if (!tls.enabled()) return "off";
  return tls.client_ca.empty() ? "on" : "mutual";
}

absl::Status Serve(const Flags& flags) {
  const absl::StatusOr<TlsFiles> tls = ReadTlsFiles(flags.tls);
  KERF_RETURN_IF_ERROR(tls.status());
  const auto tokens =
      flags.token_file.empty() ? std::vector<std::string>() : ReadTokenFile(flags.token_file);
  KERF_RETURN_IF_ERROR(tokens.status());
  Telemetry telemetry;
  const auto created =
      Service::Create({.limits = flags.limits, .tokens = *tokens, .observer = &telemetry});
  KERF_RETURN_IF_ERROR(created.status());
  Service& service = **created;

  std::atomic<bool> ready = false;
  const auto metrics_server = MetricsServer::Start(
      flags.metrics_address, {.metrics = [&] { return telemetry.metrics.Render(service, ready); },
                              .is_ready = [&] { return ready.load(); }});
  KERF_RETURN_IF_ERROR(metrics_server.status());
  const auto grpc_server =
      GrpcServer::Start(service, {flags.grpc_address, *tls, flags.max_connection_age});
  KERF_RETURN_IF_ERROR(grpc_server.status());
  absl::StatusOr<std::unique_ptr<HttpGateway>> gateway = nullptr;
  if (!flags.http_address.empty()) {
    gateway = HttpGateway::Start(service, {flags.http_address, *tls, flags.http_origins});
  }
  KERF_RETURN_IF_ERROR(gateway.status());
  ready = true;
  LogLine("listening")
      .Text("version", KERF_VERSION)
      .Text("grpc_address", (*grpc_server)->address())
      .Text("metrics_address", (*metrics_server)->address())
      .Text("http_address", *gateway ? (*gateway)->address() : "")
      .Text("tls", Describe(*tls))
      .Count("tokens", std::ssize(*tokens))
      .Count("workers", flags.limits.workers)
      .Count("memory_budget_bytes", flags.limits.memory_bytes)
      .Count("max_request_bytes", flags.limits.RequestBytes())
      .Write();

  const int signal = AwaitStopSignal();
  ready = false;
  (*grpc_server)->ReportNotReady();
  LogLine("stopping").Text("signal", sigabbrev_np(signal)).Write();
  // Balancers take a moment to notice. Ctrl-C comes from someone who has none.
  if (signal == SIGTERM) std::this_thread::sleep_for(flags.shutdown_delay);
  LogLine("draining").Count("open_calls", service.load().calls).Write();
  service.Drain(flags.drain_time);
  return absl::OkStatus();
}

}  // namespace
}  // namespace kerf

int main(int argc, char** argv) {
  kerf::Flags flags;
  if (const std::optional<int> code = kerf::ParseFlags(argc, argv, flags)) return *code;
  kerf::CatchStopSignals();
  hwy::DisableTargets(flags.disabled_targets);
  kerf::InstallCrashReport();
  kerf::StartLog(flags.log_level);
  const absl::Status status = kerf::Serve(flags);
  if (status.ok()) {
    kerf::LogLine("stopped").Write();
  } else {
    kerf::LogLine("failed")
        .Text("message", std::string(status.message()))
        .Write(kerf::LogLevel::kError);
  }
  const int code = status.ok() ? 0 : 1;
  if (!kerf::StopLog()) std::_Exit(code);  // An ordinary exit would wait for stderr too.
  return code;
}
