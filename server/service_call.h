// The life of one call, from its headers to its record.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "server/codec/format.h"
#include "server/observer.h"
#include "server/queue/upload_gate.h"
#include "server/queue/worker_pool.h"
#include "server/service.h"
#include "server/tokens.h"

namespace kerf {

struct Job;

// What all of a service's calls share.
struct Facilities {
  Facilities(const ServiceOptions& options, FormatSet formats);

  const Limits limits;
  const MemoryShares shares;
  const FormatSet formats;
  const Tokens tokens;
  Observer* const observer;
  std::atomic<bool> draining = false;
  UploadGate gate;
  WorkerPool pool;
};

class ServiceCall final : public Call, public std::enable_shared_from_this<ServiceCall> {
 public:
  // `on_closed` is the last use that the transport's side makes of `facilities`.
  ServiceCall(Facilities& facilities, CallInfo info, std::shared_ptr<Responder> responder,
              std::function<void(const ServiceCall*)> on_closed);

  const std::string& request_id() const override { return record_.info.request_id; }
  void Start() override;
  void Submit(v1::SegmentStreamRequest request) override;
  void Fail(absl::Status status) override;
  void Close(const absl::Status& delivery) override;

  // Ends the call if it is past its deadline, or has been too long in one state.
  void CheckClock(Clock::time_point now);

 private:
  // A call only moves forward, and may skip to kReplying from any state.
  enum class State { kWaiting, kReading, kQueued, kRunning, kReplying, kClosed };
  using Lock = std::unique_lock<std::mutex>;

  absl::Status Admit();
  void BeginReading();
  absl::Status Enqueue(v1::SegmentStreamRequest request);
  void Run(Job& job, WorkerPool::Reservation reservation);
  absl::StatusOr<v1::SegmentResponse> Execute(Job& job, Responder& responder);
  void Announce(v1::SegmentStreamResponse event);
  void Finish(absl::StatusOr<v1::SegmentResponse> result, WorkerPool::Reservation reservation = {});

  // Returns the responder, or null if the call is already in that state or past it.
  std::shared_ptr<Responder> MoveTo(State state, const Lock& lock);
  absl::Status QueueFull(Lane lane) const;

  Facilities& facilities_;
  const std::function<void(const ServiceCall*)> on_closed_;
  const Clock::time_point opened_ = Clock::now();
  std::string authorization_;
  std::atomic<bool> ended_ = false;  // Stops the job.

  std::mutex mutex_;
  State state_ = State::kWaiting;
  Clock::time_point state_since_ = opened_;
  std::shared_ptr<Responder> responder_;
  WorkerPool::Reservation reply_memory_;
  CallRecord record_;  // Its `info` never changes.
};

}  // namespace kerf
