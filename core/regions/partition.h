// A picture divided into numbered parts: superpixels, connected pieces or regions.
#pragma once

#include <algorithm>
#include <numeric>
#include <opencv2/core/mat.hpp>
#include <vector>

namespace kerf {

// Numbers the groups that some items form, from 0 and in the order of their first items.
struct Grouping {
  std::vector<int> group_of;
  int count = 0;
};

// Union-find.
class DisjointSets {
 public:
  explicit DisjointSets(int count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  void Join(int a, int b) {
    if (parents_[a] == parents_[b]) return;
    a = Root(a);
    b = Root(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }

  Grouping Groups() const;

 private:
  int Root(int item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }

  std::vector<int> parents_;  // No item's parent comes after it.
};

struct Partition {
  cv::Mat1i ids;  // Continuous, and from 0 to count - 1.
  int count = 0;
};

// From a grouping of the pixels in row-major order.
Partition ToPartition(const Grouping& pixels, cv::Size size);

// Gives each pixel the value of its part.
template <typename Values>
cv::Mat_<typename Values::value_type> Paint(const Partition& partition, const Values& values) {
  cv::Mat_<typename Values::value_type> painted(partition.ids.size());
  const int* ids = partition.ids[0];
  std::transform(ids, ids + painted.total(), painted[0], [&](int id) { return values[id]; });
  return painted;
}

// Calls visit(p, q) with the row-major indices of every two pixels that share a side.
template <typename Visit>
void ForEachNeighbourPair(cv::Size size, Visit visit) {
  for (int y = 0, pixel = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x, ++pixel) {
      if (x > 0) visit(pixel - 1, pixel);
      if (y > 0) visit(pixel - size.width, pixel);
    }
  }
}

// The 4-connected pieces of equal value.
template <typename Value>
Partition FlatZones(const cv::Mat_<Value>& image) {
  // Joins runs rather than pixels, and each two only where they begin to touch.
  Partition runs = {cv::Mat1i(image.size())};
  for (int y = 0; y < image.rows; ++y) {
    const Value* row = image[y];
    int* ids = runs.ids[y];
    int count = runs.count;
    for (int x = 0; x < image.cols; ++x) {
      count += x == 0 || row[x] != row[x - 1] ? 1 : 0;
      ids[x] = count - 1;
    }
    runs.count = count;
  }
  DisjointSets sets(runs.count);
  for (int y = 1; y < image.rows; ++y) {
    const Value *row = image[y], *above = image[y - 1];
    for (int x = 0; x < image.cols; ++x) {
      if (row[x] != above[x] || (x > 0 && row[x] == row[x - 1] && row[x] == above[x - 1])) continue;
      sets.Join(runs.ids(y - 1, x), runs.ids(y, x));
    }
  }
  const Grouping zones = sets.Groups();
  return {Paint(runs, zones.group_of), zones.count};
}

}  // namespace kerf
