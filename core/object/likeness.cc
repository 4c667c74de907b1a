#include "core/object/likeness.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/models/product.h"

namespace kerf {
namespace {

// Each is what a unit adds to the distance between two patches. Brightness and the two hues are
// first divided by the root of their spread, so that a drab picture's small differences count.
constexpr float kPerBrightness = 0.42F;
constexpr float kPerRedGreen = 2.1F;
constexpr float kPerYellowBlue = 1.1F;
constexpr float kLeastColourVariance = 9;
constexpr float kPerFineOrientation = 4.5F;
constexpr float kPerCoarseOrientation = 0.72F;
constexpr float kPerTextureKind = 2.4F;
// For each factor of e by which the regions dwindle before two patches share one. The last few
// merges are all much the same.
constexpr float kPerDwindling = 1.6F;
constexpr float kLastRegions = 5;

// A patch would only confirm its own label, so this share of the grid is left out of its likeness
// to itself. Only a wide flat one has any left, and it may well have no other like it.
constexpr float kOwnShare = 0.022F;

// Heavy-tailed, so that an odd colour still leans to the nearer side.
template <class Squares>
auto FromSquaredDistance(const Squares& squares) {
  return 1 / ((1 + squares) * (1 + squares));
}

// `points` has a row a patch.
Eigen::MatrixXf ByDistance(Eigen::MatrixXf points) {
  points.rowwise() -= points.colwise().mean();
  const Eigen::ArrayXf norms = points.rowwise().squaredNorm();
  Eigen::MatrixXf likeness = Product(points, points.transpose());
  for (int patch = 0; patch < norms.size(); ++patch) {
    auto column = likeness.col(patch).array();
    column = (norms + norms[patch] - 2 * column).max(0);
    column = FromSquaredDistance(column);
  }
  return likeness;
}

Eigen::MatrixXf ByColour(const Patches& patches, const PerPatch& shares) {
  const auto mean = [&](const Eigen::ArrayXXf& values) {
    return (values.colwise() * shares).colwise().sum().eval();
  };
  const Eigen::ArrayXXf centred = patches.colours.rowwise() - mean(patches.colours);
  const Eigen::Array3f spread = (mean(centred.square()) + kLeastColourVariance).sqrt();
  const Eigen::Array3f scale =
      Eigen::Array3f(kPerBrightness, kPerRedGreen, kPerYellowBlue) / spread.sqrt();
  return ByDistance(centred.rowwise() * scale.transpose());
}

Eigen::MatrixXf ByTexture(const Patches& patches) {
  // The kinds already tell the textures' energies apart.
  Eigen::ArrayXXf points(patches.size(), 4 + patches.texture_kinds.cols());
  points << patches.textures.middleCols(1, 2) * kPerFineOrientation,
      patches.textures.middleCols(4, 2) * kPerCoarseOrientation,
      patches.texture_kinds * kPerTextureKind;
  return ByDistance(points);
}

Eigen::MatrixXf ByRegion(const Patches& patches) {
  Eigen::MatrixXf likeness(patches.size(), patches.size());
  std::vector<std::vector<int>> members(patches.size());
  for (int patch = 0; patch < patches.size(); ++patch) members[patch] = {patch};
  int regions = patches.size();
  for (const auto [kept, absorbed] : patches.merges) {
    const float distance =
        kPerDwindling * std::log((kMostPatches + kLastRegions) / (--regions + kLastRegions));
    const float alike = FromSquaredDistance(distance * distance);
    for (const int a : members[absorbed]) {
      for (const int b : members[kept]) likeness(a, b) = likeness(b, a) = alike;
    }
    members[kept].insert(members[kept].end(), members[absorbed].begin(), members[absorbed].end());
  }
  return likeness;
}

}  // namespace

Likenesses MeasureLikenesses(const Patches& patches) {
  const PerPatch shares = patches.areas / patches.areas.sum();
  Likenesses likenesses = {ByColour(patches, shares), ByTexture(patches), ByRegion(patches)};
  for (Eigen::MatrixXf& likeness : likenesses) {
    likeness.diagonal() = (1 - kOwnShare / shares).max(0);
  }
  return likenesses;
}

PerPatch LogDensity(const Eigen::MatrixXf& likeness, const PerPatch& areas, float floor) {
  const Eigen::VectorXf shares = areas / std::max(areas.sum(), std::numeric_limits<float>::min());
  return ((likeness * shares).array() + floor).log();
}

}  // namespace kerf
