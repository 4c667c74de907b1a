#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "core/features/geodesic.h"
#include "core/object/auto_energies.h"
#include "core/object/grab_cut.h"
#include "core/object/hints.h"
#include "core/object/pieces.h"
#include "core/object/seeds.h"

namespace kerf {
namespace {

// A cell belongs with the nearer marks, by two measures: the path that crosses the fewest edges,
// and the straight line.
struct Nearness {
  // The cost of a path's step over smooth ground.
  float per_cell;
  // Nats a cell for each factor of e between the two sides' distances, to each of which the floor
  // is added first.
  float path_weight;
  float path_floor;
  float line_weight;
  float line_floor;
  // The frame is background only probably, so paths and lines from it start this far behind.
  float frame_path;
  float frame_line;
  float bias;
  // The prior, in nats, that makes a cell a seed.
  float object_seed;
  float background_seed;
  // A cell is in the marks' own patch if its path to the background is this many factors of e
  // longer.
  float own_patch;
  float border_price;
};

// Strokes, which are far apart.
constexpr Nearness kSparse = {.per_cell = 0.011F,
                              .path_weight = 1.6F,
                              .path_floor = 0.74F,
                              .line_weight = 0.34F,
                              .line_floor = 0.7F,
                              .frame_path = 3.3F,
                              .frame_line = 6.7F,
                              .bias = -0.71F,
                              .object_seed = 1.7F,
                              .background_seed = 2.4F,
                              .own_patch = 0.85F,
                              .border_price = 8.7F};
// A trimap that leaves only a band unknown.
constexpr Nearness kDense = {.per_cell = 0.016F,
                             .path_weight = 2.8F,
                             .path_floor = 0.79F,
                             .line_weight = 1.1F,
                             .line_floor = 0.84F,
                             .frame_path = 3.3F,
                             .frame_line = 11.0F,
                             .bias = 0.01F,
                             .object_seed = 1.1F,
                             .background_seed = 1.4F,
                             .own_patch = 0.5F,
                             .border_price = 6.6F};
// A correction, which has only itself to go by.
constexpr Nearness kCorrecting = {.per_cell = 0.057F,
                                  .path_weight = 0.72F,
                                  .path_floor = 2.0F,
                                  .line_weight = 0.33F,
                                  .line_floor = 1.1F,
                                  .frame_path = 1.0F,
                                  .frame_line = 2.0F,
                                  .bias = -0.29F,
                                  .object_seed = 3.2F,
                                  .background_seed = 0.49F,
                                  .own_patch = 0.6F,
                                  .border_price = 5.6F};

// Marks that cover this share of the grid are a trimap rather than strokes.
constexpr double kDenseShare = 0.4;

// A correction made far from the earlier border means a large mistake. Its reach is that distance
// plus kLeastReach cells, and a cell loses kFading nats for each factor of e beyond it.
constexpr float kLeastReach = 5.5F;
constexpr float kFading = 1.2F;
// The weight of resembling the earlier object as a whole.
constexpr float kEarlierLook = 0.28F;

cv::Mat1f LogRatio(const cv::Mat1f& above, const cv::Mat1f& below, float floor) {
  cv::Mat1f ratio;
  cv::log((above + floor) / (below + floor), ratio);
  return ratio;
}

struct Leaning {
  cv::Mat1f prior;
  // The logarithm of the background's path over the object's.
  cv::Mat1f by_path;
};

Leaning Lean(const Scene& scene, const cv::Mat1b& object, const cv::Mat1b& background,
             const Nearness& nearness) {
  const cv::Mat1b frame = FrameCells(object.size());
  const Contrasts steps = CrossingCosts(scene, nearness.per_cell);
  cv::Mat1f start(object.size(), kFar);
  const cv::Mat1f object_path = GeodesicDistance(start.clone().setTo(0, object), steps);
  start.setTo(nearness.frame_path, frame).setTo(0, background);
  const cv::Mat1f by_path =
      LogRatio(GeodesicDistance(start, steps), object_path, nearness.path_floor);
  const cv::Mat1f background_line =
      cv::min(DistanceTo(background), DistanceTo(frame) + nearness.frame_line);
  const cv::Mat1f by_line = LogRatio(background_line, DistanceTo(object), nearness.line_floor);
  return {by_path * nearness.path_weight + by_line * nearness.line_weight + nearness.bias, by_path};
}

Energy LeaningEnergy(const Scene& scene, const cv::Mat1b& marks, const Leaning& leaning,
                     const Nearness& nearness, const ObjectOptions& options) {
  Energy energy;
  energy.marks = marks;
  energy.prior = leaning.prior;
  energy.seeds =
      ThresholdSeeds(marks, leaning.prior, nearness.object_seed, -nearness.background_seed);
  // A click is too small to learn from, but the patch that it lies in is not.
  energy.seeds.setTo(kObject, (marks == kUnknown) & (leaning.by_path > nearness.own_patch));
  energy.cues = SceneCues(scene, options.components);
  energy.pairs = BorderPrices(scene, nearness.border_price * options.smoothness);
  energy.tidy = [anchors = cv::Mat1b(marks == kObject)](const cv::Mat1b& labels) {
    return PiecesTouching(labels, anchors);
  };
  return energy;
}

}  // namespace

bool IsDense(const cv::Mat1b& marks) {
  return cv::countNonZero(marks != kUnknown) >= kDenseShare * marks.total();
}

Energy MarkedEnergy(const Scene& scene, const cv::Mat1b& marks, const ObjectOptions& options) {
  const Nearness nearness = IsDense(marks) ? kDense : kSparse;
  const Leaning leaning = Lean(scene, marks == kObject, marks == kBackground, nearness);
  return LeaningEnergy(scene, marks, leaning, nearness, options);
}

Energy CorrectionEnergy(const Scene& scene, const cv::Mat1b& marks, const cv::Mat1b& strokes,
                        const ObjectOptions& options) {
  const cv::Mat1b earlier = (marks == kObject) - strokes;
  double depth = 0;
  cv::minMaxLoc(DistanceTo(earlier), nullptr, &depth, nullptr, nullptr, strokes);
  const float reach = std::min<float>(depth, std::sqrt(marks.total()) / 4) + kLeastReach;
  cv::Mat1f fading;
  cv::log(cv::max(DistanceTo(strokes) / reach, 1), fading);
  Leaning leaning = Lean(scene, strokes, marks == kBackground, kCorrecting);

  Cue look = ColourCue(scene.colour, options.components);
  look.Refit(SampleSides(PlainSeeds(marks)));
  leaning.prior += look.gain() * kEarlierLook - fading * kFading;

  Energy energy = LeaningEnergy(scene, marks, leaning, kCorrecting, options);
  // The missed part did not look like the rest, so it gets a model of its own.
  energy.ignored = earlier;
  return energy;
}

}  // namespace kerf
