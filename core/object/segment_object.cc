#include "core/object/segment_object.h"

#include <cmath>
#include <opencv2/core.hpp>

#include "absl/strings/str_format.h"
#include "core/models/costs.h"
#include "core/object/auto_energies.h"
#include "core/object/border.h"
#include "core/object/confidence.h"
#include "core/object/correction.h"
#include "core/object/grab_cut.h"
#include "core/object/marks.h"
#include "core/object/paper_energies.h"
#include "core/object/pyramid.h"
#include "core/object/telemetry.h"

namespace kerf {
namespace {

// The size of the working grid. The papers' methods work on every pixel of a small picture.
constexpr float kAutoCells = 16000.0F;
constexpr float kPaperCells = 100000.0F;
// The known ground kept around the unknown, as a share of its size, for the models to learn from.
constexpr float kMargin = 0.11F;

Energy ChooseEnergy(const Pyramid& pyramid, cv::Rect box, const ObjectOptions& options,
                    const Context& context) {
  if (options.method == ObjectMethod::kGrabCut) return GrabCutEnergy(pyramid.grid, options);
  if (options.method == ObjectMethod::kNcst) return NcstEnergy(pyramid.grid, options, context);
  const Scene scene = Observe(pyramid, context);
  if (box.empty() && !Extent(pyramid.grid.marks, kObject).empty()) {
    return MarkedEnergy(scene, pyramid.grid.marks, options);
  }
  return EnclosedEnergy(pyramid, scene, box, options, context);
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
  const cv::Rect box =
      marks.box.empty() && open.size() != size && Extent(pyramid.grid.marks, kObject).empty()
          ? open
          : marks.box;
  Energy energy = ChooseEnergy(pyramid, box, options, context);
  Labelling cut = MinimiseInView(energy, pyramid, options.max_iterations, context);
  SettleBorder(cut.labels, is_auto ? &energy.cues[kColourCue] : nullptr, options.smoothness,
               pyramid, context);
  return cut;
}

}  // namespace

absl::Status ObjectOptions::Validate() const {
  const auto refuse = [](const char* name, double value, const char* range) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s is %g, but must be %s", name, value, range));
  };
  if (max_iterations < 1) return refuse("max_iterations", max_iterations, "at least 1");
  if (components < 1 || components > kMaxComponents)
    return refuse("components", components, "1 to 8");
  if (std::isnan(smoothness) || smoothness < 0 || smoothness > 100) {
    return refuse("smoothness", smoothness, "0 to 100");
  }
  return absl::OkStatus();
}

absl::StatusOr<ObjectResult> SegmentObject(const Picture& picture, const Hints& hints,
                                           const ObjectOptions& options, const Context& context) {
  absl::Status status = options.Validate();
  status.Update(ValidateHints(hints, picture.rgb.size()));
  if (!status.ok()) return status;

  Marks marks = ResolveMarks(picture, hints, context);
  const cv::Rect open = Extent(marks.trimap, kUnknown);
  const int unknown = options.want_confidence ? cv::countNonZero(marks.trimap == kUnknown) : 0;
  Labelling cut = {.labels = {}, .gain = {}, .stop_reason = StopReason::kNothingToSolve};
  if (!hints.earlier_mask.empty()) {
    cut = Correct(picture, hints.earlier_mask, marks, options, context);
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
  // The trimap that becomes the mask, the pyramid's third, and a level's belief and labels.
  constexpr int64_t kBytesPerPixel = 5;
  // Features, costs and the solver's arcs; or a band that fills a strip.
  constexpr int64_t kBytesPerCell = 400;
  const int64_t pixels = static_cast<int64_t>(size.width) * size.height;
  const double cells = options.method == ObjectMethod::kAuto ? 4 * kAutoCells : kPaperCells;
  return kBytesPerPixel * pixels + kBytesPerCell * std::min(pixels, static_cast<int64_t>(cells));
}

}  // namespace kerf
