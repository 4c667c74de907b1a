// GrabCut ends near where it starts, and no one start suits both tight and loose boxes. So several
// quick runs on a coarse grid start from different guesses, and vote by how convincing they look.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/object/scene.h"

namespace kerf {

// Both have the size of the marks.
struct Survey {
  // The share of the vote that calls each cell object.
  cv::Mat1f vote;
  // What the scouts assumed each cell gains by being object.
  cv::Mat1f prior;
};

// `box` is in cells, and is either drawn by somebody or merely the picture's frame.
Survey SendScouts(const Scene& scene, const cv::Mat1b& marks, cv::Rect2f box, bool is_drawn,
                  const Context& context);

}  // namespace kerf
