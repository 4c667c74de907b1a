#include "core/object/correction.h"

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/features/resample.h"
#include "core/object/auto_energies.h"
#include "core/object/border.h"
#include "core/object/pieces.h"
#include "core/object/pyramid.h"
#include "core/object/telemetry.h"

namespace kerf {
namespace {

// No correction reaches further from its strokes than this share of the object's size.
constexpr float kFurthestReach = 0.51F;
constexpr float kCorrectionCells = 14000.0F;

// Grows `side` in `mask` from the marks of that side which it contradicts. Adding background is
// adding object with the two swapped, so within the crop `side` is always called kObject.
Labelling Spread(uint8_t side, const cv::Mat3b& rgb, const cv::Mat1b& marks, int reach,
                 const ObjectOptions& options, const Context& context, cv::Mat1b& mask) {
  const uint8_t other = 255 - side;
  cv::Mat1b strokes = marks == side;
  strokes &= mask == other;
  const cv::Rect extent = Extent(strokes, 255);
  if (extent.empty()) return {};
  const cv::Rect crop = Grown(extent, reach, mask.size());

  cv::Mat1b open(mask.size());
  open(crop) = kUnknown;
  open(crop).setTo(kBackground, marks(crop) == other);
  // The other side's own contradicting marks stay as they are, for its turn.
  open(crop).setTo(kObject, (mask(crop) == side) | strokes(crop));
  Pyramid pyramid = BuildPyramid(rgb, open, crop, kCorrectionCells, context);
  const cv::Mat1b stroke_cells = pyramid.Touched(strokes, context);
  pyramid.grid.marks.setTo(kObject, stroke_cells);

  Energy energy =
      CorrectionEnergy(Observe(pyramid, context), pyramid.grid.marks, stroke_cells, options);
  Labelling cut = MinimiseInView(energy, pyramid, options.max_iterations, context);
  cv::Mat1b changed =
      PiecesTouching((cut.labels & (energy.marks != kObject)) | stroke_cells, stroke_cells);
  cv::dilate(changed, changed, {}, {-1, -1}, 2);
  SettleBorder(cut.labels, options.smoothness, pyramid, context);
  mask(crop).setTo(side, open(crop) & (Resized(changed, crop.size()) > 127));
  mask(crop).setTo(side, strokes(crop));
  return cut;
}

}  // namespace

Labelling Correct(const Picture& picture, const cv::Mat1b& earlier_mask, Marks& marks,
                  const ObjectOptions& options, const Context& context) {
  // The box and transparency trim the mask, and mean no more than that.
  cv::Mat1b mask = earlier_mask != 0;
  if (!marks.box.empty()) ClearOutside(marks.box, mask);
  if (!picture.alpha.empty()) mask &= picture.alpha != 0;

  cv::Rect object = Extent(mask, kObject) | marks.box;
  if (object.empty()) object = cv::Rect(cv::Point(), mask.size());
  const int reach = cvCeil(kFurthestReach * std::sqrt(object.area()));

  Labelling outcome = {.labels = {}, .gain = {}, .stop_reason = StopReason::kNothingToSolve};
  Context counting = context;
  counting.on_iteration = [&](Iteration iteration) {
    iteration.index += outcome.iterations;
    if (context.on_iteration) context.on_iteration(iteration);
  };
  for (const uint8_t side : {kObject, kBackground}) {
    const Labelling cut = Spread(side, picture.rgb, marks.trimap, reach, options, counting, mask);
    if (cut.iterations > 0) outcome.stop_reason = cut.stop_reason;
    outcome.iterations += cut.iterations;
  }
  marks.trimap = mask;
  return outcome;
}

}  // namespace kerf
