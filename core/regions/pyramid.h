// Ever smaller copies of a picture. Regions are found on the smallest, so that neither their cost
// nor their shapes depend on the picture's resolution.
#pragma once

#include <opencv2/core/mat.hpp>
#include <vector>

#include "core/context.h"
#include "core/picture.h"

namespace kerf {

struct PyramidLevel {
  cv::Mat3b rgb;
  // The extent of one pixel, in pixels of the level before: from 1 to 2.
  cv::Size2d step = {1, 1};
};

// From the full picture down.
using RgbPyramid = std::vector<PyramidLevel>;

// A pyramid of one level. A picture with alpha is laid over a colour unlike its own, so that what
// is transparent forms regions of its own, whatever colours it hides.
RgbPyramid StartPyramid(const Picture& picture, const Context& context);

// Adds levels until the last has at most `max_pixels`, and returns that one.
cv::Mat3b ShrinkTo(int max_pixels, RgbPyramid& pyramid, const Context& context);

}  // namespace kerf
