#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <latch>
#include <random>
#include <semaphore>
#include <stdexcept>

#include "server/queue/upload_gate.h"
#include "server/queue/worker_pool.h"

namespace kerf {
namespace {

using testing::ElementsAre;
using enum UploadGate::Memory;
using Reservation = WorkerPool::Reservation;

WorkerPool::Job MakeJob(Lane lane, int64_t bytes, std::function<void()> body) {
  return {
      .lane = lane, .run_bytes = bytes, .run = [body = std::move(body)](Reservation) { body(); }};
}

// A job that holds its worker until it is released. Must outlive the pool.
struct Blocker {
  void Start(WorkerPool& pool, Lane lane, int64_t bytes = 0) {
    ASSERT_TRUE(pool.Enqueue(MakeJob(lane, bytes, [this] {
      started.count_down();
      released.wait();
    })));
    started.wait();
  }

  std::latch started{1};
  std::latch released{1};
};

void RaiseTo(std::atomic<int64_t>& peak, int64_t value) {
  for (int64_t seen = peak; seen < value && !peak.compare_exchange_weak(seen, value);) {
  }
}

TEST(WorkerPool, RandomJobsAllRunWithinTheThreadsAndTheMemory) {
  constexpr int kJobs = 300;
  std::atomic<int64_t> threads = 0, most_threads = 0, bytes = 0, most_bytes = 0, tasks = 0;
  std::latch finished(kJobs);
  WorkerPool pool({.workers = 4, .run_bytes = 100, .max_waiting = kJobs});
  const auto leaf = [&](int) {
    RaiseTo(most_threads, ++threads);
    std::this_thread::yield();
    ++tasks;
    --threads;
  };
  std::mt19937 random(1);
  for (int i = 0; i < kJobs; ++i) {
    const int64_t need = 1 + static_cast<int64_t>(random() % 100);
    ASSERT_TRUE(pool.Enqueue(MakeJob(need > 50 ? Lane::kLarge : Lane::kSmall, need, [&, need] {
      RaiseTo(most_bytes, bytes += need);
      pool.RunParallel(3, [&](int) { pool.RunParallel(4, leaf); });
      bytes -= need;
      finished.count_down();
    })));
  }
  finished.wait();
  EXPECT_EQ(tasks, kJobs * 12);
  EXPECT_LE(most_threads, 4);
  EXPECT_LE(most_bytes, 100);
}

TEST(WorkerPool, AJobBorrowsIdleWorkersAndGetsTheirException) {
  std::promise<void> outcome;
  std::latch all_at_once(3);
  WorkerPool pool({.workers = 3});
  pool.Enqueue(MakeJob(Lane::kLarge, 0, [&] {
    const auto owner = std::this_thread::get_id();
    EXPECT_THROW(pool.RunParallel(3,
                                  [&](int) {
                                    all_at_once.arrive_and_wait();
                                    if (std::this_thread::get_id() != owner)
                                      throw std::range_error("");
                                  }),
                 std::range_error);
    outcome.set_value();
  }));
  outcome.get_future().wait();
}

TEST(WorkerPool, EachLaneIsBoundedByCountAndByBytes) {
  Blocker blocker;
  WorkerPool pool({.workers = 1, .max_waiting = 2, .waiting_bytes = 10});
  blocker.Start(pool, Lane::kSmall);
  const auto enqueue = [&](Lane lane, int64_t bytes, const void* owner = nullptr) {
    return pool.Enqueue({owner, lane, bytes, 0, [](Reservation) {}});
  };
  EXPECT_TRUE(enqueue(Lane::kLarge, 6, &pool));
  EXPECT_FALSE(enqueue(Lane::kLarge, 6));
  EXPECT_TRUE(enqueue(Lane::kLarge, 4));
  EXPECT_FALSE(enqueue(Lane::kLarge, 0));
  EXPECT_FALSE(pool.IsFull());
  EXPECT_TRUE(enqueue(Lane::kSmall, 1) && enqueue(Lane::kSmall, 1));
  EXPECT_TRUE(pool.IsFull());
  pool.Withdraw(&pool);
  EXPECT_TRUE(enqueue(Lane::kLarge, 6));
  blocker.released.count_down();
}

TEST(WorkerPool, ABurstInOneLaneDoesNotStarveTheOther) {
  for (const auto& [crowded, other] :
       {std::pair(Lane::kLarge, Lane::kSmall), std::pair(Lane::kSmall, Lane::kLarge)}) {
    Blocker blocker;
    std::atomic<int> crowd_served = 0;
    std::promise<int> served_before;
    WorkerPool pool({.workers = 1, .max_waiting = 50});
    blocker.Start(pool, crowded);
    for (int i = 0; i < 50; ++i) pool.Enqueue(MakeJob(crowded, 0, [&] { ++crowd_served; }));
    pool.Enqueue(MakeJob(other, 0, [&] { served_before.set_value(crowd_served); }));
    blocker.released.count_down();
    EXPECT_EQ(served_before.get_future().get(), 0);
  }
}

TEST(WorkerPool, SmallJobsDoNotKeepALargeOneFromItsMemory) {
  Blocker blocker;
  std::string order;
  std::latch finished(2);
  WorkerPool pool({.workers = 2, .run_bytes = 10, .max_waiting = 9});
  blocker.Start(pool, Lane::kSmall, 1);
  for (const auto& [lane, bytes] : {std::pair(Lane::kLarge, 10), std::pair(Lane::kSmall, 1)}) {
    pool.Enqueue(MakeJob(lane, bytes, [&, lane = lane] {
      order += lane == Lane::kLarge ? "L" : "s";
      finished.count_down();
    }));
  }
  blocker.released.count_down();
  finished.wait();
  EXPECT_EQ(order, "Ls");
}

TEST(WorkerPool, AReservationOutlivesItsJobUntilItIsGivenBack) {
  std::promise<Reservation> kept;
  std::latch second_ran(1);
  WorkerPool pool({.workers = 1, .run_bytes = 10});
  pool.Enqueue(
      {.run_bytes = 10, .run = [&](Reservation held) { kept.set_value(std::move(held)); }});
  Reservation reservation = kept.get_future().get();
  pool.Enqueue(MakeJob(Lane::kSmall, 7, [&] { second_ran.count_down(); }));
  reservation.ShrinkTo(4);
  EXPECT_EQ(pool.usage().waiting_jobs, 1);
  reservation.ShrinkTo(3);
  second_ran.wait();
}

class Gate : public testing::Test {
 protected:
  bool Enter(int number) {
    return gate_.Enter({&owners_[number], [=, this] { started_.push_back(number); },
                        [=, this] { shed_.push_back(number); }});
  }

