#include "core/object/segment_object.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <opencv2/imgproc.hpp>
#include <optional>
#include <utility>

#include "core/models/costs.h"
#include "core/object/auto_energies.h"
#include "core/object/backdrop.h"
#include "core/object/border.h"
#include "core/object/confidence.h"
#include "core/object/correction.h"
#include "core/object/grab_cut.h"
#include "core/object/marks.h"
#include "core/object/paper_energies.h"
#include "core/object/pyramid.h"
#include "core/object/telemetry.h"
#include "core/range.h"

namespace kerf {
namespace {

// The size of the working grid. The papers' methods work on every pixel of a small picture.
constexpr float kAutoCells = 22000.0F;
constexpr float kBackdropCells = 110000.0F;
constexpr float kPaperCells = 100000.0F;
// The known ground kept around the unknown, as a share of its size, for the models to learn from.
constexpr float kMargin = 0.11F;

// Keeps the prices of a cell's borders far below kPinnedGain.
constexpr double kMaxSmoothness = 100;

bool HasObjectMarks(const Pyramid& pyramid) { return !Extent(pyramid.grid.marks, kObject).empty(); }

Energy ChooseEnergy(const Pyramid& pyramid, cv::Rect box, const ObjectOptions& options,
                    const Context& context) {
  if (options.method == ObjectMethod::kGrabCut) return GrabCutEnergy(pyramid.grid, options);
  if (options.method == ObjectMethod::kNcst) return NcstEnergy(pyramid.grid, options, context);
  const Scene scene = Observe(pyramid, context);
  if (box.empty() && HasObjectMarks(pyramid))
    return MarkedEnergy(scene, pyramid.grid.marks, options);
  return EnclosedEnergy(pyramid, scene, box, options, context);
}

// Whether transparency already outlines an object, rather than padding a rectangular picture or
// rounding its corners.
bool IsAlreadyCutOut(const cv::Mat1b& alpha) {
  constexpr double kPaddedFill = 0.95;
  if (alpha.empty()) return false;
  const cv::Rect opaque = cv::boundingRect(alpha);
  const int rim = cv::countNonZero(alpha.row(0)) + cv::countNonZero(alpha.row(alpha.rows - 1)) +
                  cv::countNonZero(alpha.col(0)) + cv::countNonZero(alpha.col(alpha.cols - 1));
  return rim < alpha.rows + alpha.cols && cv::countNonZero(alpha) < kPaddedFill * opaque.area();
}

// Settles the unknown pixels of the marks' trimap.
Labelling CutOut(const Picture& picture, const Marks& marks, cv::Rect open,
                 const ObjectOptions& options, const Context& context) {
  const bool is_auto = options.method == ObjectMethod::kAuto;
  const cv::Size size = picture.rgb.size();
  const cv::Rect crop = Grown(open, cvCeil(kMargin * std::sqrt(open.area())), size);
  Pyramid pyramid =
      BuildPyramid(picture.rgb, marks.trimap, crop, is_auto ? kAutoCells : kPaperCells, context);
  // Background marked all round is as good as a box.
  const bool is_fenced = open.size() != size && !HasObjectMarks(pyramid);
  const cv::Rect box = marks.box.empty() && is_fenced ? open : marks.box;

  std::optional<Energy> energy;
  if (is_auto && !HasObjectMarks(pyramid) && HasPlainBackdrop(pyramid.grid)) {
    Pyramid finer = BuildPyramid(picture.rgb, marks.trimap, crop, kBackdropCells, context);
    energy = BackdropEnergy(finer.grid, options.smoothness, context);
    if (energy) pyramid = std::move(finer);
  }
  if (!energy) energy = ChooseEnergy(pyramid, box, options, context);
  Labelling cut = MinimiseInView(*energy, pyramid, options.max_iterations, context);
  SettleBorder(cut.labels, options.smoothness, pyramid, context);
  return cut;
}

}  // namespace

absl::Status ObjectOptions::Validate() const {
  absl::Status status =
      CheckRange("max_iterations", max_iterations, 1, std::numeric_limits<int>::max());
  status.Update(CheckRange("components", components, 1, kMaxComponents));
  status.Update(CheckRange("smoothness", smoothness, 0, kMaxSmoothness));
  return status;
}

absl::StatusOr<ObjectResult> SegmentObject(const Picture& picture, const Hints& hints,
                                           const ObjectOptions& options, const Context& context) {
  absl::Status status = options.Validate();
  status.Update(ValidateHints(hints, picture.rgb.size()));
  if (!status.ok()) return status;

  Marks marks = ResolveMarks(picture, hints, context);
  const cv::Rect open = Extent(marks.trimap, kUnknown);
  int unknown = options.want_confidence && !open.empty()
                    ? cv::countNonZero(marks.trimap(open) == kUnknown)
                    : 0;
  Labelling cut = {.labels = {}, .gain = {}, .stop_reason = StopReason::kNothingToSolve};
  if (!hints.earlier_mask.empty()) {
    cut = Correct(picture, hints.earlier_mask, marks, options, context);
  } else if (!hints.box && hints.trimap.empty() && hints.strokes.empty() &&
             IsAlreadyCutOut(picture.alpha)) {
    marks.trimap = picture.alpha != 0;
    unknown = 0;
  } else if (picture.rgb.total() == 1) {
    marks.trimap.setTo(hints.box ? kObject : kBackground, marks.trimap == kUnknown);
  } else if (!open.empty()) {
    cut = CutOut(picture, marks, open, options, context);
  }

  ObjectResult result = {marks.trimap, cut.stop_reason, cut.iterations, marks.box_clipped};
  if (options.want_confidence) {
    result.confidence = EstimateConfidence(picture.rgb, result.mask, marks.box, unknown, context);
  }
  return result;
}

int64_t ObjectMemoryBytes(cv::Size size, const ObjectOptions& options) {
  // At worst, in a correction: the marks, the mask, the pyramid, and a level's belief and labels.
  constexpr int64_t kBytesPerPixel = 7;
  // Features, costs and the solver's arcs, on the finest grid that the method may use.
  constexpr int64_t kBytesPerCell = 400;
  constexpr int64_t kFixedBytes = 1 << 18;
  const int64_t pixels = int64_t{size.width} * size.height;
  const double cells = options.method == ObjectMethod::kAuto ? kBackdropCells : kPaperCells;
  return kFixedBytes + kBytesPerPixel * pixels +
         kBytesPerCell * std::min(pixels, static_cast<int64_t>(cells));
}

}  // namespace kerf
