#include "core/object/outline.h"

#include <algorithm>

#include "core/cut/min_cut.h"

namespace kerf {

Outline::Outline(const cv::Mat1b& labels) {
  const int width = labels.cols;
  for (int d = 0; d < 4; ++d) {
    const int dx = kNeighbourDx[d];
    const int end = width - std::max(0, dx);
    for (int y = 0; y + kNeighbourDy[d] < labels.rows; ++y) {
      const uint8_t* row = labels[y];
      const uint8_t* others = labels[y + kNeighbourDy[d]];
      for (int x = std::max(0, -dx); x < end; ++x) {
        if (row[x] != others[x + dx]) cells_[d].push_back(y * width + x);
      }
    }
  }
}

double Outline::Sum(const Contrasts& pairs) const {
  double sum = 0;
  for (int d = 0; d < 4; ++d) {
    for (const int cell : cells_[d]) sum += pairs[d][0][cell];
  }
  return sum;
}

double Outline::Length() const {
  double length = 0;
  for (int d = 0; d < 4; ++d) length += cells_[d].size() / StepLength(d);
  return length;
}

}  // namespace kerf
