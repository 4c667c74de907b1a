#include "core/cut/band.h"

#include <cstring>

namespace kerf {

Band::Band(const cv::Mat1b& open) {
  for (int y = 0; y < open.rows; ++y) {
    const uint8_t* row = open[y];
    for (int x = 0; x < open.cols; ++x) {
      for (uint64_t eight = 0; x + 8 < open.cols; x += 8) {
        std::memcpy(&eight, row + x, 8);
        if (eight != 0) break;
      }
      if (row[x] != 0) pixels_.emplace_back(x, y);
    }
  }
  graph_.neighbours.assign(pixels_.size(), {-1, -1, -1, -1, -1, -1, -1, -1});
  graph_.weights.resize(pixels_.size());
  graph_.gains.resize(pixels_.size());
  Link();
}

void Band::Link() {
  const int count = static_cast<int>(pixels_.size());
  const auto link = [&](int from, int to, int direction) {
    graph_.neighbours[from][direction] = to;
    graph_.neighbours[to][direction ^ 4] = from;
  };
  // The pixels are in order, so the first that could lie under each one only ever moves on.
  for (int i = 0, below = 0; i < count; ++i) {
    const auto [x, y] = pixels_[i];
    if (i + 1 < count && pixels_[i + 1] == cv::Point(x + 1, y)) link(i, i + 1, 0);
    while (below < count &&
           (pixels_[below].y <= y || (pixels_[below].y == y + 1 && pixels_[below].x < x - 1))) {
      ++below;
    }
    for (int j = below; j < count && pixels_[j].y == y + 1 && pixels_[j].x <= x + 1; ++j) {
      link(i, j, 2 + pixels_[j].x - x);
    }
  }
}

}  // namespace kerf
