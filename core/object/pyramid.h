// The part of a picture that the hints leave open, from full resolution down to the working grid.
#pragma once

#include <opencv2/core/mat.hpp>
#include <vector>

#include "core/context.h"

namespace kerf {

struct Level {
  cv::Mat3b rgb;
  cv::Mat1b marks;
};

struct Pyramid {
  cv::Size picture;
  // Of the picture.
  cv::Rect crop;
  // The crop itself, then each level half of the one before, while still no coarser than the grid.
  std::vector<Level> levels;
  // Where the main loop works. Its pixels are called cells.
  Level grid;

  // The picture's pixels along one side of a cell.
  double CellSide() const;
  // A rectangle of the picture, in cells.
  cv::Rect2f OnGrid(cv::Rect area) const;
  // And the other way.
  cv::Rect InPicture(cv::Rect cells) const;
  // A mask of the picture's size, sampled on the grid.
  cv::Mat1b OnGrid(const cv::Mat1b& mask) const;
  // The cells that hold any pixel of such a mask.
  cv::Mat1b Touched(const cv::Mat1b& mask, const Context& context) const;
};

// Shares the pixels of `rgb` and `marks`. The grid has about `cells` cells, or the crop's pixels.
Pyramid BuildPyramid(const cv::Mat3b& rgb, const cv::Mat1b& marks, cv::Rect crop, double cells,
                     const Context& context);

}  // namespace kerf
