// A part of a picture divided into square cells, for work that a large picture needs done coarsely.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/picture.h"

namespace kerf {

struct Grid {
  cv::Rect area;
  int cell = 1;  // The last row and column may be cut short.

  cv::Size Size() const {
    return {(area.width + cell - 1) / cell, (area.height + cell - 1) / cell};
  }

  cv::Rect Pixels(cv::Rect cells) const {
    return cv::Rect(area.tl() + cells.tl() * cell, cells.size() * cell) & area;
  }

  // Runs `task` on strips of rows of cells.
  void ForEachStrip(const Context& context, const std::function<void(cv::Range)>& task) const {
    context.ForEachStrip({area.width * cell, Size().height}, task);
  }

  // The mean of each cell of an 8-bit image. May share the image's pixels.
  cv::Mat Average(const cv::Mat& image, const Context& context) const;

  // Reads values given at the cells' centres at a pixel of the picture.
  cv::Vec4f Interpolate(const cv::Mat4f& values, cv::Point pixel) const {
    const float x = std::max(0.0F, (pixel.x - area.x + 0.5F) / cell - 0.5F);
    const float y = std::max(0.0F, (pixel.y - area.y + 0.5F) / cell - 0.5F);
    const int left = static_cast<int>(x);
    const int top = static_cast<int>(y);
    const int right = std::min(left + 1, values.cols - 1);
    const int bottom = std::min(top + 1, values.rows - 1);
    const auto along = [&](const cv::Vec4f* row) {
      return row[left] + (x - left) * (row[right] - row[left]);
    };
    const cv::Vec4f upper = along(values[top]);
    return upper + (y - top) * (along(values[bottom]) - upper);
  }
};

// The smallest cell that covers `size` in no more than `most_cells`.
inline int CellSize(cv::Size size, int most_cells) {
  Grid grid{{{}, size}};
  while (grid.Size().area() > most_cells) ++grid.cell;
  return grid.cell;
}

}  // namespace kerf
