// A min-cut over some of an image's pixels, with the labels of all the others held.
#pragma once

#include <opencv2/core/mat.hpp>
#include <vector>

#include "core/context.h"
#include "core/cut/min_cut.h"

namespace kerf {

class Band {
 public:
  // Takes the non-zero pixels, in time that is mostly theirs and not the image's.
  explicit Band(const cv::Mat1b& open);

  // Row by row.
  const std::vector<cv::Point>& pixels() const { return pixels_; }

  // Writes 255 or 0 into `labels` at the band's pixels. `gains` has one entry for each of them, and
  // weight(from, to, direction) is the symmetric price of a border between two neighbours.
  template <class Weight>
  void Cut(const cv::Mat1f& gains, const Weight& weight, cv::Mat1b& labels,
           const Context& context) {
    const cv::Rect frame(cv::Point(), labels.size());
    for (size_t i = 0; i < pixels_.size(); ++i) {
      auto gain = static_cast<int32_t>(gains[0][i]);
      for (int d = 0; d < 8; ++d) {
        const cv::Point other = pixels_[i] + cv::Point(kNeighbourDx[d], kNeighbourDy[d]);
        if (graph_.neighbours[i][d] >= 0) {
          if (d < 4) graph_.weights[i][d] = static_cast<int32_t>(weight(pixels_[i], other, d));
        } else if (frame.contains(other)) {
          const auto price = static_cast<int32_t>(weight(pixels_[i], other, d));
          gain += labels(other) != 0 ? price : -price;
        }
      }
      graph_.gains[i] = gain;
    }
    const std::vector<uint8_t> sides = graph_.Solve(context);
    for (size_t i = 0; i < pixels_.size(); ++i) labels(pixels_[i]) = sides[i];
  }

 private:
  void Link();

  std::vector<cv::Point> pixels_;
  BandMinCut graph_;
};

}  // namespace kerf
