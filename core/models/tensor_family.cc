#include "core/models/tensor_family.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <opencv2/core.hpp>

namespace kerf {
namespace {

// Outer products have rank one. These, for colours of 0 to 255, make them invertible in float.
constexpr double kIdentity = 1;
constexpr double kIdentityPerTrace = 0.001;
// Flat artwork has no variance, and d^2 in float is no more exact than this.
constexpr double kSmallestVariance = 1e-3;
// d^2 is a sum over a tensor's three dimensions, and its likelihood has as many degrees of freedom.
constexpr double kDegrees = 3;

cv::Matx22d Symmetric(const double* entries) {
  return {entries[0], entries[1], entries[1], entries[2]};
}

// The tensor with the least summed d^2 to the members: the geometric mean of their arithmetic and
// harmonic means, which has a closed form for 2x2 matrices.
cv::Matx22d MeanTensor(const Terms& component) {
  const cv::Matx22d arithmetic = Symmetric(&component[1]);
  const cv::Matx22d harmonic = Symmetric(&component[4]).inv();
  const double arithmetic_root = std::sqrt(cv::determinant(arithmetic));
  const double harmonic_root = std::sqrt(cv::determinant(harmonic));
  const cv::Matx22d shape = arithmetic * (1 / arithmetic_root) + harmonic * (1 / harmonic_root);
  return shape * std::sqrt(arithmetic_root * harmonic_root / cv::determinant(shape));
}

}  // namespace

Planes TensorFeatures(const Planes& tensor) {
  const cv::Mat1f identity = (tensor[0] + tensor[2]) * kIdentityPerTrace + kIdentity;
  const cv::Mat1f xx = tensor[0] + identity;
  const cv::Mat1f& xy = tensor[1];
  const cv::Mat1f yy = tensor[2] + identity;
  const cv::Mat1f determinant = xx.mul(yy) - xy.mul(xy);
  return {xx, xy, yy, yy / determinant, -xy / determinant, xx / determinant};
}

Contrasts TensorContrasts(const Planes& features) {
  // 4 d^2 = -tr((A - B)(A^-1 - B^-1)), in which the off-diagonal entry counts twice.
  return RelativeContrasts({features[0], features[1], features[2]},
                           {features[3] / -4, features[4] / -2, features[5] / -4},
                           kSmallestVariance);
}

Terms TensorFamily::SquaredDistance(const Terms& component) const {
  const cv::Matx22d mean = MeanTensor(component);
  const cv::Matx22d inverse = mean.inv();
  return {-1,
          inverse(0, 0) / 4,
          inverse(0, 1) / 2,
          inverse(1, 1) / 4,
          mean(0, 0) / 4,
          mean(0, 1) / 2,
          mean(1, 1) / 4};
}

Terms TensorFamily::Cost(const Terms& component) const {
  Terms cost = SquaredDistance(component);
  const double variance = std::max(kSmallestVariance, Dot(cost, component));
  for (double& coefficient : cost) coefficient *= kDegrees / 2 / variance;
  cost[0] += kDegrees / 2 * std::log(2 * std::numbers::pi * variance / kDegrees);
  return cost;
}

}  // namespace kerf
