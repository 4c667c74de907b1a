#include "core/context.h"

#include <algorithm>

namespace kerf {
namespace {

// About a millisecond of per-pixel work: worth a hand-over, and prompt to cancel.
constexpr int kStripPixels = 1 << 18;

}  // namespace

void Context::Checkpoint() const {
  if (should_stop && should_stop()) throw Interrupted();
}

void Context::ForEach(int count, const std::function<void(int)>& task) const {
  const auto checked = [&](int index) {
    Checkpoint();
    task(index);
  };
  if (run_parallel && count > 1) {
    run_parallel(count, checked);
  } else {
    for (int index = 0; index < count; ++index) checked(index);
  }
}

void Context::Both(const std::function<void()>& first, const std::function<void()>& second) const {
  ForEach(2, [&](int index) { (index == 0 ? first : second)(); });
}

void Context::ForEachStrip(cv::Size size, const std::function<void(cv::Range)>& task) const {
  const int rows = std::max(1, kStripPixels / std::max(1, size.width));
  ForEach((size.height + rows - 1) / rows, [&](int strip) {
    task(cv::Range(strip * rows, std::min(size.height, (strip + 1) * rows)));
  });
}

}  // namespace kerf
