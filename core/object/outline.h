#pragma once

#include <array>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "core/features/contrast.h"

namespace kerf {

// The pairs of neighbouring cells whose labels differ.
class Outline {
 public:
  explicit Outline(const cv::Mat1b& labels);

  double Sum(const Contrasts& pairs) const;
  // Counts a diagonal pair as its prices do: less than a straight one.
  double Length() const;

 private:
  // For each direction, the first cell of each pair, as a row-major index.
  std::array<std::vector<int>, 4> cells_;
};

}  // namespace kerf
