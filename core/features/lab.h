// CIE Lab colour.
#pragma once

#include <cmath>
#include <opencv2/core/mat.hpp>

namespace kerf {

// From sRGB, with the D65 white. L runs from 0 to 100.
cv::Mat3f ToLab(const cv::Mat3b& rgb);

inline float Distance(const cv::Vec3f& a, const cv::Vec3f& b) {
  const cv::Vec3f difference = a - b;
  return std::sqrt(difference.dot(difference));
}

// Each pixel's sum of squares over its channels.
cv::Mat1f SquaredNorms(const cv::Mat3f& image);

}  // namespace kerf
