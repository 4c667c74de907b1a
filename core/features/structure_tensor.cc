#include "core/features/structure_tensor.h"

#include <opencv2/imgproc.hpp>

#include "core/features/diffusion.h"
#include "core/features/gradient.h"
#include "core/features/resample.h"

namespace kerf {
namespace {

// The paper allows 10 to 30 steps. The light blur ahead of them gives the tensors full rank.
constexpr int kCompactSteps = 20;
constexpr double kCompactBlur = 1;

// Squared grey levels of gradient below which a surface counts as smooth.
constexpr float kSmoothEnergy = 3.6F;
// In cells: enough to even out a texture's period, little enough to keep its border in place.
constexpr float kTextureBlur = 0.62F;
constexpr float kCoarseBlur = 1.1F;
// A whole turn from stripes one way to the other, against a factor of e in energy.
constexpr float kAnisotropyScale = 2.1F;
// Diffusion does the rest of the evening out.
constexpr int kTextureSteps = 6;

Planes OuterProduct(const Planes& field) {
  return {field[0].mul(field[0]), field[0].mul(field[1]), field[1].mul(field[1])};
}

cv::Mat1f Blurred(const cv::Mat1f& plane, double sigma) {
  const int taps = 2 * cvCeil(2 * sigma) + 1;
  cv::Mat1f blurred;
  cv::GaussianBlur(plane, blurred, {taps, taps}, sigma);
  return blurred;
}

// The tensor of the gradient, at `size`: the logarithm of its trace, and its anisotropy.
Planes LogTensor(const cv::Mat1b& grey, cv::Size size, float blur) {
  const auto [dx, dy] = Gradient(grey);
  Planes tensor = OuterProduct({dx, dy});
  for (cv::Mat1f& plane : tensor) plane = Blurred(Resized(plane, size), blur);
  const cv::Mat1f trace = tensor[0] + tensor[2] + kSmoothEnergy;
  Planes coordinates(3);
  cv::log(trace, coordinates[0]);
  cv::divide(tensor[0] - tensor[2], trace, coordinates[1], kAnisotropyScale);
  cv::divide(tensor[1], trace, coordinates[2], 2 * kAnisotropyScale);
  return coordinates;
}

Planes OnPrincipalAxes(Planes features) {
  const int count = static_cast<int>(features.size());
  for (cv::Mat1f& feature : features) feature = cv::Mat1f(feature - cv::mean(feature)[0]);
  cv::Mat1d scatter(count, count);
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j <= i; ++j) scatter(i, j) = scatter(j, i) = features[i].dot(features[j]);
  }
  cv::Mat1d spreads, axes;
  cv::eigen(scatter, spreads, axes);
  Planes projected;
  for (int axis = 0; axis < 2; ++axis) {
    cv::Mat1f& sum = projected.emplace_back(features[0].size(), 0.0F);
    for (int i = 0; i < count; ++i) cv::scaleAdd(features[i], axes(axis, i), sum, sum);
  }
  return projected;
}

}  // namespace

Planes CompactStructureTensor(const Planes& rgb, const Context& context) {
  const cv::Mat1f grey = (rgb[0] + rgb[1] + rgb[2]) / 3;
  // A mirrored frame tells textures apart measurably better here than a repeated one.
  const auto [dx, dy] = Gradient(grey, 1, cv::BORDER_REFLECT_101);
  Planes tensor = OuterProduct(OnPrincipalAxes(Joined({dx, dy}, rgb)));
  for (cv::Mat1f& plane : tensor) plane = Blurred(plane, kCompactBlur);
  Diffuse(tensor, kCompactSteps, context);
  return tensor;
}

Planes TexturePlanes(const cv::Mat3b& detail, cv::Size size, const Context& context) {
  cv::Mat1b grey;
  cv::cvtColor(detail, grey, cv::COLOR_RGB2GRAY);
  Planes texture = Joined(LogTensor(grey, size, kTextureBlur),
                          LogTensor(Resized(grey, size), size, kCoarseBlur));
  Diffuse(texture, kTextureSteps, context);
  return texture;
}

}  // namespace kerf
