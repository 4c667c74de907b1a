#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/features/geodesic.h"
#include "core/object/auto_energies.h"
#include "core/object/grab_cut.h"
#include "core/object/hints.h"
#include "core/object/likeness.h"
#include "core/object/nearness.h"
#include "core/object/seeds.h"

namespace kerf {
namespace {

constexpr Nearness kCorrecting = {.per_cell = 0.086F,
                                  .path_weight = 0.52F,
                                  .path_floor = 0.8F,
                                  .line_weight = 0.39F,
                                  .line_floor = 2.2F,
                                  .frame_path = 1.3F,
                                  .frame_line = 2.5F,
                                  .bias = -0.69F,
                                  .object_seed = 3.5F,
                                  .background_seed = 0.71F,
                                  .own_patch = 0.91F,
                                  .border_price = 10.0F};

// A stroke's depth is its distance from the earlier border, and a deep one means a large mistake.
// Past a reach that grows with the depth, a cell loses some nats for each factor of e.
struct Fading {
  float least_reach;
  float reach_per_depth;
  float nats;
};
constexpr Fading kFromStroke = {.least_reach = 13.0F, .reach_per_depth = 1.2F, .nats = 1.8F};
constexpr Fading kFromEarlier = {.least_reach = 4.5F, .reach_per_depth = 1.4F, .nats = 0.76F};
// Every cell gains this for each factor of e by which the depth exceeds the usual, both in cells.
constexpr float kPerLogDepth = 0.72F;
constexpr float kUsualDepth = 8.4F;
constexpr float kDepthFloor = 2.5F;
// As a share of the grid's side.
constexpr float kMostDepth = 0.34F;

// The weight of resembling the earlier object as a whole.
constexpr float kEarlierLook = 0.42F;
// By each likeness, the weight of resembling the stroke more than all that is open; and of sharing
// a region with a mark of the other side.
constexpr std::array<float, kLikenessKinds> kLikeStroke = {0.46F, 0.73F, 0.63F};
constexpr float kWithOtherSide = 0.49F;
constexpr float kLeastDensity = 0.01F;

cv::Mat1f Fade(const cv::Mat1f& distance, float depth, const Fading& fading) {
  cv::Mat1f factors;
  cv::log(cv::max(distance / (fading.least_reach + fading.reach_per_depth * depth), 1), factors);
  return factors * fading.nats;
}

cv::Mat1f GainByDepth(const cv::Mat1b& earlier, const cv::Mat1b& strokes) {
  const float side = std::sqrt(earlier.total());
  const cv::Mat1f inward = cv::min(DistanceTo(earlier), side * kMostDepth);
  double depth = 0;
  cv::minMaxLoc(inward, nullptr, &depth, nullptr, nullptr, strokes);
  return kPerLogDepth * std::log((depth + kDepthFloor) / (kUsualDepth + kDepthFloor)) -
         Fade(DistanceTo(strokes), depth, kFromStroke) - Fade(inward, depth, kFromEarlier);
}

cv::Mat1f GainByLikeness(const Patches& patches, const cv::Mat1b& marks, const cv::Mat1b& strokes) {
  Likenesses likenesses = MeasureLikenesses(patches);
  // Here a patch's own label is just what is to be confirmed.
  for (Eigen::MatrixXf& likeness : likenesses) likeness.diagonal().setOnes();
  const auto like = [&](int kind, const PerPatch& cells) {
    return LogDensity(likenesses[kind], cells, kLeastDensity);
  };
  const PerPatch stroked = patches.CellsIn(strokes), open = patches.CellsIn(marks != kObject);
  PerPatch gain = kWithOtherSide * (std::log(kLeastDensity) -
                                    like(kByRegion, patches.CellsIn(marks == kBackground)));
  for (int kind = 0; kind < kLikenessKinds; ++kind) {
    gain += kLikeStroke[kind] * (like(kind, stroked) - like(kind, open + stroked));
  }
  cv::Mat1f plane = patches.Paint(gain);
  cv::GaussianBlur(plane, plane, {3, 3}, 0);
  return plane;
}

}  // namespace

Energy CorrectionEnergy(const Pyramid& pyramid, const cv::Mat1b& strokes,
                        const ObjectOptions& options, const Context& context) {
  const Scene scene = Observe(pyramid, context);
  const cv::Mat1b& marks = pyramid.grid.marks;
  const cv::Mat1b earlier = (marks == kObject) - strokes;
  Cue look = ColourCue(scene.colour, options.components);
  look.Refit(SampleSides(PlainSeeds(marks)));

  Leaning leaning = Lean(scene, strokes, marks == kBackground, kCorrecting);
  leaning.prior += look.gain() * kEarlierLook + GainByDepth(earlier, strokes) +
                   GainByLikeness(FindPatches(pyramid, scene, context), marks, strokes);
  Energy energy = LeaningEnergy(scene, marks, leaning, kCorrecting, options);
  // The missed part did not look like the rest, so it gets a model of its own.
  energy.ignored = earlier;
  return energy;
}

}  // namespace kerf
