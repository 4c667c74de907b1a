// Brings stored colours to sRGB, so that they look as a colour-managed viewer shows them.
#pragma once

#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>

#include "core/context.h"

namespace kerf {

// Takes 8-bit grey, RGB (which it converts in place) or CMYK. A profile that is empty, damaged or
// for other channels is ignored. Colours outside sRGB are clipped.
cv::Mat3b ToSrgb(const cv::Mat& stored, std::string_view icc_profile, const Context& context);

// An ICC profile with sRGB's white and curve but these chromaticities.
std::string ProfileWithPrimaries(cv::Point2d red, cv::Point2d green, cv::Point2d blue);

}  // namespace kerf
