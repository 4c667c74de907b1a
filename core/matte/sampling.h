// A first, noisy opacity for each unknown pixel, from the pair of known colours that best explains
// it. After He, Rhemann, Rother, Tang and Sun, "A Global Sampling Method for Alpha Matting", 2011.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"

namespace kerf {

struct AlphaEstimate {
  cv::Mat1f alpha;       // 0 to 1.
  cv::Mat1f confidence;  // 0 to 1, at unknown pixels.
};

// The trimap must hold both kinds of mark.
AlphaEstimate SampleAlpha(const cv::Mat3b& rgb, const cv::Mat1b& trimap, const Context& context);

}  // namespace kerf
