#pragma once

#include <array>
#include <opencv2/imgproc.hpp>

namespace kerf {

// Central differences along x and y, in floats, for each channel.
inline std::array<cv::Mat, 2> Gradient(const cv::Mat& image, double gain = 1,
                                       cv::BorderTypes border = cv::BORDER_REPLICATE) {
  std::array<cv::Mat, 2> gradient;
  cv::Sobel(image, gradient[0], CV_32F, 1, 0, 1, gain / 2, 0, border);
  cv::Sobel(image, gradient[1], CV_32F, 0, 1, 1, gain / 2, 0, border);
  return gradient;
}

}  // namespace kerf
