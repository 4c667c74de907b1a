// Carries regions from a pyramid's smallest level up to the full picture.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/regions/pyramid.h"

namespace kerf {

// Moves the borders in `labels` by a few pixels at most, onto the edges of `rgb`. A 4-connected
// region stays so, and none vanishes.
cv::Mat1w SettleBorders(const cv::Mat1w& labels, const cv::Mat3b& rgb, const Context& context);

// Enlarges the labels of the last level to the first, settling their borders at each on the way.
cv::Mat1w EnlargeLabels(cv::Mat1w labels, const RgbPyramid& pyramid, const Context& context);

// Renumbers labels 0 to count - 1 in the order in which a row-by-row scan meets them.
void NumberInScanOrder(cv::Mat1w& labels, int count, const Context& context);

}  // namespace kerf
