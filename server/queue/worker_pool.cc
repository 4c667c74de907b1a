#include "server/queue/worker_pool.h"

#include <algorithm>
#include <exception>
#include <utility>

namespace kerf {
namespace {

// Of the latest job in a lane's mean run time.
constexpr double kLatestWeight = 0.2;

}  // namespace

// The tasks of one RunParallel call.
struct WorkerPool::Batch {
  const std::function<void(int)>* task = nullptr;
  int count = 0;
  int started = 0;
  int running = 0;
  std::exception_ptr error;
  std::condition_variable finished;
};

WorkerPool::Reservation& WorkerPool::Reservation::operator=(Reservation&& other) noexcept {
  std::swap(pool_, other.pool_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

void WorkerPool::Reservation::ShrinkTo(int64_t bytes) {
  if (bytes >= bytes_) return;
  const Lock lock(pool_->mutex_);
  pool_->reserved_bytes_ -= bytes_ - bytes;
  bytes_ = bytes;
  if (pool_->NextLane() != nullptr) pool_->wake_.notify_all();
}

WorkerPool::WorkerPool(const Options& options) : options_(options) {
  for (int i = 0; i < options.workers; ++i) threads_.emplace_back([this] { Work(); });
}

WorkerPool::~WorkerPool() {
  const Lock lock(mutex_);
  stopping_ = true;
  wake_.notify_all();
}

bool WorkerPool::Enqueue(Job job) {
  Lock lock(mutex_);
  LaneState& lane = lanes_[static_cast<int>(job.lane)];
  if (!HasRoom(lane, job.waiting_bytes)) return false;
  lane.waiting_bytes += job.waiting_bytes;
  lane.waiting.push_back(std::move(job));
  lock.unlock();
  wake_.notify_one();
  return true;
}

void WorkerPool::Withdraw(const void* owner) {
  std::list<Job> withdrawn;  // Outlives the lock, since a job may own anything.
  const Lock lock(mutex_);
  for (LaneState& lane : lanes_) {
    const auto job = std::ranges::find(lane.waiting, owner, &Job::owner);
    if (job == lane.waiting.end()) continue;
    lane.waiting_bytes -= job->waiting_bytes;
    withdrawn.splice(withdrawn.end(), lane.waiting, job);
    if (NextLane() != nullptr) wake_.notify_all();
  }
}

bool WorkerPool::IsFull() const {
  const Lock lock(mutex_);
  return !HasRoom(lanes_[0], 0) && !HasRoom(lanes_[1], 0);
}

WorkerPool::Seconds WorkerPool::ExpectedWait(Lane lane) const {
  const Lock lock(mutex_);
  return ExpectedWait(lanes_[static_cast<int>(lane)]);
}

WorkerPool::Usage WorkerPool::usage() const {
  const Lock lock(mutex_);
  return {.waiting_jobs = static_cast<int>(lanes_[0].waiting.size() + lanes_[1].waiting.size()),
          .busy_workers = busy_workers_,
          .reserved_bytes = reserved_bytes_,
          .longest_run = starts_.empty() ? Seconds(0) : Seconds(Clock::now() - starts_.front())};
}

void WorkerPool::RunParallel(int count, const std::function<void(int)>& task) {
  if (count <= 0) return;
  Batch batch;
  batch.task = &task;
  batch.count = count;
  Lock lock(mutex_);
  batches_.push_back(&batch);
  const int helpers = std::min(count - 1, options_.workers - busy_workers_);
  for (int i = 0; i < helpers; ++i) wake_.notify_one();
  while (batch.started < batch.count) RunTask(batch, lock);
  batch.finished.wait(lock, [&] { return batch.running == 0; });
  if (batch.error) std::rethrow_exception(batch.error);
}

void WorkerPool::Work() {
  Lock lock(mutex_);
  while (!stopping_) {
    LaneState* lane = NextLane();
    if (lane == nullptr && batches_.empty()) {
      wake_.wait(lock);
      continue;
    }
    ++busy_workers_;
    if (lane != nullptr) {
      RunJob(*lane, lock);
    } else {
      RunTask(*batches_.front(), lock);
    }
    --busy_workers_;
  }
}

// The lane whose turn it is, if its first job fits. The other may not go ahead meanwhile, or a
// stream of small jobs would keep a large one from ever finding its memory free.
WorkerPool::LaneState* WorkerPool::NextLane() {
  LaneState& lane = *std::ranges::min_element(lanes_, {}, [](const LaneState& candidate) {
    return std::tuple(candidate.waiting.empty(), candidate.running, candidate.served);
  });
  if (lane.waiting.empty()) return nullptr;
  return reserved_bytes_ + lane.waiting.front().run_bytes <= options_.run_bytes ? &lane : nullptr;
}

void WorkerPool::RunJob(LaneState& lane, Lock& lock) {
  Job job = std::move(lane.waiting.front());
  lane.waiting.pop_front();
  lane.waiting_bytes -= job.waiting_bytes;
  reserved_bytes_ += job.run_bytes;
  ++lane.running;
  const auto start = starts_.insert(starts_.end(), Clock::now());
  if (NextLane() != nullptr) wake_.notify_one();

  lock.unlock();
  std::exchange(job.run, nullptr)(Reservation(this, job.run_bytes));
  lock.lock();

  const Seconds elapsed = Clock::now() - *start;
  starts_.erase(start);
  --lane.running;
  lane.mean_run += kLatestWeight * (elapsed - lane.mean_run);
  LaneState& other = lanes_[&lane == lanes_.data() ? 1 : 0];
  if (other.waiting.empty()) {
    lane.served = other.served = Seconds(0);
  } else {
    lane.served += elapsed;
  }
  if (busy_workers_ < options_.workers && NextLane() != nullptr) wake_.notify_one();
}

void WorkerPool::RunTask(Batch& batch, Lock& lock) {
  const int index = batch.started++;
  if (batch.started == batch.count) batches_.remove(&batch);
  if (batch.error) return;
  ++batch.running;
  lock.unlock();
  std::exception_ptr error;
  try {
    (*batch.task)(index);
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  if (!batch.error) batch.error = std::move(error);
  if (--batch.running == 0) batch.finished.notify_one();
}

bool WorkerPool::HasRoom(const LaneState& lane, int64_t bytes) const {
  if (lane.waiting.empty()) return true;
  // Jobs that an idle worker is about to take do not count as waiting.
  const int idle = options_.workers - busy_workers_;
  return std::ssize(lane.waiting) < options_.max_waiting + idle &&
         lane.waiting_bytes + bytes <= options_.waiting_bytes &&
         ExpectedWait(lane) <= options_.max_wait;
}

WorkerPool::Seconds WorkerPool::ExpectedWait(const LaneState& lane) const {
  return lane.mean_run * static_cast<double>(lane.waiting.size() + 1) / options_.workers;
}

}  // namespace kerf
