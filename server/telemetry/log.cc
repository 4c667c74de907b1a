#include "server/telemetry/log.h"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "server/errors.h"

namespace kerf {
namespace {

constexpr int kPendingLines = 2048;

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  if (level == LogLevel::kError) return spdlog::level::err;
  return level == LogLevel::kWarning ? spdlog::level::warn : spdlog::level::info;
}

LogLevel Severity(const absl::Status& status) {
  if (absl::IsInternal(status)) return LogLevel::kError;
  return RefusalReason(status).empty() ? LogLevel::kInfo : LogLevel::kWarning;
}

}  // namespace

void StartLog(LogLevel level) {
  spdlog::init_thread_pool(kPendingLines, 1);
  spdlog::set_default_logger(spdlog::create_async_nb<spdlog::sinks::stderr_sink_st>("kerf"));
  spdlog::set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})",
                      spdlog::pattern_time_type::utc);
  spdlog::set_level(ToSpdlog(level));
}

bool StopLog() {
  std::packaged_task<void()> stop(spdlog::shutdown);
  const std::future<void> stopped = stop.get_future();
  std::thread stopper(std::move(stop));
  const bool in_time = stopped.wait_for(std::chrono::seconds(1)) == std::future_status::ready;
  in_time ? stopper.join() : stopper.detach();
  return in_time;
}

LogLine::LogLine(std::string_view event) : fields_(fmt::format(R"("event":"{}")", event)) {}

LogLine& LogLine::Text(std::string_view key, std::string_view value) {
  const std::string quoted =
      nlohmann::json(value).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  fmt::format_to(std::back_inserter(fields_), R"(,"{}":{})", key, quoted);
  return *this;
}

LogLine& LogLine::Count(std::string_view key, int64_t value) {
  fmt::format_to(std::back_inserter(fields_), R"(,"{}":{})", key, value);
  return *this;
}

LogLine& LogLine::Milliseconds(std::string_view key, double value) {
  fmt::format_to(std::back_inserter(fields_), R"(,"{}":{:.2f})", key, value);
  return *this;
}

void LogLine::Write(LogLevel level) const {
  // gRPC's own threads may outlive the log.
  if (const auto logger = spdlog::default_logger()) logger->log(ToSpdlog(level), fields_);
}

void LogCall(const CallRecord& record) {
  LogLine line("request");
  line.Text("request_id", record.info.request_id)
      .Text("transport", record.info.transport)
      .Text("rpc", record.info.method)
      .Text("peer", record.info.peer)
      .Text("code", absl::StatusCodeToString(record.status.code()))
      .Milliseconds("total_ms", record.elapsed.count() * 1000);
  if (!record.status.ok()) line.Text("message", std::string(record.status.message()));
  if (const std::string reason = RefusalReason(record.status); !reason.empty()) {
    line.Text("reason", reason);
  }
  if (record.received) line.Count("request_bytes", record.request_bytes);
  if (record.width > 0) {
    line.Text("task", record.task).Text("method", record.method);
    line.Count("width", record.width).Count("height", record.height);
  }
  if (record.objects > 0) line.Count("objects", record.objects);
  if (record.failed_objects > 0) line.Count("failed_objects", record.failed_objects);
  if (record.queue_wait) line.Milliseconds("queue_ms", record.queue_wait->count() * 1000);
  if (record.timings) {
    line.Milliseconds("decode_ms", record.timings->decode_ms())
        .Milliseconds("segment_ms", record.timings->segment_ms())
        .Milliseconds("encode_ms", record.timings->encode_ms())
        .Count("iterations", record.iterations)
        .Count("response_bytes", record.response_bytes);
  }
  line.Write(Severity(record.status));
}

}  // namespace kerf
