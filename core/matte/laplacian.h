// Smooths an estimate of opacity under the rule that, within any 3x3 window, opacity is a linear
// function of colour. After Levin, Lischinski and Weiss, "A Closed-Form Solution to Natural Image
// Matting", 2008.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"

namespace kerf {

// Minimises the matting Laplacian's energy plus weight x (alpha - estimate)^2 over the trimap's
// unknown pixels. Elsewhere the estimate stands.
cv::Mat1f SmoothAlpha(const cv::Mat3b& rgb, const cv::Mat1b& trimap, const cv::Mat1f& estimate,
                      const cv::Mat1f& weight, const Context& context);

}  // namespace kerf
