#include "core/regions/pyramid.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/features/resample.h"

namespace kerf {
namespace {

// The corner of the colour cube that the visible pixels crowd least.
cv::Scalar UnusedColour(const Picture& picture) {
  constexpr int kSamplesPerSide = 128;
  const auto corner = [](int bits) { return cv::Vec3d(bits & 1, bits >> 1 & 1, bits >> 2) * 255; };
  std::array<double, 8> crowding = {};
  for (int y = 0; y < picture.rgb.rows; y += 1 + picture.rgb.rows / kSamplesPerSide) {
    for (int x = 0; x < picture.rgb.cols; x += 1 + picture.rgb.cols / kSamplesPerSide) {
      for (int bits = 0; bits < 8; ++bits) {
        const cv::Vec3d gap = corner(bits) - static_cast<cv::Vec3d>(picture.rgb(y, x));
        crowding[bits] += picture.alpha(y, x) / (1 + gap.dot(gap));
      }
    }
  }
  return corner(static_cast<int>(std::ranges::min_element(crowding) - crowding.begin()));
}

cv::Mat3b Flatten(const Picture& picture, const Context& context) {
  const cv::Scalar backdrop = UnusedColour(picture);
  cv::Mat3b flat(picture.rgb.size());
  context.ForEachStrip(flat.size(), [&](cv::Range rows) {
    cv::Mat3b strip = flat.rowRange(rows);
    cv::Mat3b opacity;
    cv::cvtColor(picture.alpha.rowRange(rows), opacity, cv::COLOR_GRAY2RGB);
    cv::multiply(picture.rgb.rowRange(rows), opacity, strip, 1.0 / 255);
    // Each of the backdrop's channels is 0 or 255, so a mask does for a product.
    cv::add(strip, ~opacity & backdrop, strip);
  });
  return flat;
}

// By less than half.
PyramidLevel Trim(const cv::Mat3b& rgb, int max_pixels) {
  const double scale = std::sqrt(max_pixels / static_cast<double>(rgb.total()));
  const int shorter = std::max(1, cvRound(std::min(rgb.rows, rgb.cols) * scale));
  const int longer = std::min(std::max(rgb.rows, rgb.cols), max_pixels / shorter);
  cv::Mat3b small;
  cv::resize(rgb, small,
             rgb.cols > rgb.rows ? cv::Size(longer, shorter) : cv::Size(shorter, longer), 0, 0,
             cv::INTER_AREA);
  return {small, {1.0 * rgb.cols / small.cols, 1.0 * rgb.rows / small.rows}};
}

}  // namespace

RgbPyramid StartPyramid(const Picture& picture, const Context& context) {
  return {{picture.alpha.empty() ? picture.rgb : Flatten(picture, context)}};
}

cv::Mat3b ShrinkTo(int max_pixels, RgbPyramid& pyramid, const Context& context) {
  // Halving is several times faster than any other ratio, and worth a small overshoot.
  constexpr double kHalvingFrom = 3.6;
  while (pyramid.back().rgb.total() > static_cast<size_t>(max_pixels)) {
    const cv::Mat3b rgb = pyramid.back().rgb;
    const double excess = static_cast<double>(rgb.total()) / max_pixels;
    const bool line = std::min(rgb.rows, rgb.cols) == 1;
    context.Checkpoint();
    pyramid.push_back(line || excess >= kHalvingFrom ? PyramidLevel{Halve(rgb, context), {2, 2}}
                                                     : Trim(rgb, max_pixels));
  }
  return pyramid.back().rgb;
}

}  // namespace kerf
