#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/features/geodesic.h"
#include "core/object/auto_energies.h"
#include "core/object/grab_cut.h"
#include "core/object/hints.h"
#include "core/object/pieces.h"
#include "core/object/seeds.h"

namespace kerf {
namespace {

constexpr float kMarkedPrice = 6.0F;
constexpr float kMarkedPerCell = 0.02F;
constexpr float kMarkedFrameDoubt = 3.0F;
constexpr float kPathWeight = 1.5F;
constexpr float kPathFloor = 1.0F;
constexpr float kNearWeight = 0.8F;
constexpr float kNearFloor = 1.0F;
constexpr float kFrameCells = 10.0F;
constexpr float kSparseBias = 0.3F;
constexpr float kDenseBias = 0.3F;
constexpr float kSeedMargin = 1.5F;
constexpr float kDenseCells = 6.0F;

cv::Mat1f LogRatio(const cv::Mat1f& above, const cv::Mat1f& below, float floor) {
  cv::Mat1f ratio;
  cv::log((above + floor) / (below + floor), ratio);
  return ratio;
}

}  // namespace

Energy MarkedEnergy(const Pyramid& pyramid, const Scene& scene, const ObjectOptions& options) {
  const cv::Mat1b& marks = pyramid.grid.marks;
  const cv::Mat1b object = marks == kObject;
  const cv::Mat1b background = marks == kBackground;
  const cv::Mat1b frame = FrameCells(marks.size());
  Energy energy;
  energy.marks = marks;
  energy.cues = Cues(scene, options.components);
  energy.pairs = BorderPrices(scene, kMarkedPrice * options.smoothness);

  const Contrasts steps = CrossingCosts(scene, kMarkedPerCell);
  cv::Mat1f start(marks.size(), kFar);
  const cv::Mat1f from_object = GeodesicDistance(start.clone().setTo(0, object), steps);
  start.setTo(kMarkedFrameDoubt, frame);
  const cv::Mat1f from_background = GeodesicDistance(start.setTo(0, background), steps);
  const cv::Mat1f to_object = DistanceTo(object);
  const cv::Mat1f to_background = cv::min(DistanceTo(background), DistanceTo(frame) + kFrameCells);
  const double gap = cv::mean(to_object + to_background, marks == kUnknown)[0];
  const double sparse = gap * gap / (gap * gap + std::pow(4 * kDenseCells, 2));
  energy.prior = LogRatio(from_background, from_object, kPathFloor) * kPathWeight +
                 LogRatio(to_background, to_object, kNearFloor) * kNearWeight +
                 (sparse * (kSparseBias - 0.6) + (1 - sparse) * (kDenseBias - 0.3));

  cv::Mat1b seeds = marks.clone();
  seeds.setTo(kObject, (marks == kUnknown) & (energy.prior > kSeedMargin));
  seeds.setTo(kBackground, (marks == kUnknown) & (energy.prior < -kSeedMargin));
  energy.seeds = cv::countNonZero(seeds == kBackground) > 0 ? seeds : PlainSeeds(seeds);
  energy.review = [object](cv::Mat1b& labels, Energy&) { labels = PiecesTouching(labels, object); };
  return energy;
}

}  // namespace kerf
