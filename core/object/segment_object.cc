#include "core/object/segment_object.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <opencv2/core.hpp>
#include <optional>
#include <utility>

#include "core/models/costs.h"
#include "core/object/auto_energies.h"
#include "core/object/backdrop.h"
#include "core/object/border.h"
#include "core/object/confidence.h"
#include "core/object/correction.h"
#include "core/object/focus.h"
#include "core/object/grab_cut.h"
#include "core/object/marks.h"
#include "core/object/paper_energies.h"
#include "core/object/pyramid.h"
#include "core/object/telemetry.h"
#include "core/range.h"

namespace kerf {
namespace {

// The size of the working grid. A shadow's edge must span several cells to look soft, and the
// papers' methods were meant for every pixel of a small picture.
constexpr double kAutoCells = 22000;
constexpr double kBackdropCells = 110000;
constexpr double kPaperCells = 100000;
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
  if (!HasObjectMarks(pyramid)) return EnclosedEnergy(pyramid, scene, box, options, context);
  return IsDense(pyramid.grid.marks) ? MarkedEnergy(scene, pyramid.grid.marks, options)
                                     : StrokedEnergy(pyramid, scene, options, context);
}

// Settles the unknown pixels of the marks' trimap.
Labelling CutOut(const Picture& picture, Marks& marks, cv::Rect open, const ObjectOptions& options,
                 const Context& context) {
  const bool is_auto = options.method == ObjectMethod::kAuto;
  const cv::Size size = picture.rgb.size();
  cv::Rect crop = Grown(open, cvCeil(kMargin * std::sqrt(open.area())), size);
  const bool may_focus = is_auto && open.size() == size;
  if (const cv::Rect marked = may_focus ? Extent(marks.trimap, kObject) : cv::Rect();
      !marked.empty()) {
    crop = FocusOnMarkedObject(picture.rgb, marks.trimap, crop, context) | marked;
    ClearOutside(crop, marks.trimap, context);
  }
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

// Whether a few object marks add to a box. Once marks have settled half of it, the box says little.
bool AddsToBox(const Marks& marks) {
  if (marks.box.empty()) return false;
  const cv::Mat1b inside = marks.trimap(marks.box);
  return !Extent(inside, kObject).empty() &&
         cv::countNonZero(inside == kUnknown) > marks.box.area() / 2;
}

// Cuts out what the box holds, and takes each object mark that this misses as a correction.
Labelling CutOutAndCorrect(const Picture& picture, Marks& marks, const ObjectOptions& options,
                           const Context& context) {
  Marks unmarked = {cv::Mat1b(cv::min(marks.trimap, kUnknown)), marks.box};
  const Labelling cut = CutOut(picture, unmarked, marks.box, options, context);
  return Correct(picture, unmarked.trimap, cut, marks, options, context);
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
  const bool counts_unknown = options.want_confidence && !open.empty();
  const int unknown = counts_unknown ? cv::countNonZero(marks.trimap(open) == kUnknown) : 0;
  Labelling cut = {.labels = {}, .gain = {}, .stop_reason = StopReason::kNothingToSolve};
  if (!hints.earlier_mask.empty()) {
    cut = Correct(picture, hints.earlier_mask, cut, marks, options, context);
  } else if (options.method == ObjectMethod::kAuto && AddsToBox(marks)) {
    cut = CutOutAndCorrect(picture, marks, options, context);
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
  // At worst, in a correction: the marks, both masks, the pyramid, and a level's belief and labels.
  constexpr int64_t kBytesPerPixel = 8;
  // Features, costs and the solver's arcs, on the finest grid that the method may use.
  constexpr int64_t kBytesPerCell = 400;
  // Mostly the likenesses between patches.
  constexpr int64_t kFixedBytes = 2 << 20;
  const int64_t pixels = int64_t{size.width} * size.height;
  const double cells = options.method == ObjectMethod::kAuto ? kBackdropCells : kPaperCells;
  return kFixedBytes + kBytesPerPixel * pixels +
         kBytesPerCell * std::min(pixels, static_cast<int64_t>(cells));
}

}  // namespace kerf
