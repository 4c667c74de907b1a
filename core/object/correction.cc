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
constexpr float kFurthestReach = 0.7F;
constexpr float kCorrectionCells = 22000;
// How far settling may move a border.
constexpr int kSettlingCells = 2;

// An image of the given size, made a strip at a time so that a large one can be interrupted.
template <class Rows>
cv::Mat1b ByStrips(cv::Size size, const Context& context, const Rows& make) {
  cv::Mat1b image(size);
  context.ForEachStrip(size, [&](cv::Range rows) { make(rows).copyTo(image.rowRange(rows)); });
  return image;
}

// Grows `side` in `mask` from the marks of that side which it contradicts. Adding background is
// adding object with the two swapped, so in the pyramid `side` is always called kObject.
Labelling Spread(uint8_t side, const cv::Mat3b& rgb, const cv::Mat1b& marks, int reach,
                 const ObjectOptions& options, const Context& context, cv::Mat1b& mask) {
  const uint8_t other = 255 - side;
  cv::Mat1b strokes = ByStrips(mask.size(), context, [&](cv::Range rows) {
    return cv::Mat1b((marks.rowRange(rows) == side) & (mask.rowRange(rows) == other));
  });
  const cv::Rect extent = Extent(strokes, 255);
  if (extent.empty()) return {};
  const cv::Rect crop = Grown(extent, reach, mask.size());
  cv::Mat1b cropped = mask(crop);

  cv::Mat1b open(mask.size());
  context.ForEachStrip(crop.size(), [&](cv::Range rows) {
    cropped.rowRange(rows).setTo(side, strokes(crop).rowRange(rows));
    cv::Mat1b strip = open(crop).rowRange(rows);
    strip = kUnknown;
    strip.setTo(kBackground, marks(crop).rowRange(rows) == other);
    strip.setTo(kObject, cropped.rowRange(rows) == side);
  });
  Pyramid pyramid = BuildPyramid(rgb, open, crop, kCorrectionCells, context);
  const cv::Mat1b stroke_cells = pyramid.Touched(strokes, context);
  strokes.release();
  pyramid.grid.marks.setTo(kObject, stroke_cells);

  Energy energy = CorrectionEnergy(pyramid, stroke_cells, options, context);
  Labelling cut = MinimiseInView(energy, pyramid, options.max_iterations, context);
  SettleBorder(cut.labels, options.smoothness, pyramid, context);

  // Settling touched up the whole border, of which only the new part is wanted.
  const cv::Mat1b gained = cut.labels & (energy.marks != kObject);
  cv::Mat1b near = PiecesTouching(gained | stroke_cells, stroke_cells);
  cv::dilate(near, near, {}, {-1, -1}, kSettlingCells);
  near = Resized(near, crop.size());
  context.ForEachStrip(crop.size(), [&](cv::Range rows) {
    cropped.rowRange(rows).setTo(side, open(crop).rowRange(rows) & (near.rowRange(rows) > 127));
  });
  return cut;
}

}  // namespace

Labelling Correct(const Picture& picture, const cv::Mat1b& earlier_mask, Labelling outcome,
                  Marks& marks, const ObjectOptions& options, const Context& context) {
  cv::Mat1b mask = ByStrips(earlier_mask.size(), context, [&](cv::Range rows) {
    return cv::Mat1b(earlier_mask.rowRange(rows) != 0);
  });
  // The box and transparency trim the mask, and mean no more than that.
  if (!marks.box.empty()) ClearOutside(marks.box, mask, context);
  ClearTransparent(picture.alpha, mask, context);

  cv::Rect object = Extent(mask, kObject) | marks.box;
  if (object.empty()) object = cv::Rect(cv::Point(), mask.size());
  const int reach = cvCeil(kFurthestReach * std::sqrt(object.area()));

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
