#include <algorithm>
#include <array>
#include <opencv2/core.hpp>

#include "core/regions/cues.h"
#include "core/regions/hierarchy.h"
#include "core/regions/map_ml.h"
#include "core/regions/methods.h"
#include "core/regions/settle.h"
#include "core/regions/superpixels.h"

namespace kerf {
namespace {

constexpr int kSuperpixels = 400;
constexpr double kGamma = 3000;
// The cut is one vote among several, so it need not be polished.
constexpr double kSettledShare = 0.05;
// The range of log odds that `coarseness` spans.
constexpr double kCoarsenessSpan = 6;

LoopResult CutSuperpixels(const Partition& superpixels, const Cues& cues, const LoopPolicy& policy,
                          const Context& context) {
  // Shading should split a label less readily still than it splits a region.
  const cv::Mat tints = cues.colours.mul(cv::Scalar(0.5, 1, 1));
  PixelField field;
  cv::merge(std::array<cv::Mat, 2>{tints, cues.texture}, field.features);
  field.pair_weights = ContrastWeights(cues.smooth_colours, kGamma);
  return RunMapMl(field, superpixels, policy, context);
}

MergeLimits LimitsFor(const RegionOptions& options) {
  if (options.region_count > 0) return {.min_regions = options.region_count};
  return {.max_cost = static_cast<float>(kCoarsenessSpan * (options.coarseness - 0.5))};
}

}  // namespace

RegionResult FindAutoRegions(RgbPyramid& pyramid, const RegionOptions& options,
                             const Context& context) {
  const cv::Mat3b detailed = ShrinkTo(kDetailPixels, pyramid, context);
  const cv::Mat3b working = ShrinkTo(kWorkingPixels, pyramid, context);
  const Cues cues = MeasureCues(working, detailed, context);
  const Partition superpixels =
      WatershedSuperpixels(cues, std::max(kSuperpixels, options.region_count), context);
  LoopPolicy policy;
  policy.max_rounds = options.max_iterations;
  policy.settled_share = kSettledShare;
  policy.picture_pixels = static_cast<int64_t>(pyramid.front().rgb.total());
  const LoopResult cut = CutSuperpixels(superpixels, cues, policy, context);
  const Partition regions =
      MergeHierarchy(superpixels, cues, cut.labels, LimitsFor(options), context);
  return {.labels = SettleBorders(regions.ids, working, context),
          .region_count = regions.count,
          .stop_reason = cut.stop_reason,
          .iterations = cut.rounds};
}

}  // namespace kerf
