#include "core/object/nearness.h"

#include <opencv2/core.hpp>

#include "core/features/geodesic.h"
#include "core/object/hints.h"
#include "core/object/pieces.h"
#include "core/object/seeds.h"

namespace kerf {
namespace {

cv::Mat1f LogRatio(const cv::Mat1f& above, const cv::Mat1f& below, float floor) {
  cv::Mat1f ratio;
  cv::log((above + floor) / (below + floor), ratio);
  return ratio;
}

}  // namespace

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
  energy.tidy = KeepingMarkedPieces(marks);
  return energy;
}

}  // namespace kerf
