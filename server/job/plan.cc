#include "server/job/plan.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "server/errors.h"
#include "server/job/convert.h"
#include "server/job/memory_need.h"

namespace kerf {
namespace {

constexpr int kLongestPreviewSide = 1024;
// In pixels to segment by the default method. An interactive 2-megapixel job counts as small.
constexpr int64_t kLargeJob = 2'500'000;
// Below this, waking another worker costs more CPU than the wait that it saves is worth.
constexpr int64_t kSharedJob = 1'000'000;
// How much dearer the papers' methods are than the default, roughly.
constexpr int kPaperMethodCost = 16;

absl::Status CheckEnum(const char* field, int value, int last) {
  if (value >= 0 && value <= last) return absl::OkStatus();
  return BadField(field, absl::StrFormat("%d is not known here; use 0 to %d", value, last));
}

absl::Status CheckCount(Refusal refusal, const char* what, int64_t count, int64_t limit,
                        const char* flag) {
  if (count <= limit) return absl::OkStatus();
  return Refuse(refusal, absl::StrFormat("the request has %d %s; the limit is %d (--%s)", count,
                                         what, limit, flag));
}

absl::Status PlanIterations(uint32_t asked, const Limits& limits, int& iterations) {
  iterations = asked > 0 ? ToInt(asked) : std::min(iterations, limits.max_iterations);
  return CheckCount(Refusal::kIterations, "iterations", asked, limits.max_iterations,
                    "max-iterations");
}

absl::Status CheckHintCounts(const v1::ObjectsTask& task, const Limits& limits) {
  int64_t strokes = 0;
  int64_t points = 0;
  for (const v1::Target& target : task.targets()) {
    strokes += target.strokes_size();
    for (const v1::Stroke& stroke : target.strokes()) points += stroke.points_size();
    for (const v1::Polygon& piece : target.earlier_mask().polygons().pieces()) {
      points += piece.outline().xy_size() / 2;
      for (const v1::Ring& hole : piece.holes()) points += hole.xy_size() / 2;
    }
  }
  KERF_RETURN_IF_ERROR(CheckCount(Refusal::kObjects, "objects", task.targets_size(),
                                  limits.max_objects, "max-objects"));
  KERF_RETURN_IF_ERROR(
      CheckCount(Refusal::kStrokes, "strokes", strokes, limits.max_strokes, "max-strokes"));
  return CheckCount(Refusal::kStrokes, "points in its strokes and polygons", points,
                    limits.max_points, "max-points");
}

absl::Status PlanObjects(const v1::ObjectsTask& task, const Limits& limits, Plan& plan) {
  KERF_RETURN_IF_ERROR(CheckHintCounts(task, limits));
  KERF_RETURN_IF_ERROR(CheckEnum("objects.method", task.method(), v1::ObjectMethod_MAX));
  ObjectOptions& options = plan.object_options;
  KERF_RETURN_IF_ERROR(PlanIterations(task.max_iterations(), limits, options.max_iterations));
  plan.method_name = "auto";
  if (task.method() == v1::OBJECT_METHOD_NCST) {
    options.method = ObjectMethod::kNcst;
    plan.method_name = "ncst";
  } else if (task.method() == v1::OBJECT_METHOD_GRABCUT) {
    options.method = ObjectMethod::kGrabCut;
    plan.method_name = "grabcut";
  }
  if (task.components() > 0) options.components = ToInt(task.components());
  if (task.has_smoothness()) options.smoothness = task.smoothness();
  options.want_confidence = plan.outputs.confidence();
  plan.objects = std::max(1, task.targets_size());
  plan.no_overlap = task.no_overlap() && plan.objects > 1;
  return InField("objects", options.Validate());
}

absl::Status PlanRegions(const v1::RegionsTask& task, const Limits& limits, Plan& plan) {
  for (const auto& [field, asked] : {std::pair("outputs.confidence", plan.outputs.confidence()),
                                     std::pair("outputs.alpha_png", plan.outputs.alpha_png()),
                                     std::pair("outputs.cutout", plan.outputs.has_cutout())}) {
    if (asked) return BadField(field, "regions have none; set the request's objects task");
  }
  KERF_RETURN_IF_ERROR(CheckEnum("regions.method", task.method(), v1::RegionMethod_MAX));
  RegionOptions& options = plan.region_options;
  KERF_RETURN_IF_ERROR(PlanIterations(task.max_iterations(), limits, options.max_iterations));
  plan.method_name = "auto";
  if (task.method() == v1::REGION_METHOD_MULTI_COMPONENT) {
    options.method = RegionMethod::kMultiComponent;
    plan.method_name = "multi-component";
  } else if (task.method() == v1::REGION_METHOD_MAP_ML) {
    options.method = RegionMethod::kMapMl;
    plan.method_name = "map-ml";
  }
  if (task.has_coarseness()) options.coarseness = task.coarseness();
  options.region_count = ToInt(task.region_count());
  options.gamma = task.gamma();
  return InField("regions", options.Validate());
}

absl::Status PlanCutout(const v1::CutoutOptions& asked, CutoutOptions& options) {
  KERF_RETURN_IF_ERROR(CheckEnum("outputs.cutout.format", asked.format(), v1::ImageFormat_MAX));
  options.format = FromProto(asked.format());
  if (asked.has_background()) {
    const v1::Color& colour = asked.background();
    if (const uint32_t top = std::max({colour.red(), colour.green(), colour.blue()}); top > 255) {
      return BadField("outputs.cutout.background",
                      absl::StrFormat("a channel is %d; each must be 0 to 255", top));
    }
    options.background = cv::Vec3b(colour.red(), colour.green(), colour.blue());
  }
  if (asked.quality() > 0) options.quality = ToInt(asked.quality());
  options.crop = asked.crop();
  options.margin = ToInt(asked.margin());
  options.max_width = ToInt(asked.max_width());
  options.max_height = ToInt(asked.max_height());
  return InField("outputs.cutout", options.Validate());
}

absl::Status PlanOutputs(const v1::SegmentStreamRequest& request, Plan& plan) {
  if (request.preview_side() > kLongestPreviewSide) {
    return BadField("preview_side", absl::StrFormat("%d is too large; use 0 to %d",
                                                    request.preview_side(), kLongestPreviewSide));
  }
  plan.preview_side = ToInt(request.preview_side());
  plan.outputs = request.request().outputs();
  if (!request.request().has_outputs()) plan.outputs.set_labels_png(true);

  if (plan.outputs.polygons().has_tolerance()) {
    plan.polygon_tolerance = plan.outputs.polygons().tolerance();
  }
  if (!std::isfinite(plan.polygon_tolerance) || plan.polygon_tolerance < 0) {
    return BadField("outputs.polygons.tolerance",
                    absl::StrFormat("%g is not a distance; use 0 or more", plan.polygon_tolerance));
  }
  const v1::ImageFormat overlay = plan.outputs.overlay().format();
  KERF_RETURN_IF_ERROR(CheckEnum("outputs.overlay.format", overlay, v1::ImageFormat_MAX));
  plan.overlay_format = FromProto(overlay);
  return PlanCutout(plan.outputs.cutout(), plan.cutout);
}

absl::Status MeasureImage(const v1::Image& image, Plan& plan) {
  if (image.has_raw()) {
    KERF_RETURN_IF_ERROR(CheckEnum("image.raw.layout", image.raw().layout(), v1::PixelLayout_MAX));
    const RawImage raw = FromProto(image.raw());
    KERF_RETURN_IF_ERROR(InField("image.raw", raw.Validate()));
    plan.size = raw.size;
    plan.decode_bytes = 4 * Pixels(raw.size);
    return absl::OkStatus();
  }
  if (image.encoded().empty()) {
    return BadField("image", "there is none; set image.encoded or image.raw");
  }
  const absl::StatusOr<ImageInfo> info = ProbeImage(image.encoded(), plan.decode);
  KERF_RETURN_IF_ERROR(InField("image.encoded", info.status()));
  plan.size = info->size;
  plan.decode_bytes = info->decode_bytes;
  return absl::OkStatus();
}

absl::Status CheckSize(cv::Size size, const Limits& limits) {
  const auto refuse = [&](int64_t limit, const char* unit) {
    return Refuse(Refusal::kPixels, absl::StrFormat("the image is %dx%d; the limit is %d pixels %s",
                                                    size.width, size.height, limit, unit));
  };
  if (Pixels(size) > limits.max_pixels) return refuse(limits.max_pixels, "in all (--max-pixels)");
  if (std::max(size.width, size.height) > limits.max_side) {
    return refuse(limits.max_side, "a side (--max-side)");
  }
  return absl::OkStatus();
}

void Classify(Plan& plan) {
  const bool is_default = plan.object_options.method == ObjectMethod::kAuto &&
                          plan.region_options.method == RegionMethod::kAuto;
  const int64_t cost =
      Pixels(plan.size) * std::max(1, plan.objects) * (is_default ? 1 : kPaperMethodCost);
  plan.is_large = cost > kLargeJob;
  plan.borrows_workers = Pixels(plan.size) >= kSharedJob;
}

}  // namespace

absl::StatusOr<Plan> MakePlan(const v1::SegmentStreamRequest& request, const Limits& limits,
                              FormatSet formats) {
  const v1::SegmentRequest& asked = request.request();
  if (const auto bytes = static_cast<int64_t>(asked.ByteSizeLong());
      bytes > limits.RequestBytes()) {
    return RequestTooLarge(bytes, limits);
  }
  Plan plan;
  plan.decode = {.formats = formats, .stored_orientation = asked.image().stored_orientation()};
  KERF_RETURN_IF_ERROR(PlanOutputs(request, plan));
  KERF_RETURN_IF_ERROR(asked.has_objects() ? PlanObjects(asked.objects(), limits, plan)
                                           : PlanRegions(asked.regions(), limits, plan));
  KERF_RETURN_IF_ERROR(MeasureImage(asked.image(), plan));
  KERF_RETURN_IF_ERROR(CheckSize(plan.size, limits));
  Classify(plan);
  KERF_RETURN_IF_ERROR(PlanMemory(asked, limits, plan));
  return plan;
}

}  // namespace kerf
