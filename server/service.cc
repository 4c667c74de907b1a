#include "server/service.h"

#include <condition_variable>
#include <mutex>
#include <opencv2/core/utility.hpp>
#include <thread>
#include <unordered_map>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "server/errors.h"
#include "server/service_call.h"
#include "server/system/memory.h"

namespace kerf {
namespace {

// How often clocks and memory are checked while a call is open, and memory while none is.
constexpr std::chrono::milliseconds kTick(10);
constexpr std::chrono::milliseconds kNap(25);
// After this long without a call, memory kept from a burst is handed back.
constexpr std::chrono::milliseconds kIdleTime = 80 * kNap;
constexpr int64_t kIdleResidentBytes = 160 * kMiB;
// For the errors that end a drain to reach their callers.
constexpr std::chrono::seconds kFarewellTime(1);

class RealService final : public Service {
 public:
  RealService(const ServiceOptions& options, FormatSet formats)
      : facilities_(options, formats),
        timekeeper_([this](const std::stop_token& stop) { KeepTime(stop); }) {}

  std::shared_ptr<Call> Open(CallInfo info, std::shared_ptr<Responder> responder) override {
    auto call =
        std::make_shared<ServiceCall>(facilities_, std::move(info), std::move(responder),
                                      [this](const ServiceCall* closed) { Forget(closed); });
    const Lock lock(mutex_);
    calls_.emplace(call.get(), call);
    if (timekeeper_asleep_) opened_.notify_one();
    return call;
  }

  void Drain(Seconds patience) override {
    facilities_.draining = true;
    WaitForCalls(patience);
    for (const auto& call : OpenCalls()) call->Fail(Draining());
    WaitForCalls(kFarewellTime);
  }

  const Limits& limits() const override { return facilities_.limits; }

  Load load() const override {
    const WorkerPool::Usage usage = facilities_.pool.usage();
    const int uploads = facilities_.gate.size();
    const Lock lock(mutex_);
    return {.calls = static_cast<int>(calls_.size()),
            .uploads = uploads,
            .queued_jobs = usage.waiting_jobs,
            .busy_workers = usage.busy_workers,
            .reserved_bytes = usage.reserved_bytes,
            .longest_run = usage.longest_run};
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  void Forget(const ServiceCall* call) {
    const Lock lock(mutex_);
    calls_.erase(call);
    if (calls_.empty()) all_closed_.notify_all();
  }

  std::vector<std::shared_ptr<ServiceCall>> OpenCalls() const {
    std::vector<std::shared_ptr<ServiceCall>> calls;
    const Lock lock(mutex_);
    calls.reserve(calls_.size());
    for (const auto& entry : calls_) calls.push_back(entry.second);
    return calls;
  }

  void WaitForCalls(Seconds patience) {
    Lock lock(mutex_);
    all_closed_.wait_for(lock, patience, [&] { return calls_.empty(); });
  }

  void KeepTime(const std::stop_token& stop) {
    while (WaitForTick(stop)) {
      for (const auto& call : OpenCalls()) call->CheckClock(Clock::now());
      if (facilities_.gate.size() > 0) {
        facilities_.gate.Tick(JudgeMemory());
      } else {
        TrimMemoryAbove(facilities_.shares.high_water);
      }
    }
  }

  // Naps for as long as no call is open. False once the service is stopping. Memory is watched even
  // then: a huge message to the health service opens no call, and malloc keeps what it took.
  bool WaitForTick(const std::stop_token& stop) {
    Lock lock(mutex_);
    const auto any_open = [&] { return !calls_.empty(); };
    timekeeper_asleep_ = true;
    for (auto idle = kNap; !opened_.wait_for(lock, stop, kNap, any_open); idle += kNap) {
      if (stop.stop_requested()) return false;
      lock.unlock();
      TrimMemoryAbove(idle == kIdleTime ? kIdleResidentBytes : facilities_.shares.high_water);
      lock.lock();
    }
    timekeeper_asleep_ = false;
    opened_.wait_for(lock, stop, kTick, [] { return false; });
    return !stop.stop_requested();
  }

  // Memory that is not rising shows that the uploads being read are slow ones.
  UploadGate::Memory JudgeMemory() {
    using enum UploadGate::Memory;
    const int64_t high_water = facilities_.shares.high_water;
    const int64_t low_water = high_water - 2 * limits().RequestBytes();
    const int64_t resident = TrimMemoryAbove(low_water);
    const int64_t before = std::exchange(last_resident_, resident);
    if (resident > low_water) return resident > high_water ? kExhausted : kShort;
    return resident > before + kMiB ? kRising : kSpare;
  }

  Facilities facilities_;
  mutable std::mutex mutex_;
  std::unordered_map<const ServiceCall*, std::shared_ptr<ServiceCall>> calls_;
  std::condition_variable_any opened_;
  std::condition_variable all_closed_;
  bool timekeeper_asleep_ = false;
  int64_t last_resident_ = 0;
  std::jthread timekeeper_;
};

// Carries a call's events over to the thread that waits for them.
class Mailbox final : public Responder {
 public:
  struct Mail {
    bool send_request = false;
    std::vector<v1::SegmentStreamResponse> events;
    std::optional<absl::StatusOr<v1::SegmentResponse>> result;
  };

  Mail Take() {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [&] { return mail_.send_request || !mail_.events.empty() || mail_.result; });
    return std::exchange(mail_, {});
  }

  void ReadRequest() override {
    Post([&] { mail_.send_request = true; });
  }
  void Progress(v1::SegmentStreamResponse event) override {
    Post([&] { mail_.events.push_back(std::move(event)); });
  }
  bool IsBehind() override {
    constexpr size_t kMostUnread = 16;
    const std::lock_guard lock(mutex_);
    return mail_.events.size() > kMostUnread;
  }
  void Finish(absl::StatusOr<v1::SegmentResponse> result) override {
    Post([&] { mail_.result = std::move(result); });
  }
  void HangUp() override {}

 private:
  void Post(const std::function<void()>& change) {
    const std::lock_guard lock(mutex_);
    change();
    posted_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  Mail mail_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Service>> Service::Create(const ServiceOptions& options) {
  const Limits& limits = options.limits;
  if (absl::Status status = limits.Validate(); !status.ok()) return status;
  const absl::StatusOr<FormatSet> formats =
      limits.formats.empty() ? FormatSet() : FormatSet::Parse(limits.formats);
  if (!formats.ok()) return formats.status();
  cv::setNumThreads(0);  // The workers are the only threads that compute.
  KeepFreedMemory(limits.memory_bytes / 16, limits.workers);
  PutImagesInHugePages();
  return std::make_unique<RealService>(options, *formats);
}

absl::StatusOr<v1::SegmentResponse> Service::Run(
    v1::SegmentStreamRequest request,
    const std::function<void(const v1::SegmentStreamResponse&)>& on_progress, CallInfo info) {
  info.wants_progress = on_progress != nullptr;
  const auto mailbox = std::make_shared<Mailbox>();
  const std::shared_ptr<Call> call = Open(std::move(info), mailbox);
  const absl::Cleanup close = [&] { call->Close(); };
  call->Start();
  while (true) {
    Mailbox::Mail mail = mailbox->Take();
    if (mail.send_request) call->Submit(std::exchange(request, {}));
    for (const v1::SegmentStreamResponse& event : mail.events) on_progress(event);
    if (mail.result) return *std::move(mail.result);
  }
}

}  // namespace kerf
