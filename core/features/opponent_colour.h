#pragma once

#include <opencv2/core/mat.hpp>

#include "core/features/planes.h"

namespace kerf {

// Brightness, red against green, and yellow against blue. The last two are taken relative to the
// brightness, so that a surface keeps much the same values in light and in shade.
Planes OpponentColour(const cv::Mat3b& rgb);

}  // namespace kerf
