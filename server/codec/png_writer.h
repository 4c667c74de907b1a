// Writes PNG with ISA-L's deflate, which is four to ten times as fast as zlib's fastest level and
// no larger. Strips are compressed on their own, so any number of threads gives the same bytes.
#pragma once

#include <opencv2/core/mat.hpp>
#include <string>

#include "core/context.h"

namespace kerf {

// `colour` is 8-bit grey, 16-bit grey or 8-bit RGB. `alpha` may be set with RGB.
std::string WritePng(const cv::Mat& colour, const cv::Mat1b& alpha, const Context& context);

}  // namespace kerf
