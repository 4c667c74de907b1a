#include "core/regions/k_means.h"

#include <algorithm>
#include <limits>
#include <opencv2/core.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/regions/k_means.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerf::HWY_NAMESPACE {

void FindNearestKernel(const cv::Mat1f& points, const cv::Mat1f& centres, NearestCentres& nearest) {
  ForEachVector<float>(points.cols, [&](auto d, int first) HWY_ATTR {
    auto least = hn::Set(d, std::numeric_limits<float>::max());
    auto index = hn::Zero(d);
    for (int centre = 0; centre < centres.rows; ++centre) {
      auto sum = hn::Zero(d);
      for (int axis = 0; axis < points.rows; ++axis) {
        const auto gap =
            hn::Sub(hn::LoadU(d, points[axis] + first), hn::Set(d, centres(centre, axis)));
        sum = hn::MulAdd(gap, gap, sum);
      }
      index = hn::IfThenElse(hn::Lt(sum, least), hn::Set(d, static_cast<float>(centre)), index);
      least = hn::Min(sum, least);
    }
    const hn::RebindToSigned<decltype(d)> integers;
    hn::StoreU(hn::ConvertTo(integers, index), integers, &nearest.indices[first]);
    hn::StoreU(least, d, &nearest.squared_distances[first]);
  });
}

}  // namespace kerf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerf {
namespace {

HWY_EXPORT(FindNearestKernel);

// Points nearer than this to a centre, in squared distance, differ from it by rounding alone.
constexpr float kSamePoint = 1e-3F;

// Draws each centre with a probability in proportion to its squared distance from the others.
cv::Mat1f SeedCentres(const cv::Mat1f& points, int count) {
  cv::RNG random(1);
  cv::Mat1f centres;
  std::vector<float> distances(points.cols, std::numeric_limits<float>::max());
  std::vector<double> totals(points.cols);
  for (int chosen = points.cols / 2; centres.rows < count;) {
    const cv::Mat1f centre = points.col(chosen).t();
    centres.push_back(centre);
    const NearestCentres latest = FindNearest(points, centre);
    double total = 0;
    for (int point = 0; point < points.cols; ++point) {
      distances[point] = std::min(distances[point], latest.squared_distances[point]);
      totals[point] = total += distances[point] < kSamePoint ? 0 : distances[point];
    }
    if (total == 0) break;
    chosen = std::ranges::lower_bound(totals, random.uniform(0.0, total)) - totals.begin();
  }
  return centres;
}

// A centre with no point stays where it is.
void MoveToMeans(const cv::Mat1f& points, const std::vector<int>& owners, cv::Mat1f& centres) {
  cv::Mat1f sums(centres.size(), 0.0F);
  std::vector<int> counts(centres.rows);
  for (int point = 0; point < points.cols; ++point) {
    ++counts[owners[point]];
    for (int axis = 0; axis < points.rows; ++axis) sums(owners[point], axis) += points(axis, point);
  }
  for (int centre = 0; centre < centres.rows; ++centre) {
    for (int axis = 0; axis < points.rows && counts[centre] > 0; ++axis) {
      centres(centre, axis) = sums(centre, axis) / counts[centre];
    }
  }
}

}  // namespace

NearestCentres FindNearest(const cv::Mat1f& points, const cv::Mat1f& centres) {
  NearestCentres nearest = {std::vector<int>(points.cols), std::vector<float>(points.cols)};
  HWY_DYNAMIC_DISPATCH(FindNearestKernel)(points, centres, nearest);
  return nearest;
}

cv::Mat1f KMeans(const cv::Mat1f& points, int count, int max_rounds) {
  cv::Mat1f centres = SeedCentres(points, count);
  std::vector<int> owners;
  for (int round = 0; round < max_rounds; ++round) {
    std::vector<int> nearest = FindNearest(points, centres).indices;
    if (nearest == owners) break;
    owners = std::move(nearest);
    MoveToMeans(points, owners, centres);
  }
  return centres;
}

}  // namespace kerf
#endif
