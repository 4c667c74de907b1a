#include "core/object/segment_object.h"

#include <cmath>
#include <opencv2/core.hpp>

#include "absl/strings/str_format.h"
#include "core/models/costs.h"
#include "core/object/auto_energies.h"
#include "core/object/border.h"
#include "core/object/grab_cut.h"
#include "core/object/marks.h"
#include "core/object/paper_energies.h"
#include "core/object/pyramid.h"

namespace kerf {
namespace {

// The size of the working grid. The papers' methods work on every pixel of a small picture.
constexpr float kAutoCells = 16000.0F;
constexpr float kPaperCells = 100000.0F;
// The known ground kept around the unknown, as a share of its size, for the models to learn from.
constexpr float kMargin = 0.1F;

Energy ChooseEnergy(const Pyramid& pyramid, cv::Rect box, const ObjectOptions& options,
                    const Context& context) {
  if (options.method == ObjectMethod::kGrabCut) return GrabCutEnergy(pyramid.grid, options);
  if (options.method == ObjectMethod::kNcst) return NcstEnergy(pyramid.grid, options, context);
  const Scene scene = Observe(pyramid, context);
  if (box.empty() && !Extent(pyramid.grid.marks, kObject).empty()) {
    return MarkedEnergy(pyramid, scene, options);
  }
  return EnclosedEnergy(
      pyramid, scene,
      box.empty() ? Extent(pyramid.levels[0].marks, kUnknown) + pyramid.crop.tl() : box, options);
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

  const Marks marks = ResolveMarks(picture, hints, context);
  ObjectResult result = {.mask = marks.trimap, .box_clipped = marks.box_clipped, .confidence = 1};
  const cv::Rect open = Extent(marks.trimap, kUnknown);
  if (open.empty()) return result;
  if (picture.rgb.total() == 1) {
    result.mask = kObject;
    return result;
  }

  const bool is_auto = options.method == ObjectMethod::kAuto;
  const cv::Rect crop = Grown(open, cvCeil(kMargin * std::sqrt(open.area())), picture.rgb.size());
  Pyramid pyramid =
      BuildPyramid(picture.rgb, marks.trimap, crop, is_auto ? kAutoCells : kPaperCells, context);
  Energy energy = ChooseEnergy(pyramid, marks.box, options, context);
  const Labelling cut = Minimise(energy, pyramid, options.max_iterations, context);
  SettleBorder(cut.labels, is_auto ? &energy.cues[kColourCue] : nullptr, options.smoothness,
               pyramid, context);
  result.stop_reason = cut.stop_reason;
  result.iterations = cut.iterations;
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
