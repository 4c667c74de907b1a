#include "client/client.h"

#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "server/errors.h"
#include "tests/client/name_server.h"
#include "tests/support/requests.h"
#include "tests/support/server_process.h"

namespace kerf {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

std::unique_ptr<Client> Connect(const ClientOptions& options) {
  return Client::Create(options).value();
}

v1::SegmentStreamRequest Streamed(v1::SegmentRequest request) {
  v1::SegmentStreamRequest streamed;
  *streamed.mutable_request() = std::move(request);
  return streamed;
}

double Calls(const ServerProcess& server) { return server.Metric("grpc_server_started_total"); }

v1::SegmentRequest SmallRequest() { return TwoDiscs({64, 40}).BoxRequest(); }

TEST(ClientTest, BothCallsGiveTheSameResult) {
  const auto client = Connect({.server = SharedServer().address()});
  const TwoDiscs discs;
  const auto unary = client->Segment(discs.BoxRequest(), {.request_id = "mine"});
  ASSERT_TRUE(unary.ok()) << unary.status();
  EXPECT_EQ(unary->request_id(), "mine");
  EXPECT_GT(Iou(RawMask(*unary), discs.truth[0]), 0.9);

  uint32_t rounds = 0;
  const auto streamed = client->SegmentStream(
      Streamed(discs.BoxRequest()), [&](const auto& event) { rounds += event.has_iteration(); });
  ASSERT_TRUE(streamed.ok()) << streamed.status();
  EXPECT_EQ(Outputs(*streamed), Outputs(*unary));
  EXPECT_EQ(rounds, streamed->objects(0).iterations());
}

TEST(ClientTest, ResultsMayExceedFourMegabytes) {
  const auto client = Connect({.server = SharedServer().address()});
  const v1::SegmentRequest request =
      With(RawRequest(cv::Mat3b(1200, 2000, cv::Vec3b(9, 9, 9))), "outputs { labels_raw: true }");
  for (const auto& result :
       {client->Segment(request), client->SegmentStream(Streamed(request), {})}) {
    ASSERT_TRUE(result.ok()) << result.status();
    EXPECT_EQ(result->regions().labels_raw().size(), 2 * 1200 * 2000);
  }
}

TEST(ClientTest, AnErrorKeepsItsDetailsAndIsNotRetried) {
  const ServerProcess server({"--max-pixels", "100"});
  const absl::Status error =
      Connect({.server = server.address()})->Segment(SmallRequest()).status();
  EXPECT_TRUE(absl::IsResourceExhausted(error)) << error;
  EXPECT_EQ(RefusalReason(error), RefusalName(Refusal::kPixels));
  EXPECT_EQ(Calls(server), 1);
}

TEST(ClientTest, ACallEndsAtItsDeadlineOrWhenStopped) {
  const auto client = Connect({.server = SharedServer().address()});
  EXPECT_TRUE(
      absl::IsDeadlineExceeded(client->Segment(EndlessRequest(), {.timeout = 100ms}).status()));
  std::stop_source source;
  const auto stopped =
      client->SegmentStream(Streamed(EndlessRequest()), [&](const auto&) { source.request_stop(); },
                            {.stop = source.get_token()});
  EXPECT_TRUE(absl::IsCancelled(stopped.status())) << stopped.status();
}

TEST(ClientTest, WhatCannotGoInAHeaderIsRefused) {
  EXPECT_FALSE(Client::Create({.token = "a\nb"}).ok());
  const auto client = Connect({.server = SharedServer().address()});
  EXPECT_TRUE(absl::IsInvalidArgument(client->Segment({}, {.request_id = "a\nb"}).status()));
}

TEST(ClientTest, ItWaitsOutABusyServer) {
  const ServerProcess server({"--workers", "1", "--max-queue-wait", "0.01"});
  const auto client = Connect({.server = server.address()});
  std::jthread hog([&](const std::stop_token& stop) {
    while (!absl::IsCancelled(client->Segment(EndlessRequest(), {.stop = stop}).status())) {
    }
  });
  ASSERT_TRUE(server.AwaitMetric("kerf_busy_workers", 1));

  // There is no time for the second that the server asks for.
  const absl::Status refusal = client->Segment(SmallRequest(), {.timeout = 950ms}).status();
  EXPECT_TRUE(RetryDelay(refusal).has_value()) << refusal;
  EXPECT_EQ(Calls(server), 2);

  const std::jthread patient([&] { EXPECT_TRUE(client->Segment(SmallRequest()).ok()); });
  EXPECT_TRUE(Eventually([&] { return server.Metric("kerf_refusals_total") >= 2; }));
  hog.request_stop();
}

TEST(ClientTest, APoisonousImageTakesDownTwoReplicasAtMost) {
  std::array<ServerProcess, 3> replicas = {ServerProcess(), ServerProcess(), ServerProcess()};
  const auto client = Connect({.server = replicas[0].address() + "," + replicas[1].address() + "," +
                                         replicas[2].address()});
  std::vector<ServerProcess*> alive = {&replicas[0], &replicas[1], &replicas[2]};
  const auto poisoned = client->SegmentStream(Streamed(EndlessRequest()), [&](const auto& event) {
    if (event.stage() != v1::STAGE_SEGMENT) return;
    std::erase_if(alive, [](ServerProcess* replica) {
      if (Calls(*replica) == 0) return false;
      replica->Signal(SIGKILL);
      return replica->Wait() != 0;
    });
  });
  EXPECT_THAT(std::string(poisoned.status().message()), HasSubstr("lost twice"));
  EXPECT_EQ(alive.size(), 1);
  EXPECT_TRUE(client->Segment(SmallRequest()).ok());
}

TEST(ClientTest, ItWaitsForAServerThatIsRestarting) {
  auto server = std::make_unique<ServerProcess>();
  const std::string address = server->address();
  const auto client = Connect({.server = address, .connect_timeout = 60s});
  EXPECT_TRUE(client->CheckHealth(60s).ok());
  server.reset();
  const auto impatient = Connect({.server = address, .connect_timeout = 10ms});
  EXPECT_THAT(impatient->Segment(SmallRequest()).status().ToString(), HasSubstr("cannot reach"));

  const std::jthread caller([&] { EXPECT_TRUE(client->Segment(SmallRequest()).ok()); });
  const ServerProcess successor({"--grpc-address", address});
  EXPECT_TRUE(successor.AwaitMetric("grpc_server_handled_total", 1));
}

TEST(ClientTest, ItFindsNewReplicasAndSpreadsCallsOverThem) {
  const ServerProcess first;
  const std::string port = first.address().substr(first.address().find(':'));
  const ServerProcess second({"--grpc-address", "127.0.0.2" + port});
  NameServer names;
  const auto client = Connect(
      {.server = "dns://" + names.address() + "/kerf.test" + port, .lookup_interval = 200ms});
  const auto call = [&] { EXPECT_TRUE(client->Segment(SmallRequest()).ok()); };
  for (int i = 0; i < 4; ++i) call();
  EXPECT_EQ(Calls(second), 0);

  names.SetHostCount(2);
  ASSERT_TRUE(Eventually([&] { return call(), Calls(second) > 0; }));
  const double before = Calls(second);
  for (int i = 0; i < 20; ++i) call();
  EXPECT_NEAR(Calls(second) - before, 10, 5);
}

}  // namespace
}  // namespace kerf
