// A fixed set of threads and the bounded queue that feeds them.
#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace kerf {

// Small and large jobs wait apart, and share the workers evenly while both are waiting.
enum class Lane { kSmall, kLarge };

// A job starts only when the memory that it asks for is free. Thread-safe.
class WorkerPool {
 public:
  using Seconds = std::chrono::duration<double>;

  // Memory set aside for one job, until this is destroyed. Must not outlive the pool.
  class Reservation {
   public:
    Reservation() = default;
    Reservation(Reservation&& other) noexcept { *this = std::move(other); }
    Reservation& operator=(Reservation&& other) noexcept;
    ~Reservation() { ShrinkTo(0); }

    void ShrinkTo(int64_t bytes);

   private:
    friend class WorkerPool;
    Reservation(WorkerPool* pool, int64_t bytes) : pool_(pool), bytes_(bytes) {}

    WorkerPool* pool_ = nullptr;
    int64_t bytes_ = 0;
  };

  struct Options {
    int workers = 1;
    // Shared by all reservations.
    int64_t run_bytes = 0;
    // The rest apply to each lane.
    int max_waiting = 1;
    int64_t waiting_bytes = 0;
    // A job that could expect to wait longer is turned away.
    Seconds max_wait = Seconds::max();
  };

  struct Job {
    // Names the job to Withdraw.
    const void* owner = nullptr;
    Lane lane = Lane::kSmall;
    int64_t waiting_bytes = 0;
    // At most Options::run_bytes.
    int64_t run_bytes = 0;
    // Must not throw.
    std::function<void(Reservation)> run;
  };

  struct Usage {
    int waiting_jobs = 0;
    int busy_workers = 0;
    int64_t reserved_bytes = 0;
    Seconds longest_run{0};
  };

  explicit WorkerPool(const Options& options);
  // Waits for the running jobs, and drops the waiting ones.
  ~WorkerPool();

  // False when the job's lane has no room.
  bool Enqueue(Job job);
  // Drops a job that has not started.
  void Withdraw(const void* owner);
  // Whether a job of either size would be turned away.
  bool IsFull() const;
  // How long a job that joined the lane now could expect to wait.
  Seconds ExpectedWait(Lane lane) const;
  Usage usage() const;

  // Context::run_parallel, for a running job: workers that have no job of their own join in.
  void RunParallel(int count, const std::function<void(int)>& task);

 private:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  struct LaneState {
    std::list<Job> waiting;
    int64_t waiting_bytes = 0;
    int running = 0;
    Seconds served{0};    // Worker time used while the other lane was waiting.
    Seconds mean_run{0};  // A moving average.
  };
  struct Batch;

  void Work();
  LaneState* NextLane();
  void RunJob(LaneState& lane, Lock& lock);
  void RunTask(Batch& batch, Lock& lock);
  bool HasRoom(const LaneState& lane, int64_t bytes) const;
  Seconds ExpectedWait(const LaneState& lane) const;

  const Options options_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::array<LaneState, 2> lanes_;
  std::list<Batch*> batches_;            // Those with tasks not yet started.
  std::list<Clock::time_point> starts_;  // Of the running jobs, oldest first.
  int64_t reserved_bytes_ = 0;
  int busy_workers_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace kerf
