// Moving pictures and masks between resolutions.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/features/planes.h"

namespace kerf {

// Rounds up: an odd last row or column stands for two.
inline cv::Size HalfOf(cv::Size size) { return {(size.width + 1) / 2, (size.height + 1) / 2}; }

// `size` scaled to about `pixels` pixels, if it has more; never under one a side.
cv::Size ShrunkTo(cv::Size size, double pixels);

// The mean of each 2x2 block.
cv::Mat3b Halve(const cv::Mat3b& rgb, const Context& context = {});

// Bilinear enlargement by exactly two, to a `size` whose HalfOf is the mask's.
cv::Mat1b Double(const cv::Mat1b& mask, cv::Size size, const Context& context = {});

// Bilinear. Shrinking by more than two aliases: Halve or blur first.
cv::Mat Resized(const cv::Mat& image, cv::Size size);

// R, G and B, each from 0 to 255.
Planes RgbPlanes(const cv::Mat3b& rgb);

}  // namespace kerf
