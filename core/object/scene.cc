#include "core/object/scene.h"

#include <cmath>
#include <memory>
#include <opencv2/imgproc.hpp>

#include "core/features/opponent_colour.h"
#include "core/features/structure_tensor.h"
#include "core/models/gaussian_family.h"

namespace kerf {
namespace {

// Squared contrasts that count as mere grain.
constexpr float kColourGrain = 2.1F;
constexpr float kTextureGrain = 0.038F;
// An edge is measured against this blend of its surroundings' contrast and the whole picture's,
// so that foliage does not outshine a faint outline.
constexpr float kSurroundShare = 0.93F;
constexpr int kSurroundCells = 9;
// Texture's share in an edge, against colour's 1.
constexpr float kTextureEdges = 0.14F;

// A border's price falls to half at this contrast, and never below the floor.
constexpr float kHalfPriceContrast = 0.55F;
constexpr float kPriceFloor = 0.011F;
// Contrast that a path crosses for nothing.
constexpr float kFreeContrast = 0.35F;

// Added to the mixtures' variances.
constexpr float kBrightnessRidge = 11.0F;
constexpr float kHueRidge = 4.7F;
constexpr float kTextureRidge = 0.026F;

// See CueWeighting.
constexpr float kColourWeight = 2.3F;
constexpr float kColourKnee = 0.98F;
constexpr float kColourTrust = 0.58F;
constexpr float kTextureWeight = 1.5F;
constexpr float kTextureKnee = 3.7F;
constexpr float kTextureTrust = 0.63F;

Contrasts Edges(const Planes& colour, const Planes& texture) {
  Contrasts edges = RelativeContrasts(colour, colour, kColourGrain);
  const Contrasts texture_edges = RelativeContrasts(texture, texture, kTextureGrain);
  // Roots, so that one strong outline does not hide its own neighbourhood.
  cv::Mat1f usual;
  cv::sqrt((edges[0] + edges[2]) / 2, usual);
  cv::blur(usual, usual, {kSurroundCells, kSurroundCells});
  usual = usual.mul(usual, kSurroundShare) + (1 - kSurroundShare);
  for (int d = 0; d < 4; ++d) {
    cv::divide(edges[d], usual, edges[d]);
    cv::scaleAdd(texture_edges[d], kTextureEdges, edges[d], edges[d]);
  }
  return edges;
}

std::shared_ptr<const Family> Gaussians(std::vector<float> ridge) {
  return std::make_shared<GaussianFamily>(std::move(ridge));
}

}  // namespace

Scene Observe(const Pyramid& pyramid, const Context& context) {
  Scene scene;
  scene.colour = OpponentColour(pyramid.grid.rgb);
  scene.texture = TexturePlanes(pyramid.levels.back().rgb, pyramid.grid.rgb.size(), context);
  scene.edges = Edges(scene.colour, scene.texture);
  return scene;
}

Cue ColourCue(const Planes& colour, int components) {
  return {colour,
          Gaussians({kBrightnessRidge, kHueRidge, kHueRidge}),
          components,
          {kColourWeight, kColourKnee, kColourTrust}};
}

std::vector<Cue> SceneCues(const Scene& scene, int components) {
  // Textures come in fewer kinds than colours.
  const int texture_components = (components * 3 + 4) / 5;
  return {ColourCue(scene.colour, components),
          Cue(scene.texture, Gaussians(std::vector<float>(scene.texture.size(), kTextureRidge)),
              texture_components, {kTextureWeight, kTextureKnee, kTextureTrust})};
}

Contrasts BorderPrices(const Scene& scene, float scale) {
  Contrasts prices;
  for (int d = 0; d < 4; ++d) {
    const float full = scale / StepLength(d);
    cv::divide(full * kHalfPriceContrast, scene.edges[d] + kHalfPriceContrast, prices[d]);
    prices[d] += full * kPriceFloor;
  }
  return prices;
}

Contrasts CrossingCosts(const Scene& scene, float per_cell) {
  Contrasts costs;
  for (int d = 0; d < 4; ++d) {
    cv::sqrt(scene.edges[d], costs[d]);
    const float least = per_cell * StepLength(d);
    costs[d] = cv::max(costs[d] + (least - kFreeContrast), least);
  }
  return costs;
}

}  // namespace kerf
