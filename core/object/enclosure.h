// What it says about an object that it lies within a box.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/object/scene.h"

namespace kerf {

struct Enclosure {
  cv::Mat1b marks;
  // In cells.
  cv::Rect2f box;
  // Whether somebody drew the box. Otherwise it is merely the picture's frame.
  bool is_drawn = false;
  // 1 in the middle of the box, about 0 in the middle of its sides.
  cv::Mat1f centrality;
  // 1 where the outside has no such colour, down to 0.
  cv::Mat1f foreign;
  // What a cell gains by being object: for being central, foreign, and walled off from the outside
  // by edges.
  cv::Mat1f prior;
  // Ranks cells as object before there is any model of it: the prior, and unlikeness to the
  // outside.
  cv::Mat1f promise;
};

Enclosure Enclose(const Scene& scene, const cv::Mat1b& marks, cv::Rect2f box, bool is_drawn);

}  // namespace kerf
