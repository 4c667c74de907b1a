#include "core/features/lab.h"

#include <cmath>
#include <opencv2/core.hpp>

namespace kerf {
namespace {

cv::Mat1f LinearLightTable() {
  cv::Mat1f table(1, 256);
  for (int code = 0; code < 256; ++code) {
    const double value = code / 255.0;
    table(code) = value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
  }
  return table;
}

}  // namespace

// Not cv::cvtColor, whose first call spends far longer on its tables than a whole request takes.
cv::Mat3f ToLab(const cv::Mat3b& rgb) {
  static const cv::Mat1f kLinearLight = LinearLightTable();
  // Each row is divided by the white point's coordinate.
  const cv::Matx33f to_xyz(0.433953F, 0.376219F, 0.189828F, 0.212671F, 0.715160F, 0.072169F,
                           0.017758F, 0.109477F, 0.872765F);
  const cv::Matx34f to_lab(0, 116, 0, -16, 500, -500, 0, 0, 0, 200, -200, 0);
  constexpr double kKnee = 216.0 / 24389;
  constexpr double kSlopeBelowKnee = 841.0 / 108;

  cv::Mat light;
  cv::Mat xyz;
  cv::LUT(rgb, kLinearLight, light);
  cv::transform(light, xyz, to_xyz);
  // A cube root above the knee, and its tangent below.
  const cv::Mat values = xyz.reshape(1);
  cv::Mat curve = light.reshape(1);
  cv::max(values, kKnee, curve);
  cv::subtract(values, curve, values);
  cv::pow(curve, 1.0 / 3, curve);
  cv::scaleAdd(values, kSlopeBelowKnee, curve, curve);
  cv::transform(light, xyz, to_lab);
  return xyz;
}

cv::Mat1f SquaredNorms(const cv::Mat3f& image) {
  cv::Mat channels[3];
  cv::split(image.mul(image), channels);
  return channels[0] + channels[1] + channels[2];
}

}  // namespace kerf
