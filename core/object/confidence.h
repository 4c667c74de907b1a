#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"

namespace kerf {

// Estimates a mask's IoU with the true object from how it sits in the picture, whichever method
// made it. `box` may be empty. `unknown_pixels` is how many the hints left open.
double EstimateConfidence(const cv::Mat3b& rgb, const cv::Mat1b& mask, cv::Rect box,
                          int unknown_pixels, const Context& context);

}  // namespace kerf
