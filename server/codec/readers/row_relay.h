// Shares a picture's rows between two decoders of a format that can only be read from its start,
// but passed over faster than it is decoded. The leader decodes from the top. The runner skips
// ahead until as many rows lie below it as lie between the two, and takes those below. They finish
// together whatever skipping costs and whenever the runner starts, and neither waits for the other.
#pragma once

#include <algorithm>
#include <mutex>
#include <opencv2/core/types.hpp>

namespace kerf {

// Thread-safe.
class RowRelay {
 public:
  explicit RowRelay(int height) : end_(height) {}

  // The leader's next rows, at most `count`. Empty once it has had them all.
  cv::Range Lead(int count) {
    const std::lock_guard lock(mutex_);
    const int first = led_;
    led_ = std::min(end_, led_ + count);
    return {first, led_};
  }

  // Halfway down the rows that neither has taken.
  int Middle() const {
    const std::lock_guard lock(mutex_);
    return (led_ + end_) / 2;
  }

  // Gives the runner every row from `first` on, unless the leader is already past it.
  bool TakeFrom(int first) {
    const std::lock_guard lock(mutex_);
    if (first < led_) return false;
    end_ = first;
    return true;
  }

 private:
  mutable std::mutex mutex_;
  int led_ = 0;
  int end_;
};

}  // namespace kerf
