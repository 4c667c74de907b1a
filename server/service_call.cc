#include "server/service_call.h"

#include <algorithm>
#include <new>
#include <utility>

#include "absl/random/random.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "server/errors.h"
#include "server/job/job.h"
#include "server/job/memory_need.h"
#include "server/system/crash_report.h"
#include "server/system/memory.h"

namespace kerf {
namespace {

using std::chrono::milliseconds;

// A caller hangs up by its own clock, a little ahead of the deadline as the server reckons it.
constexpr milliseconds kDeadlineSkew(50);

std::string UsableRequestId(std::string given) {
  if (!given.empty() && given.size() <= 128 && std::ranges::all_of(given, absl::ascii_isgraph)) {
    return given;
  }
  thread_local absl::BitGen random;
  return absl::StrFormat("%016x", absl::Uniform<uint64_t>(random));
}

absl::Status DeadlinePassed() {
  return absl::DeadlineExceededError("the caller's deadline passed");
}

absl::Status TooSlow(const char* what, const Limits& limits) {
  return Refuse(Refusal::kTransferTime,
                absl::StrFormat("the %s took more than %g s to transfer (--max-transfer-time)",
                                what, limits.max_transfer_time.count()));
}

void Summarise(const v1::SegmentResponse& response, CallRecord& record) {
  record.timings = response.timings();
  record.iterations = static_cast<int>(response.regions().iterations());
  for (const v1::ObjectResult& object : response.objects()) {
    record.iterations += static_cast<int>(object.iterations());
    record.failed_objects += object.has_error() ? 1 : 0;
  }
  ++record.messages_sent;
}

// An exception fails its own call alone.
template <typename Step>
auto Contain(const std::string& request_id, const Step& step) -> decltype(step()) {
  const RunningRequest running(request_id);
  try {
    return step();
  } catch (const Interrupted&) {
    return absl::CancelledError("the job was stopped");
  } catch (const std::bad_alloc&) {
    return Refuse(Refusal::kMemoryPressure, "the server ran out of memory");
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

}  // namespace

Facilities::Facilities(const ServiceOptions& options, FormatSet formats)
    : limits(options.limits),
      shares(limits),
      formats(formats),
      tokens(options.tokens),
      observer(options.observer),
      gate(shares.upload_slots, shares.max_uploads),
      pool({.workers = limits.workers,
            .run_bytes = shares.run_bytes,
            .max_waiting = limits.max_queue,
            .waiting_bytes = shares.waiting_bytes,
            .max_wait = limits.max_queue_wait}) {}

ServiceCall::ServiceCall(Facilities& facilities, CallInfo info,
                         std::shared_ptr<Responder> responder,
                         std::function<void(const ServiceCall*)> on_closed)
    : facilities_(facilities),
      on_closed_(std::move(on_closed)),
      authorization_(std::exchange(info.authorization, {})),
      responder_(std::move(responder)) {
  info.request_id = UsableRequestId(std::move(info.request_id));
  record_.info = std::move(info);
}

void ServiceCall::Start() {
  if (facilities_.observer != nullptr) facilities_.observer->OnStart(record_.info);
  if (absl::Status status = Admit(); !status.ok()) Finish(std::move(status));
}

absl::Status ServiceCall::Admit() {
  if (absl::Status status = facilities_.tokens.Check(authorization_); !status.ok()) return status;
  if (facilities_.draining) return Draining();
  const int64_t declared = record_.info.upload_bytes.value_or(0);
  if (declared > facilities_.limits.RequestBytes()) {
    return RequestTooLarge(declared, facilities_.limits);
  }
  const auto self = shared_from_this();
  const auto shed = [self] {
    self->Finish(Refuse(
        Refusal::kMemoryPressure,
        absl::StrFormat("the upload was dropped for lack of memory; a request may be up to %s",
                        FormatBytes(self->facilities_.limits.RequestBytes())),
        milliseconds(1000)));
  };
  if (!facilities_.gate.Enter({this, [self] { self->BeginReading(); }, shed})) {
    return Refuse(Refusal::kMemoryPressure, "too many uploads are waiting", milliseconds(500));
  }
  return absl::OkStatus();
}

void ServiceCall::BeginReading() {
  if (facilities_.pool.IsFull()) Finish(QueueFull(Lane::kSmall));
  if (const auto responder = MoveTo(State::kReading, Lock(mutex_)); !responder) {
    facilities_.gate.Leave(this);
  } else {
    responder->ReadRequest();
  }
}

void ServiceCall::Submit(v1::SegmentStreamRequest request) {
  if (ended_) return;
  absl::Status status = Enqueue(std::move(request));
  if (!status.ok()) Finish(std::move(status));
  facilities_.gate.Leave(this);
}

absl::Status ServiceCall::Enqueue(v1::SegmentStreamRequest request) {
  const auto request_bytes = static_cast<int64_t>(request.request().ByteSizeLong());
  absl::StatusOr<Plan> plan = Contain(
      request_id(), [&] { return MakePlan(request, facilities_.limits, facilities_.formats); });

  const Lock lock(mutex_);
  if (state_ >= State::kQueued) return absl::OkStatus();
  record_.received = true;
  record_.request_bytes = request_bytes;
  if (!plan.ok()) return plan.status();
  record_.task = plan->objects > 0 ? "objects" : "regions";
  record_.method = plan->method_name;
  record_.width = plan->size.width;
  record_.height = plan->size.height;
  record_.objects = plan->objects;

  const Lane lane = plan->is_large ? Lane::kLarge : Lane::kSmall;
  const auto job = std::make_shared<Job>(Job{std::move(request), *std::move(plan)});
  auto run = [self = shared_from_this(), job](WorkerPool::Reservation reservation) {
    self->Run(*job, std::move(reservation));
  };
  if (!facilities_.pool.Enqueue(
          {this, lane, job->plan.request_bytes, job->plan.run_bytes, std::move(run)})) {
    return QueueFull(lane);
  }
  const auto responder = MoveTo(State::kQueued, lock);
  if (record_.info.wants_progress) {
    // Under the lock, so that the worker's first event cannot overtake it.
    v1::SegmentStreamResponse event;
    event.set_stage(v1::STAGE_QUEUED);
    responder->Progress(std::move(event));
    ++record_.messages_sent;
  }
  return absl::OkStatus();
}

void ServiceCall::Run(Job& job, WorkerPool::Reservation reservation) {
  CheckClock(Clock::now());
  const auto responder = MoveTo(State::kRunning, Lock(mutex_));
  if (!responder) return;
  // What malloc has kept may be in the wrong pieces for this job.
  TrimMemoryAbove(facilities_.shares.high_water - facilities_.pool.usage().reserved_bytes);
  auto result = Contain(request_id(), [&] { return Execute(job, *responder); });
  job.request = {};
  Finish(std::move(result), std::move(reservation));
}

absl::StatusOr<v1::SegmentResponse> ServiceCall::Execute(Job& job, Responder& responder) {
  Context context;
  context.should_stop = [this] { return ended_.load(std::memory_order_relaxed); };
  if (job.plan.borrows_workers) {
    context.run_parallel = std::bind_front(&WorkerPool::RunParallel, &facilities_.pool);
  }
  Listener listener;
  if (record_.info.wants_progress) {
    listener.send = std::bind_front(&ServiceCall::Announce, this);
    listener.is_behind = [&] { return responder.IsBehind(); };
  }
  return RunJob(job, context, listener);
}

void ServiceCall::Announce(v1::SegmentStreamResponse event) {
  Lock lock(mutex_);
  if (state_ != State::kRunning) return;
  ++record_.messages_sent;
  const auto responder = responder_;
  lock.unlock();
  responder->Progress(std::move(event));
}

void ServiceCall::Fail(absl::Status status) {
  const bool late = Clock::now() + kDeadlineSkew >= record_.info.deadline;
  Finish(absl::IsCancelled(status) && late ? DeadlinePassed() : std::move(status));
}

void ServiceCall::Finish(absl::StatusOr<v1::SegmentResponse> result,
                         WorkerPool::Reservation reservation) {
  const auto bytes = static_cast<int64_t>(result.ok() ? result->ByteSizeLong() : 0);
  if (bytes > kLargestReplyBytes) result = ReplyTooLarge(bytes);
  Lock lock(mutex_);
  const State before = state_;
  const auto responder = MoveTo(State::kReplying, lock);
  if (!responder) return;
  record_.status = result.status();
  if (result.ok()) {
    result->set_request_id(request_id());
    result->mutable_timings()->set_queue_ms(record_.queue_wait->count() * 1000);
    record_.response_bytes = bytes;
    Summarise(*result, record_);
    reservation.ShrinkTo(SendingBytes(bytes));
    reply_memory_ = std::move(reservation);
  }
  lock.unlock();
  if (before < State::kQueued) facilities_.gate.Leave(this);
  if (before == State::kQueued) facilities_.pool.Withdraw(this);
  responder->Finish(std::move(result));
}

void ServiceCall::Close(const absl::Status& delivery) {
  const auto self = shared_from_this();
  Fail(delivery.ok() ? absl::CancelledError("the call was closed before its reply") : delivery);
  {
    const Lock lock(mutex_);
    if (!MoveTo(State::kClosed, lock)) return;
    if (record_.status.ok()) record_.status = delivery;
    record_.elapsed = Clock::now() - opened_;
    reply_memory_.ShrinkTo(0);
  }
  responder_.reset();
  if (facilities_.observer != nullptr) facilities_.observer->OnClose(record_);
  on_closed_(this);
}

void ServiceCall::CheckClock(Clock::time_point now) {
  const Limits& limits = facilities_.limits;
  Lock lock(mutex_);
  const State state = state_;
  const Seconds spent = now - state_since_;
  if (state == State::kReplying && spent > limits.max_transfer_time) {
    if (record_.status.ok()) record_.status = TooSlow("reply", limits);
    state_since_ = now;
    const auto responder = responder_;
    lock.unlock();
    responder->HangUp();
    return;
  }
  lock.unlock();
  if (state >= State::kReplying) return;
  if (now >= record_.info.deadline) {
    Finish(DeadlinePassed());
  } else if (state == State::kReading) {
    if (spent > limits.max_transfer_time) Finish(TooSlow("request", limits));
  } else if (state == State::kRunning) {
    if (spent <= limits.max_run_time) return;
    Finish(
        Refuse(Refusal::kRunTime, absl::StrFormat("the job ran for more than %g s (--max-run-time)",
                                                  limits.max_run_time.count())));
  } else if (spent > limits.max_queue_wait) {
    Finish(Refuse(Refusal::kQueueWait,
                  absl::StrFormat("the server was too busy to start within %g s (--max-queue-wait)",
                                  limits.max_queue_wait.count()),
                  milliseconds(1000)));
  }
}

std::shared_ptr<Responder> ServiceCall::MoveTo(State state, const Lock& /*lock*/) {
  if (state_ >= state) return nullptr;
  const Clock::time_point now = Clock::now();
  if (state_ == State::kQueued) record_.queue_wait = now - state_since_;
  state_ = state;
  state_since_ = now;
  ended_ = state >= State::kReplying;
  return responder_;
}

absl::Status ServiceCall::QueueFull(Lane lane) const {
  // By half the expected wait, the queue has room again and the workers still have work.
  const auto delay =
      std::chrono::duration_cast<milliseconds>(facilities_.pool.ExpectedWait(lane) / 2);
  return Refuse(Refusal::kQueueFull, "the server is busy, and its queue is full",
                std::clamp(delay, milliseconds(50), milliseconds(5000)));
}

}  // namespace kerf
