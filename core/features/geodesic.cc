#include "core/features/geodesic.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/features/geodesic.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/cut/min_cut.h"
#include "core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerf::HWY_NAMESPACE {

void Relax(const float* from, const float* step, int count, float* to) {
  ForEachVector<float>(count, [&](auto d, int i) HWY_ATTR {
    const auto through = hn::Add(hn::LoadU(d, from + i), hn::LoadU(d, step + i));
    hn::StoreU(hn::Min(through, hn::LoadU(d, to + i)), d, to + i);
  });
}

}  // namespace kerf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerf {

HWY_EXPORT(Relax);

namespace {

// Carries distances between row y and the one below it, in one direction.
void RelaxRows(const Contrasts& steps, int y, bool downwards, cv::Mat1f& distance) {
  for (int direction = 1; direction < 4; ++direction) {
    const int dx = kNeighbourDx[direction];
    const int x = dx < 0 ? 1 : 0;
    float* upper = distance[y] + x;
    float* lower = distance[y + 1] + x + dx;
    HWY_DYNAMIC_DISPATCH(Relax)(downwards ? upper : lower, steps[direction][y] + x,
                                distance.cols - std::abs(dx), downwards ? lower : upper);
  }
}

// Both ways at once, which keeps two chains of additions in flight.
void RelaxAlongRow(const float* step, int width, float* row) {
  float rightwards = row[0];
  float leftwards = row[width - 1];
  for (int x = 1, back = width - 2; x < width; ++x, --back) {
    row[x] = rightwards = std::min(row[x], rightwards + step[x - 1]);
    row[back] = leftwards = std::min(row[back], leftwards + step[back]);
  }
}

}  // namespace

cv::Mat1f GeodesicDistance(const cv::Mat1f& start, const Contrasts& steps) {
  cv::Mat1f distance = start.clone();
  for (const bool downwards : {true, false, true, false}) {
    for (int i = 0; i < distance.rows; ++i) {
      const int y = downwards ? i : distance.rows - 1 - i;
      if (i > 0) RelaxRows(steps, downwards ? y - 1 : y, downwards, distance);
      RelaxAlongRow(steps[0][y], distance.cols, distance[y]);
    }
  }
  return distance;
}

cv::Mat1f DistanceTo(const cv::Mat1b& mask) {
  if (cv::countNonZero(mask) == 0) return {mask.size(), kFar};
  cv::Mat1f distance;
  cv::distanceTransform(mask == 0, distance, cv::DIST_L2, cv::DIST_MASK_3);
  return distance;
}

}  // namespace kerf
#endif
