// What cannot be provoked through a listener.
#include "server/service.h"

#include <gmock/gmock.h>

#include <future>
#include <stdexcept>
#include <thread>

#include "server/codec/encode.h"
#include "server/errors.h"
#include "server/system/cgroup.h"
#include "tests/support/requests.h"
#include "tests/support/scratch.h"

namespace kerf {
namespace {

using testing::Optional;

v1::SegmentStreamRequest SmallRequest() {
  v1::SegmentStreamRequest request;
  *request.mutable_request() = TwoDiscs().BoxRequest();
  return request;
}

// Its exception comes from inside the job, on the worker's thread.
struct ThrowingResponder final : Responder {
  void ReadRequest() override {}
  void Progress(v1::SegmentStreamResponse event) override {
    if (event.has_iteration()) throw std::logic_error("planted");
  }
  void Finish(absl::StatusOr<v1::SegmentResponse> result) override {
    status.set_value(result.status());
  }
  void HangUp() override {}

  std::promise<absl::Status> status;
};

TEST(Service, AnExceptionFailsItsJobAlone) {
  ServiceOptions options;
  options.limits.workers = 1;
  const auto service = Service::Create(options).value();
  const auto responder = std::make_shared<ThrowingResponder>();
  CallInfo info;
  info.wants_progress = true;
  const auto call = service->Open(info, responder);
  call->Start();
  call->Submit(SmallRequest());
  EXPECT_EQ(responder->status.get_future().get(), absl::InternalError("planted"));
  call->Close();
  EXPECT_TRUE(service->Run(SmallRequest()).ok());
}

TEST(Service, RunReportsProgressOnItsOwnThread) {
  const auto service = Service::Create({}).value();
  std::vector<std::thread::id> threads;
  const auto response = service->Run(
      SmallRequest(), [&](const auto&) { threads.push_back(std::this_thread::get_id()); });
  EXPECT_GT(Iou(RawMask(response.value()), TwoDiscs().truth[0]), 0.95);
  EXPECT_GT(threads.size(), 4);
  EXPECT_THAT(threads, testing::Each(std::this_thread::get_id()));
  EXPECT_EQ(service->load().calls, 0);
}

TEST(Service, ADeclaredSizeIsCheckedBeforeTheUpload) {
  const auto service = Service::Create({}).value();
  CallInfo info;
  info.upload_bytes = service->limits().RequestBytes() + 1;
  EXPECT_EQ(RefusalReason(service->Run(SmallRequest(), {}, info).status()), "REQUEST_BYTES");
}

TEST(Service, NoBudgetAllowsAReplyThatProtobufCannotHold) {
  ServiceOptions options;
  options.limits.memory_bytes = 1'000'000 * kMiB;
  v1::SegmentStreamRequest call;
  v1::SegmentRequest& request = *call.mutable_request();
  request.mutable_image()->set_encoded(EncodeGreyPng(cv::Mat1b::zeros(3000, 3000)));
  request.mutable_outputs()->set_labels_raw(true);
  for (int i = 0; i < 256; ++i) request.mutable_objects()->add_targets();
  EXPECT_EQ(RefusalReason(Service::Create(options).value()->Run(call).status()), "RESPONSE_BYTES");
}

TEST(Cgroup, Version2TakesTheTightestAncestor) {
  const ScratchFolder root;
  root.Write("proc/self/cgroup", "0::/pods/kerf\n");
  root.Write("sys/fs/cgroup/pods/cpu.max", "150000 100000\n");
  root.Write("sys/fs/cgroup/pods/memory.max", "8000\n");
  root.Write("sys/fs/cgroup/pods/kerf/cpu.max", "max 100000\n");
  root.Write("sys/fs/cgroup/pods/kerf/memory.max", "3000\n");
  EXPECT_THAT(ReadCgroupLimits(root.path()).cpus, Optional(1.5));
  EXPECT_THAT(ReadCgroupLimits(root.path()).memory_bytes, Optional(3000));
}

TEST(Cgroup, Version1IsFoundAtTheMountOfAContainer) {
  const ScratchFolder root;
  root.Write("proc/self/cgroup", "4:memory:/docker/1f\n2:cpu,cpuacct:/docker/1f\n");
  root.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  root.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_THAT(ReadCgroupLimits(root.path()).cpus, Optional(2));
  EXPECT_EQ(ReadCgroupLimits(root.path()).memory_bytes, std::nullopt);
  root.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(ReadCgroupLimits(root.path()).cpus, std::nullopt);
}

}  // namespace
}  // namespace kerf
