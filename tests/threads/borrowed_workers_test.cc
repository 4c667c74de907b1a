// Core on the worker pool, as the service runs a large job. Links no gRPC, for ThreadSanitizer.
#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <opencv2/imgproc.hpp>
#include <thread>

#include "core/matte/matte.h"
#include "core/object/segment_object.h"
#include "core/regions/segment_regions.h"
#include "core/shapes/statistics.h"
#include "server/queue/worker_pool.h"

namespace kerf {
namespace {

const cv::Size kSize(1700, 1300);
const cv::Point kCentre(850, 650);
constexpr int kRadius = 520;

cv::Mat1b Disc(int radius, cv::Point centre = kCentre) {
  cv::Mat1b disc = cv::Mat1b::zeros(kSize);
  cv::circle(disc, centre, radius, kObject, cv::FILLED);
  return disc;
}

// A soft, grainy red disc on blue, with a transparent corner.
Picture LargePicture() {
  Picture picture{cv::Mat3b(kSize, {40, 70, 160}), cv::Mat1b(kSize, 255)};
  picture.rgb.setTo(cv::Vec3b(200, 40, 40), Disc(kRadius));
  cv::blur(picture.rgb, picture.rgb, {5, 5});
  cv::Mat3b grain(kSize);
  cv::RNG(1).fill(grain, cv::RNG::UNIFORM, 0, 24);
  picture.rgb += grain;
  picture.alpha(cv::Rect(0, 0, 100, 100)) = 0;
  return picture;
}

class BorrowedWorkers : public testing::Test {
 protected:
  using Work = std::function<cv::Mat(const Context&)>;

  BorrowedWorkers() { cv::setNumThreads(0); }

  cv::Mat RunOnPool(const Work& work, Context context = {}) {
    context.run_parallel = std::bind_front(&BorrowedWorkers::RunOverlapping, this);
    const auto task = std::make_shared<std::packaged_task<cv::Mat(const Context&)>>(work);
    std::future<cv::Mat> result = task->get_future();
    EXPECT_TRUE(pool_.Enqueue({.run = [=](WorkerPool::Reservation) { (*task)(context); }}));
    return result.get();
  }

  void ExpectSameOnPool(const Work& work) {
    borrowed_tasks_ = 0;
    EXPECT_EQ(cv::norm(RunOnPool(work), work({}), cv::NORM_INF), 0);
    EXPECT_GT(borrowed_tasks_, 0);
  }

  void ExpectSameObject(const Hints& hints, ObjectMethod method = ObjectMethod::kAuto) {
    const ObjectOptions options = {.method = method, .max_iterations = 2, .want_confidence = true};
    ExpectSameOnPool([&](const Context& context) {
      return SegmentObject(picture_, hints, options, context).value().mask;
    });
  }

  const Picture picture_ = LargePicture();
  std::atomic<int> borrowed_tasks_ = 0;

 private:
  // The pool's lock orders tasks that happen to run in turn, which hides their races from the
  // sanitizer. So each waits for the next to start, on a relaxed counter that orders nothing.
  void RunOverlapping(int count, const std::function<void(int)>& task) {
    thread_local bool within_task = false;
    if (within_task) return pool_.RunParallel(count, task);
    const std::thread::id owner = std::this_thread::get_id();
    std::atomic<int> started = 0;
    std::atomic<bool> failed = false;
    pool_.RunParallel(count, [&](int index) {
      constexpr auto kRelaxed = std::memory_order_relaxed;
      started.fetch_add(1, kRelaxed);
      if (std::this_thread::get_id() != owner) borrowed_tasks_.fetch_add(1, kRelaxed);
      while (started.load(kRelaxed) < std::min(count, index + 2) && !failed.load(kRelaxed)) {
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
      within_task = true;
      try {
        task(index);
      } catch (const Interrupted&) {
        within_task = false;
        failed.store(true, kRelaxed);  // The pool will start no more.
        throw;
      }
      within_task = false;
    });
  }

  WorkerPool pool_{{.workers = 3}};
};

TEST_F(BorrowedWorkers, EveryObjectMethodGivesTheSameMask) {
  Hints hints;
  hints.box = cv::Rect2d(280, 80, 1140, 1140);
  for (const auto method : {ObjectMethod::kAuto, ObjectMethod::kNcst, ObjectMethod::kGrabCut}) {
    ExpectSameObject(hints, method);
  }
}

TEST_F(BorrowedWorkers, EveryKindOfHintGivesTheSameMask) {
  Hints hints;
  ExpectSameObject(hints);
  hints.strokes = {{true, {{600, 650}, {1300, 650}}, 9}, {false, {{100, 1200}, {1600, 1250}}, 9}};
  ExpectSameObject(hints);
  hints.earlier_mask = Disc(300, {640, 650});
  ExpectSameObject(hints);
}

TEST_F(BorrowedWorkers, TheMatteIsTheSame) {
  Hints hints;
  const auto solve = [&](const Context& context) {
    return SolveMatte(picture_, Disc(kRadius), hints, context);
  };
  ExpectSameOnPool(solve);
  hints.trimap = (Disc(kRadius + 20) & kUnknown) | Disc(kRadius - 20);
  ExpectSameOnPool(solve);
}

TEST_F(BorrowedWorkers, EveryRegionMethodGivesTheSameRegions) {
  for (const auto method :
       {RegionMethod::kAuto, RegionMethod::kMultiComponent, RegionMethod::kMapMl}) {
    ExpectSameOnPool([&](const Context& context) {
      const RegionResult regions =
          SegmentRegions(picture_, {.method = method, .max_iterations = 1}, context).value();
      const auto measured = MeasureRegions(picture_, regions.labels, regions.region_count, context);
      EXPECT_EQ(measured[0].area, cv::countNonZero(regions.labels == 0));
      return regions.labels;
    });
  }
}

TEST_F(BorrowedWorkers, AStopSeenByAHelperUnwindsTheJob) {
  Context context;
  context.should_stop = [&] { return borrowed_tasks_.load(std::memory_order_relaxed) >= 3; };
  const auto cut = [&](const Context& on) { return SegmentObject(picture_, {}, {}, on)->mask; };
  EXPECT_THROW(RunOnPool(cut, context), Interrupted);
}

}  // namespace
}  // namespace kerf
