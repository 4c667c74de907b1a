// Which regions touch which, and the greedy merging of neighbours.
#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/context.h"
#include "core/cut/expansion.h"
#include "core/features/lab.h"
#include "core/regions/partition.h"

namespace kerf {

// Merging ends at whichever comes first. The limits do not affect the order of the merges, so the
// results for different limits nest.
struct MergeLimits {
  float max_cost = std::numeric_limits<float>::infinity();
  int min_regions = 1;
  // Optional: hears of each merge. A region goes by the number of one of its first parts.
  std::function<void(int kept, int absorbed)> on_merge = {};
};

// What merging asks of, and tells, the owner of the regions' and borders' statistics.
struct MergeRules {
  std::function<float(int region)> area;
  std::function<float(int region, int neighbour, int border)> cost;
  std::function<void(int kept, int absorbed)> join_regions;
  std::function<void(int kept, int absorbed)> join_borders;
};

class RegionGraph {
 public:
  explicit RegionGraph(int region_count) : links_(region_count) {}

  // The number of the border between two different regions. A new border gets the next number.
  int Connect(int a, int b);

  const std::vector<PottsGraph::Edge>& borders() const { return borders_; }

  // Joins the cheapest pair of neighbours, again and again.
  Grouping Merge(const MergeRules& rules, const MergeLimits& limits, const Context& context) &&;

 private:
  class Merger;
  struct Link {
    int neighbour;
    int border;
  };

  // The border's number, or -1.
  int Find(int a, int b) const;

  std::vector<absl::InlinedVector<Link, 8>> links_;
  std::vector<PottsGraph::Edge> borders_;
};

// Connects the parts that touch in a new `graph`, and returns a sum for each of its borders.
// measure(p, q) gives the Border between two neighbouring pixels, and these add up with +=.
template <typename Measure>
auto MeasureBorders(const Partition& partition, Measure measure, RegionGraph& graph) {
  std::vector<decltype(measure(0, 0))> borders;
  const int* ids = partition.ids[0];
  ForEachNeighbourPair(partition.ids.size(), [&](int p, int q) {
    if (ids[p] == ids[q]) return;
    const size_t border = graph.Connect(ids[p], ids[q]);
    if (border == borders.size()) borders.emplace_back();
    borders[border] += measure(p, q);
  });
  return borders;
}

// Merges the parts of `partition`. A Region has an `area`, and adds up with +=. `measure` is as
// above, and cost(a, b, border) gives the price of joining two Regions.
template <typename Region, typename Measure, typename Cost>
Partition MergeRegions(const Partition& partition, std::vector<Region> regions, Measure measure,
                       Cost cost, const MergeLimits& limits, const Context& context) {
  RegionGraph graph(partition.count);
  auto borders = MeasureBorders(partition, measure, graph);
  const MergeRules rules = {
      .area = [&](int region) { return regions[region].area; },
      .cost = [&](int a, int b,
                  int border) { return cost(regions[a], regions[b], borders[border]); },
      .join_regions = [&](int kept, int absorbed) { regions[kept] += regions[absorbed]; },
      .join_borders = [&](int kept, int absorbed) { borders[kept] += borders[absorbed]; }};
  const Grouping groups = std::move(graph).Merge(rules, limits, context);
  return {Paint(partition, groups.group_of), groups.count};
}

// The mean of some measure along a border.
struct BorderMean {
  float length = 0;
  float sum = 0;

  float mean() const { return sum / length; }
  void operator+=(const BorderMean& other) {
    length += other.length;
    sum += other.sum;
  }
};

// A region's area and mean colour.
struct Patch {
  float area = 0;
  cv::Vec3f sum;

  float DistanceTo(const Patch& other) const {
    return Distance(sum / area, other.sum / other.area);
  }
  void operator+=(const Patch& other) {
    area += other.area;
    sum += other.sum;
  }
};

// `colours` is continuous.
std::vector<Patch> MeasurePatches(const Partition& partition, const cv::Mat3f& colours);

// Joins each part with less than `min_share` of the picture to the neighbour nearest in mean
// colour.
Partition AbsorbSmallParts(const Partition& partition, const cv::Mat3f& colours, double min_share,
                           const Context& context);

}  // namespace kerf
