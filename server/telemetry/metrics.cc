#include "server/telemetry/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <array>
#include <ctime>
#include <string_view>

#include "server/errors.h"
#include "server/system/memory.h"

namespace kerf {
namespace {

using Buckets = prometheus::Histogram::BucketBoundaries;
using Counters = prometheus::Family<prometheus::Counter>;
using Histograms = prometheus::Family<prometheus::Histogram>;
using prometheus::Labels;

// By code, as other gRPC servers' metrics spell them.
constexpr auto kCodeNames = std::to_array(
    {"OK", "Canceled", "Unknown", "InvalidArgument", "DeadlineExceeded", "NotFound",
     "AlreadyExists", "PermissionDenied", "ResourceExhausted", "FailedPrecondition", "Aborted",
     "OutOfRange", "Unimplemented", "Internal", "Unavailable", "DataLoss", "Unauthenticated"});

const Buckets kSeconds = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                          0.5,   1,      2.5,   5,    10,    30,   60};
const Buckets kIterations = {1, 2, 3, 4, 5, 7, 10, 20, 50, 100};
const Buckets kPixels = {1e4, 1e5, 5e5, 1e6, 2.5e6, 6e6, 13e6, 25e6, 5e7, 1e8};

bool IsGrpc(const CallInfo& info) { return std::string_view(info.transport) == "grpc"; }

Labels GrpcLabels(std::string_view method) {
  return {{"grpc_service", "kerf.v1.SegmentationService"},
          {"grpc_method", std::string(method)},
          {"grpc_type", method == "Segment" ? "unary" : "server_stream"}};
}

Labels With(Labels labels, const char* name, const char* value) {
  labels.emplace(name, value);
  return labels;
}

prometheus::MetricFamily Reading(const char* name, const char* help, double value,
                                 prometheus::MetricType type = prometheus::MetricType::Gauge) {
  prometheus::ClientMetric metric;
  metric.gauge.value = metric.counter.value = value;
  return {name, help, type, {metric}};
}

}  // namespace

struct Metrics::Families {
  Counters& AddCounters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }
  Histograms& AddHistograms(const char* name, const char* help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(registry);
  }

  prometheus::Registry registry;
  const std::time_t start_time = std::time(nullptr);
  Counters& started = AddCounters("grpc_server_started_total", "RPCs started.");
  Counters& handled = AddCounters("grpc_server_handled_total", "RPCs completed, by status.");
  Counters& received = AddCounters("grpc_server_msg_received_total", "Messages received.");
  Counters& sent = AddCounters("grpc_server_msg_sent_total", "Messages sent.");
  Histograms& handling = AddHistograms("grpc_server_handling_seconds", "Time to complete an RPC.");
  Counters& requests = AddCounters("kerf_requests_total", "Requests completed on any transport.");
  Histograms& latency = AddHistograms("kerf_request_seconds", "Time to answer with a result.");
  Counters& refusals = AddCounters("kerf_refusals_total", "Requests turned away, by reason.");
  Histograms& queue_wait = AddHistograms("kerf_queue_wait_seconds", "Time waiting for a worker.");
  Histograms& stages = AddHistograms("kerf_stage_seconds", "Time in each stage of a job.");
  Histograms& iterations = AddHistograms("kerf_iterations", "Rounds for each object or image.");
  Histograms& pixels = AddHistograms("kerf_image_pixels", "Size of the images segmented.");
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {
  // A series that starts at 0 lets rate() see its first event.
  Families& f = *families_;
  for (const char* method : {"Segment", "SegmentStream"}) {
    const Labels rpc = GrpcLabels(method);
    for (Counters* counters : {&f.started, &f.received, &f.sent}) counters->Add(rpc);
    for (const char* code : kCodeNames) f.handled.Add(With(rpc, "grpc_code", code));
    f.handling.Add(rpc, kSeconds);
  }
  for (const char* transport : {"grpc", "http"}) {
    for (const char* code : kCodeNames) f.requests.Add({{"transport", transport}, {"code", code}});
  }
  for (int i = 0; i < kRefusalCount; ++i) {
    f.refusals.Add({{"reason", RefusalName(static_cast<Refusal>(i))}});
  }
  f.queue_wait.Add({}, kSeconds);
}

