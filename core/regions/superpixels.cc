#include "core/regions/superpixels.h"

#include <numeric>
#include <vector>

#include "core/features/lab.h"
#include "core/regions/region_graph.h"

namespace kerf {
namespace {

// Below this, a picture's details are too near each other for a gradient to tell them apart.
constexpr size_t kMinWatershedPixels = 1024;
// Gradients under this are rounding errors.
constexpr float kLevel = 0.02F;

// Joins each pixel to its lowest neighbour, and level ground into one basin.
Partition Basins(const cv::Mat1f& gradient) {
  const int count = static_cast<int>(gradient.total());
  const float* heights = gradient[0];
  std::vector<int> lowest(count);
  std::iota(lowest.begin(), lowest.end(), 0);
  DisjointSets sets(count);
  ForEachNeighbourPair(gradient.size(), [&](int p, int q) {
    if (heights[p] < kLevel && heights[q] < kLevel) sets.Join(p, q);
    lowest[q] = heights[p] <= heights[lowest[q]] ? p : lowest[q];
    lowest[p] = heights[q] < heights[lowest[p]] ? q : lowest[p];
  });
  for (int pixel = 0; pixel < count; ++pixel) sets.Join(pixel, lowest[pixel]);
  return ToPartition(sets.Groups(), gradient.size());
}

}  // namespace

Partition WatershedSuperpixels(const Cues& cues, int count, const Context& context) {
  // Differences of colour below these count for little.
  constexpr float kEdgeNoise = 1;
  constexpr float kColourNoise = 3;
  const Partition basins =
      cues.colours.total() < kMinWatershedPixels ? FlatZones(cues.colours) : Basins(cues.gradient);
  const cv::Vec3f* smooth = cues.smooth_colours[0];
  const auto measure = [&](int p, int q) { return BorderMean{1, Distance(smooth[p], smooth[q])}; };
  // Ward's criterion, in effect, made to respect edges.
  const auto cost = [](const Patch& a, const Patch& b, const BorderMean& edge) {
    return (edge.mean() + kEdgeNoise) * (a.DistanceTo(b) + kColourNoise) * a.area * b.area /
           (a.area + b.area);
  };
  return MergeRegions(basins, MeasurePatches(basins, cues.colours), measure, cost,
                      {.min_regions = count}, context);
}

}  // namespace kerf
