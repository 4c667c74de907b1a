#include "core/regions/partition.h"

#include <algorithm>

namespace kerf {

Grouping DisjointSets::Groups() const {
  Grouping groups{.group_of = std::vector<int>(parents_.size())};
  for (int item = 0; item < std::ssize(parents_); ++item) {
    const int parent = parents_[item];
    groups.group_of[item] = parent == item ? groups.count++ : groups.group_of[parent];
  }
  return groups;
}

Partition ToPartition(const Grouping& pixels, cv::Size size) {
  return {cv::Mat1i(pixels.group_of, /*copyData=*/true).reshape(1, size.height), pixels.count};
}

}  // namespace kerf
