// Distances that grow where a path crosses an edge.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/features/contrast.h"

namespace kerf {

// Stands for "no path yet".
inline constexpr float kFar = 1e6F;

// The least, over all pixels, of `start` there plus the cost of a path from there. `steps` holds
// the cost of each move, laid out like contrasts. A path that winds more than twice may be missed.
cv::Mat1f GeodesicDistance(const cv::Mat1f& start, const Contrasts& steps);

// The plain distance to the mask's nearest non-zero pixel, at most kFar.
cv::Mat1f DistanceTo(const cv::Mat1b& mask);

}  // namespace kerf
