#include "core/regions/cues.h"

#include <array>
#include <cmath>
#include <numbers>
#include <opencv2/imgproc.hpp>

#include "core/features/gradient.h"
#include "core/features/lab.h"
#include "core/features/resample.h"
#include "core/regions/k_means.h"

namespace kerf {
namespace {

// Gaussian scales, in working pixels.
constexpr double kSmoothSigma = 0.9;
constexpr double kTensorSigma = 1;
constexpr double kBroadSigma = 4;
constexpr double kClutterSigma = 8;

cv::Mat Blur(const cv::Mat& image, double sigma) {
  const int width = 2 * cvCeil(2.5 * sigma) + 1;
  cv::Mat blurred;
  cv::GaussianBlur(image, blurred, {width, width}, sigma, sigma, cv::BORDER_REFLECT);
  return blurred;
}

void MeasureColours(Cues& cues) {
  // A variance, which keeps ratios to the spread finite on flat colour.
  constexpr double kNoise = 4;
  cues.smooth_colours = Blur(cues.colours, kSmoothSigma);
  const auto [dx, dy] = Gradient(cues.smooth_colours);
  cv::sqrt(SquaredNorms(dx) + SquaredNorms(dy), cues.gradient);
  cues.clutter = Blur(cues.gradient, kClutterSigma);
  cues.broad_colours = Blur(cues.colours, kBroadSigma);
  cv::sqrt(
      Blur(SquaredNorms(cues.colours), kBroadSigma) - SquaredNorms(cues.broad_colours) + kNoise,
      cues.broad_spread);
}

cv::Mat1i QuantiseColours(const cv::Mat3f& colours) {
  constexpr int kSampleStride = 4;
  constexpr int kRounds = 4;
  const auto as_points = [](const cv::Mat& image) {
    cv::Mat1f points(3, static_cast<int>(image.total()));
    std::array<cv::Mat, 3> planes = {points.row(0), points.row(1), points.row(2)};
    cv::split(image.reshape(3, 1), planes.data());
    return points;
  };
  cv::Mat samples;
  cv::resize(colours, samples, {1 + colours.cols / kSampleStride, 1 + colours.rows / kSampleStride},
             0, 0, cv::INTER_NEAREST);
  const cv::Mat1f palette = KMeans(as_points(samples), kPaletteSize, kRounds);
  return cv::Mat(FindNearest(as_points(colours), palette).indices, /*copyData=*/true)
      .reshape(1, colours.rows);
}

// The grey gradient's outer product, averaged down to `size`: xx, yy and xy.
std::array<cv::Mat, 3> OuterProducts(const cv::Mat3b& rgb, cv::Size size) {
  cv::Mat grey;
  cv::cvtColor(rgb, grey, cv::COLOR_RGB2GRAY);
  // Halve counts an odd last row or column twice.
  if (HalfOf(grey.size()) == size) {
    cv::copyMakeBorder(grey, grey, 0, grey.rows % 2, 0, grey.cols % 2, cv::BORDER_REPLICATE);
  }
  // On the scale of L, and such that an edge weighs the same however much detail there is.
  const double detail = std::sqrt(static_cast<double>(grey.total()) / size.area()) / 2;
  const auto [dx, dy] = Gradient(grey, 100.0 / 255 * std::sqrt(detail));
  std::array<cv::Mat, 3> products = {dx.mul(dx), dy.mul(dy), dx.mul(dy)};
  for (cv::Mat& product : products) cv::resize(product, product, size, 0, 0, cv::INTER_AREA);
  return products;
}

// Eight steps of energy, each in four orientations or none.
cv::Mat1b QuantiseTexture(const cv::Mat& log_energy, const cv::Mat& along, const cv::Mat& across) {
  constexpr double kStepsPerLog = 2.3;
  constexpr double kMinCoherence = 0.4;
  cv::Mat1b steps;
  log_energy.convertTo(steps, CV_8U, kStepsPerLog, -0.5);
  cv::Mat coherence;
  cv::Mat angle;
  cv::cartToPolar(along, across, coherence, angle);
  cv::Mat1b orientations;
  angle.convertTo(orientations, CV_8U, 2 / std::numbers::pi);
  orientations &= 3;
  orientations.setTo(4, coherence < kMinCoherence);
  return cv::min(steps, 7) * 5 + orientations;
}

void MeasureTexture(const cv::Mat3b& detailed, Cues& cues) {
  // Gradients weaker than this, squared, have no orientation to speak of.
  constexpr double kNoise = 2;
  constexpr double kTextureGain = 20;
  const auto [xx, yy, xy] = OuterProducts(detailed, cues.colours.size());
  cv::sqrt(xx + yy, cues.sharpness);
  const cv::Mat energy = Blur(xx + yy, kTensorSigma);
  const cv::Mat along = Blur(xx - yy, kTensorSigma) / (energy + kNoise);
  const cv::Mat across = 2 * Blur(xy, kTensorSigma) / (energy + kNoise);
  cv::Mat log_energy;
  cv::sqrt(energy, log_energy);
  cv::log(log_energy + 1, log_energy);
  cues.texture_kinds = QuantiseTexture(log_energy, along, across);
  cv::merge(std::array{log_energy, along, across}, cues.texture);
  cues.texture *= kTextureGain;
}

}  // namespace

Cues MeasureCues(const cv::Mat3b& working, const cv::Mat3b& detailed, const Context& context) {
  Cues cues;
  cv::transform(ToLab(working), cues.colours, cv::Matx33f::diag({1, 2, 2}));
  context.Both([&] { MeasureColours(cues); },
               [&] {
                 cues.palette_entries = QuantiseColours(cues.colours);
                 MeasureTexture(detailed, cues);
               });
  return cues;
}

}  // namespace kerf