  UploadGate gate_{1, 3};
  char owners_[5] = {};
  std::vector<int> started_;
  std::vector<int> shed_;
};

TEST_F(Gate, UploadsTakeTurns) {
  EXPECT_TRUE(Enter(0) && Enter(1) && Enter(2));
  EXPECT_FALSE(Enter(3));
  EXPECT_THAT(started_, ElementsAre(0));
  gate_.Leave(&owners_[1]);
  gate_.Leave(&owners_[0]);
  EXPECT_THAT(started_, ElementsAre(0, 2));
  EXPECT_EQ(gate_.size(), 1);
}

TEST_F(Gate, ASlowUploadYieldsItsSlotOnlyWhileMemoryIsSpare) {
  EXPECT_TRUE(Enter(0) && Enter(1) && Enter(2));
  for (const auto memory : {kSpare, kRising, kShort}) gate_.Tick(memory);
  EXPECT_THAT(started_, ElementsAre(0));
  gate_.Tick(kSpare);
  EXPECT_THAT(started_, ElementsAre(0, 1));

  EXPECT_TRUE(Enter(3));
  EXPECT_THAT(shed_, ElementsAre(0));
  gate_.Tick(kExhausted);
  EXPECT_THAT(shed_, ElementsAre(0));
  gate_.Tick(kExhausted);
  EXPECT_THAT(shed_, ElementsAre(0, 1));
}

TEST_F(Gate, WhenMemoryIsShortASlowUploadMakesWayForThoseWaiting) {
  EXPECT_TRUE(Enter(0) && Enter(1));
  for (const auto memory : {kSpare, kSpare, kShort}) gate_.Tick(memory);
  EXPECT_THAT(shed_, ElementsAre());
  EXPECT_TRUE(Enter(2));
  gate_.Tick(kShort);
  EXPECT_THAT(shed_, ElementsAre(0));
}

}  // namespace
}  // namespace kerf
