// Di Zenzo's colour gradient, and what Li and Dong derive from it.
#pragma once

#include <opencv2/core/mat.hpp>

namespace kerf {

// The greatest rate of change of colour at each pixel, and its direction in radians, modulo pi.
struct ColourGradient {
  cv::Mat1f magnitude;
  cv::Mat1f direction;
};

ColourGradient DiZenzoGradient(const cv::Mat3b& rgb);

// Hoyer's sparseness of the magnitudes' histogram, in 256 bins of one grey level: 0 when every bin
// is as full as the next, and 1 when one bin holds all.
double HistogramSparseness(const cv::Mat1f& magnitude);

// 255 on edges. The high threshold is this quantile of the magnitudes, and the low one 0.4 of it.
// So that flat artwork keeps its edges, the quantile is at most 0.9, and the threshold at most half
// of the greatest magnitude.
cv::Mat1b CannyEdges(const ColourGradient& gradient, double quantile);

}  // namespace kerf
