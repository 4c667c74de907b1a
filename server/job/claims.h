// Settles which of several objects keeps each pixel, in memory that does not grow with their count.
#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "core/context.h"
#include "core/object/hints.h"

namespace kerf {

// A pixel goes to an object whose hints mark it, else to the smallest (a cup on a table, a tie on
// a shirt), else to the first.
class Claims {
 public:
  static constexpr int kMostObjects = 32'000;

  Claims(cv::Size size, int objects) : owners_(size, 0), areas_(objects + 1) {}

  void Add(int object, const cv::Mat1b& mask, const Hints& hints, const Context& context);
  cv::Mat1b MaskOf(int object, const Context& context) const;

 private:
  // 0, or twice the object's number counted from 1, plus 1 if its hints mark the pixel.
  cv::Mat1w owners_;
  std::vector<int64_t> areas_;  // By that number.
};

}  // namespace kerf
