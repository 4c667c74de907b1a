// The server under load, with callers that misbehave, and as it stops.
#include <sys/resource.h>

#include <csignal>
#include <future>
#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/str_split.h"
#include "tests/support/outcome_matchers.h"
#include "tests/support/requests.h"
#include "tests/support/server_process.h"

namespace kerf {
namespace {

using absl::StatusCode;
using std::chrono::milliseconds;
using testing::HasSubstr;

RpcOptions Named(const std::string& id) { return {{{"x-request-id", id}}}; }

// Holds a worker until it is dropped.
std::unique_ptr<OpenRpc> Occupy(const Caller& caller, const RpcOptions& options = {}) {
  auto rpc = caller.StartStream(EndlessRequest(), 0, options);
  EXPECT_TRUE(rpc->AwaitStage(v1::STAGE_SEGMENT)) << rpc->Finish();
  return rpc;
}

std::unique_ptr<OpenRpc> Queue(const Caller& caller, const v1::SegmentRequest& request) {
  auto rpc = caller.StartStream(request);
  EXPECT_TRUE(rpc->AwaitStage(v1::STAGE_QUEUED)) << rpc->Finish();
  return rpc;
}

void ExpectIdle(const ServerProcess& server) {
  for (const char* gauge : {"kerf_open_calls", "kerf_uploads", "kerf_queue_depth",
                            "kerf_busy_workers", "kerf_memory_reserved_bytes"}) {
    EXPECT_TRUE(server.AwaitMetric(gauge, 0)) << gauge;
  }
}

TEST(Load, AFullQueueTellsCallersToRetryAndProbesStillAnswer) {
  const ServerProcess server({"--workers=1", "--max-queue=1", "--max-queue-wait=200"});
  const Caller caller(server.address());
  auto running = Occupy(caller);
  auto large = Queue(caller, EndlessRequest());
  const Outcome refused = caller.Stream(EndlessRequest());
  EXPECT_THAT(refused, ToldToRetry("QUEUE_FULL"));
  EXPECT_TRUE(refused.events.empty());

  // Large jobs leave small ones their place. With both taken, no upload is even waited for.
  const auto small = Queue(caller, TwoDiscs().BoxRequest());
  EXPECT_THAT(caller.Open()->Finish(), ToldToRetry("QUEUE_FULL"));
  EXPECT_EQ(caller.Health(), "SERVING");
  EXPECT_EQ(server.Metric("kerf_queue_depth"), 2);
  EXPECT_EQ(server.Metric("kerf_busy_workers"), 1);

  running.reset();
  EXPECT_THAT(small->Finish(), Succeeded());
  large.reset();
  ExpectIdle(server);
}

TEST(Load, AJobThatWaitsTooLongIsNeverRun) {
  const ServerProcess server({"--workers=1", "--max-queue-wait=0.6"});
  const Caller caller(server.address());
  auto running = Occupy(caller);
  RpcOptions hurried = Named("hurried");
  hurried.timeout = milliseconds(300);
  EXPECT_EQ(caller.Segment(TwoDiscs().Request(), hurried).code, StatusCode::kDeadlineExceeded);
  EXPECT_THAT(caller.Segment(TwoDiscs().Request()), ToldToRetry("QUEUE_WAIT"));
  EXPECT_EQ(server.Metric("kerf_queue_depth"), 0);
  EXPECT_THAT(server.AwaitLogLine("hurried"), HasSubstr("DEADLINE_EXCEEDED"));
  running.reset();
  ExpectIdle(server);
}

TEST(Load, TheRunTimeLimitFreesTheWorker) {
  const ServerProcess server({"--workers=1", "--max-run-time=0.1"});
  EXPECT_THAT(Caller(server.address()).Segment(EndlessRequest()),
              PastLimit("RUN_TIME", "--max-run-time"));
  ExpectIdle(server);
}

TEST(Load, CancellingAtAnyStageLeavesNothingBehind) {
  const ServerProcess server;
  const Caller caller(server.address());
  const v1::SegmentRequest request = TwoDiscs({400, 300}).BoxRequest("cutout {} overlay {}");
  for (int round = 0; round < 20; ++round) {
    const auto rpc = round % 5 == 0 ? caller.Open() : caller.StartStream(request, 64);
    if (round % 5 > 0) {
      EXPECT_TRUE(rpc->AwaitStage(static_cast<v1::Stage>(round % 5)));
    }
    rpc->Cancel();
  }
  EXPECT_THAT(caller.Segment(request), Succeeded());
  ExpectIdle(server);
  EXPECT_EQ(server.Metric("grpc_server_started_total"), server.Metric("grpc_server_handled_total"));
}

TEST(Load, StalledUploadsKeepNobodyWaiting) {
  const ServerProcess server({"--max-transfer-time=200"});
  const Caller caller(server.address());
  std::vector<std::unique_ptr<OpenRpc>> stalled(40);
  for (auto& rpc : stalled) rpc = caller.Open();
  ASSERT_TRUE(server.AwaitMetric("kerf_uploads", 40));
  EXPECT_THAT(caller.Segment(TwoDiscs().BoxRequest()), Succeeded());
  stalled.clear();
  ExpectIdle(server);
}

TEST(Load, ACallerThatStallsOrNeverReadsIsDropped) {
  const ServerProcess server({"--workers=1", "--max-transfer-time=0.7"});
  const Caller caller(server.address());
  const auto stalled = caller.Open();
  const auto deaf = caller.StartStream(
      TwoDiscs({800, 600}).BoxRequest("labels_raw: true overlay {}"), 0, Named("deaf"));
  EXPECT_EQ(stalled->Finish().reason, "TRANSFER_TIME");
  EXPECT_THAT(server.AwaitLogLine("deaf"), HasSubstr("the reply took more than"));
  ExpectIdle(server);
}

TEST(Load, ResultsDependOnNeitherThreadsNorOtherCalls) {
  const TwoDiscs scene({1280, 900});
  const v1::SegmentRequest requests[] = {scene.BoxRequest("labels_png: true cutout { crop: true }"),
                                         scene.Request(), TwoDiscs().BoxRequest()};
  const ServerProcess one({"--workers=1"});
  const ServerProcess four({"--workers=4"});
  const auto outputs = [&](const ServerProcess& server, int i) {
    const Outcome outcome = Caller(server.address()).Segment(requests[i % 3]);
    EXPECT_THAT(outcome, Succeeded());
    return Outputs(outcome.response);
  };
  std::vector<std::future<std::string>> crowd(6);
  for (int i = 0; i < 6; ++i)
    crowd[i] = std::async(std::launch::async, outputs, std::cref(four), i);
  for (int i = 0; i < 3; ++i) {
    const std::string alone = outputs(one, i);
    EXPECT_TRUE(crowd[i].get() == alone && crowd[i + 3].get() == alone) << i;
    EXPECT_TRUE(outputs(four, i) == alone) << i;
  }
}

TEST(Load, ConnectionsAgeOutWithoutFailingACall) {
  const ServerProcess server({"--max-connection-age=0.1"});
  const Caller caller(server.address());
  const auto long_call = Occupy(caller);
  std::set<std::string> peers;
  EXPECT_TRUE(Eventually([&] {
    const Outcome outcome = caller.Segment(TwoDiscs({32, 32}).Request());
    EXPECT_THAT(outcome, Succeeded());
    peers.insert(nlohmann::json::parse(server.AwaitLogLine(outcome.request_id))["peer"]);
    return peers.size() == 3;
  }));
  EXPECT_TRUE(server.AwaitMetric("kerf_open_calls", 1));
}

TEST(Shutdown, ReportsNotReadyKeepsServingAndThenDrains) {
  ServerProcess server({"--workers=2", "--shutdown-delay=1.5", "--drain-time=200"});
  const Caller caller(server.address());
  const auto accepted = caller.Open();
  ASSERT_TRUE(server.AwaitMetric("kerf_uploads", 1));
  server.Signal(SIGTERM);
  ASSERT_NE(server.AwaitLogLine("stopping"), "");
  EXPECT_THAT(caller.Segment(TwoDiscs().BoxRequest()), Succeeded());

  ASSERT_TRUE(Eventually([&] { return !caller.Segment(TwoDiscs({16, 16}).Request()).ok(); }));
  EXPECT_THAT(caller.Open()->Finish(), ToldToRetry("DRAINING"));
  EXPECT_EQ(caller.Health(), "NOT_SERVING");
  EXPECT_EQ(caller.Health("kerf.v1.SegmentationService"), "NOT_SERVING");
  EXPECT_EQ(caller.Health("liveness"), "SERVING");
  EXPECT_EQ(server.Get("/readyz").status, 503);
  EXPECT_EQ(server.Get("/livez").body, "ok\n");

  v1::SegmentStreamRequest late;
  *late.mutable_request() = TwoDiscs().BoxRequest();
  accepted->Send(late.SerializeAsString());
  EXPECT_THAT(accepted->Finish(), Succeeded());
  EXPECT_EQ(server.Wait(), 0);
}

TEST(Shutdown, CallsThatOutlastTheDrainAreToldToRetry) {
  ServerProcess server({"--workers=1", "--drain-time=0.1"});
  const Caller caller(server.address());
  const auto running = Occupy(caller);
  const auto waiting = Queue(caller, EndlessRequest());
  server.Signal(SIGTERM);
  EXPECT_THAT(running->Finish(), ToldToRetry("DRAINING"));
  EXPECT_THAT(waiting->Finish(), ToldToRetry("DRAINING"));
  EXPECT_EQ(server.Wait(), 0);
}

TEST(Telemetry, ACrashNamesTheRequestsThatWereRunning) {
  ServerProcess server;
  const rlimit no_core{};
  prlimit(server.pid(), RLIMIT_CORE, &no_core, nullptr);
  const Caller caller(server.address());
  EXPECT_THAT(caller.Segment(TwoDiscs().Request(), Named("innocent")), Succeeded());
  const auto running = Occupy(caller, Named("sus\"pect"));
  server.Signal(SIGABRT);
  EXPECT_EQ(server.Wait(), 128 + SIGABRT);
  EXPECT_EQ(nlohmann::json::parse(server.AwaitLogLine("crash"))["running_requests"],
            nlohmann::json::array({"sus\"pect"}));
}

TEST(Telemetry, EachRequestHasAnIdOneLogLineAndItsMetrics) {
  ServerProcess server;
  const Caller caller(server.address());
  const std::string id = R"(a"b\{}%s)";
  EXPECT_EQ(caller.Segment(TwoDiscs().BoxRequest(), Named(id)).response.request_id(), id);
  const Outcome unnamed = caller.Stream(TwoDiscs().Request());
  EXPECT_EQ(unnamed.response.request_id(), unnamed.request_id);
  const Outcome bad = caller.Segment({}, Named(std::string(500, 'x')));
  EXPECT_EQ(bad.request_id.size(), 16);