Metrics::~Metrics() = default;

void Metrics::CountStart(const CallInfo& info) {
  if (IsGrpc(info)) families_->started.Add(GrpcLabels(info.method)).Increment();
}

void Metrics::CountClose(const CallRecord& record) {
  Families& f = *families_;
  const char* code = kCodeNames.at(static_cast<size_t>(record.status.code()));
  f.requests.Add({{"transport", record.info.transport}, {"code", code}}).Increment();
  if (IsGrpc(record.info)) {
    const Labels rpc = GrpcLabels(record.info.method);
    f.handled.Add(With(rpc, "grpc_code", code)).Increment();
    f.handling.Add(rpc, kSeconds).Observe(record.elapsed.count());
    f.received.Add(rpc).Increment(record.received ? 1 : 0);
    f.sent.Add(rpc).Increment(record.messages_sent);
  }
  if (const std::string reason = RefusalReason(record.status); !reason.empty()) {
    f.refusals.Add({{"reason", reason}}).Increment();
  }
  if (record.queue_wait) f.queue_wait.Add({}, kSeconds).Observe(record.queue_wait->count());
  if (!record.timings) return;

  const Labels job = {{"task", record.task}, {"method", record.method}};
  f.latency.Add(job, kSeconds).Observe(record.elapsed.count());
  for (const auto& [stage, ms] : {std::pair("decode", record.timings->decode_ms()),
                                  std::pair("segment", record.timings->segment_ms()),
                                  std::pair("encode", record.timings->encode_ms())}) {
    f.stages.Add(With(job, "stage", stage), kSeconds).Observe(ms / 1000);
  }
  const double results = std::max(1, record.objects - record.failed_objects);
  f.iterations.Add(job, kIterations).Observe(record.iterations / results);
  f.pixels.Add(job, kPixels).Observe(static_cast<double>(record.width) * record.height);
}

std::string Metrics::Render(const Service& service, bool ready) const {
  const Load load = service.load();
  const Limits& limits = service.limits();
  const auto real = [](int64_t value) { return static_cast<double>(value); };
  auto build = Reading("kerf_build_info", "Always 1; the labels describe the build.", 1);
  build.metric[0].label = {{"version", KERF_VERSION}, {"compiler", __VERSION__}};

  std::vector<prometheus::MetricFamily> all = families_->registry.Collect();
  all.insert(
      all.end(),
      {build, Reading("kerf_ready", "1 until the server starts to shut down.", ready ? 1 : 0),
       Reading("kerf_open_calls", "Calls in any state.", load.calls),
       Reading("kerf_uploads", "Uploads being read, or waiting to be.", load.uploads),
       Reading("kerf_queue_depth", "Jobs waiting for a worker.", load.queued_jobs),
       Reading("kerf_workers", "Workers.", limits.workers),
       Reading("kerf_busy_workers", "Workers running a job or helping one.", load.busy_workers),
       Reading("kerf_longest_run_seconds", "Age of the oldest running job.",
               load.longest_run.count()),
       Reading("kerf_max_run_seconds", "The limit on a job's time.", limits.max_run_time.count()),
       Reading("kerf_memory_reserved_bytes", "Memory promised to running jobs and unsent replies.",
               real(load.reserved_bytes)),
       Reading("kerf_memory_budget_bytes", "The limit on memory.", real(limits.memory_bytes)),
       Reading("process_resident_memory_bytes", "Resident memory.", real(ResidentBytes())),
       Reading("process_start_time_seconds", "When the process started, as Unix time.",
               real(families_->start_time)),
       Reading("process_cpu_seconds_total", "User and system CPU time.",
               real(std::clock()) / CLOCKS_PER_SEC, prometheus::MetricType::Counter)});
  return prometheus::TextSerializer().Serialize(all);
}

}  // namespace kerf
