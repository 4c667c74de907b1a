#include "core/features/colour_edges.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "core/features/gradient.h"
#include "core/features/lab.h"

namespace kerf {

ColourGradient DiZenzoGradient(const cv::Mat3b& rgb) {
  cv::Mat3f smooth = rgb;
  cv::GaussianBlur(smooth, smooth, {}, std::numbers::sqrt2, 0, cv::BORDER_REPLICATE);
  const auto [dx, dy] = Gradient(smooth);
  const cv::Mat1f e = SquaredNorms(dx);
  const cv::Mat1f g = SquaredNorms(dy);
  cv::Mat1f twice_f;
  cv::transform(dx.mul(dy), twice_f, cv::Matx13f(2, 2, 2));

  ColourGradient gradient;
  cv::Mat1f anisotropy;
  cv::cartToPolar(e - g, twice_f, anisotropy, gradient.direction);
  gradient.direction /= 2;
  cv::sqrt((e + g + anisotropy) / 2, gradient.magnitude);
  return gradient;
}

double HistogramSparseness(const cv::Mat1f& magnitude) {
  constexpr int kBins = 256;
  cv::Mat histogram;
  cv::calcHist(std::vector<cv::Mat>{magnitude}, {0}, cv::noArray(), histogram, {kBins}, {0, kBins});
  const double root = std::sqrt(kBins);
  return (root - cv::norm(histogram, cv::NORM_L1) / cv::norm(histogram, cv::NORM_L2)) / (root - 1);
}

cv::Mat1b CannyEdges(const ColourGradient& gradient, double quantile) {
  constexpr double kLowRatio = 0.4;
  constexpr double kMaxQuantile = 0.9;
  // cv::Canny takes 16-bit derivatives; no magnitude exceeds 255.
  constexpr double kFixedPoint = 64;
  std::vector<float> sorted(gradient.magnitude.begin(), gradient.magnitude.end());
  const auto last = static_cast<double>(sorted.size() - 1);
  const auto rank = sorted.begin() + std::lround(std::min(quantile, kMaxQuantile) * last);
  std::ranges::nth_element(sorted, rank);
  const double high = kFixedPoint * std::min(*rank, std::ranges::max(sorted) / 2);

  cv::Mat dx;
  cv::Mat dy;
  cv::polarToCart(gradient.magnitude * kFixedPoint, gradient.direction, dx, dy);
  cv::Mat1b edges;
  cv::Canny(cv::Mat1s(dx), cv::Mat1s(dy), edges, kLowRatio * high, high, /*L2gradient=*/true);
  return edges;
}

}  // namespace kerf