  ExpectIdle(server);
  EXPECT_EQ(server.Metric("grpc_server_handled_total", R"(grpc_code="OK")"), 2);
  EXPECT_EQ(server.Metric("grpc_server_handled_total", R"(grpc_code="InvalidArgument")"), 1);
  EXPECT_EQ(server.Metric("grpc_server_msg_sent_total", "server_stream"), unnamed.events.size());
  EXPECT_EQ(server.Metric("kerf_stage_seconds_count", R"(stage="segment",task="objects")"), 1);
  EXPECT_EQ(server.Metric("kerf_image_pixels_sum"), 2 * 160 * 96);
  EXPECT_EQ(server.Metric("kerf_queue_wait_seconds_count"), 2);
  EXPECT_EQ(server.Metric("kerf_build_info"), 1);
  EXPECT_EQ(server.Get("/").status, 404);

  server.Signal(SIGINT);
  EXPECT_EQ(server.Wait(), 0);
  std::vector<std::string> logged;
  for (const std::string& text :
       std::vector<std::string>(absl::StrSplit(server.Log(), '\n', absl::SkipEmpty()))) {
    const nlohmann::json line = nlohmann::json::parse(text);
    if (line["event"] == "request") logged.push_back(line["request_id"]);
  }
  EXPECT_THAT(logged, testing::UnorderedElementsAre(id, unnamed.request_id, bad.request_id));
}

}  // namespace
}  // namespace kerf
