#include "server/job/memory_need.h"

#include <algorithm>
#include <atomic>
#include <opencv2/core.hpp>

#include "absl/strings/str_format.h"
#include "core/matte/matte.h"
#include "server/codec/hint_images.h"
#include "server/codec/overlay.h"
#include "server/errors.h"
#include "server/job/convert.h"

namespace kerf {
namespace {

// For each pixel side that lies on a border: the traced form and the message together.
constexpr int64_t kRleBytesPerEdge = 16;
constexpr int64_t kPolygonBytesPerEdge = 128;
// The statistics of one segment, as messages.
constexpr int64_t kSegmentBytes = 512;
constexpr int64_t kMostRegions = 1 << 16;
// One output file's headers.
constexpr int64_t kFileBytes = 4096;

int64_t BytesPerEdge(const v1::Outputs& outputs) {
  return (outputs.rle() ? kRleBytesPerEdge : 0) +
         (outputs.has_polygons() ? kPolygonBytesPerEdge : 0);
}

// Even a file of noise is hardly larger than its pixels.
int64_t FileBytes(int64_t raw_bytes) { return raw_bytes + raw_bytes / 8 + kFileBytes; }

// The most that the outputs of one object, or of all the regions, may take.
int64_t ResultBytes(const Plan& plan) {
  const int64_t pixels = Pixels(plan.size);
  const int64_t label_bytes = plan.objects > 0 ? pixels : 2 * pixels;
  int64_t bytes = kSegmentBytes * (plan.objects > 0 ? 1 : std::min(pixels, kMostRegions));
  if (plan.outputs.labels_png()) bytes += FileBytes(label_bytes);
  if (plan.outputs.labels_raw()) bytes += label_bytes;
  if (plan.outputs.alpha_png()) bytes += FileBytes(pixels);
  if (plan.outputs.has_cutout()) {
    const int margins = plan.cutout.crop ? 2 * plan.cutout.margin : 0;
    bytes += FileBytes(4 * Pixels(plan.size + cv::Size(margins, margins)));
  }
  // Room for any border in a small picture, and for one far more ragged than usual in a large one.
  return bytes + std::min(4 * pixels * BytesPerEdge(plan.outputs), 64 * kMiB + 4 * pixels);
}

// A file that cannot be read, or has the wrong size, fails before it allocates.
int64_t HintFileBytes(const std::string& file, const Plan& plan) {
  if (file.empty()) return 0;
  const absl::StatusOr<ImageInfo> info = ProbeImage(file, plan.decode);
  return info.ok() && Pixels(info->size) == Pixels(plan.size) ? HintImageMemoryBytes(*info) : 0;
}

int64_t HintBytes(const v1::Target& target, const Plan& plan) {
  const v1::Mask& mask = target.earlier_mask();
  const int64_t drawn = mask.has_rle() || mask.has_polygons() ? 2 * Pixels(plan.size) : 0;
  return HintFileBytes(target.trimap(), plan) + HintFileBytes(mask.png(), plan) + drawn +
         8 * std::ssize(mask.rle().counts());
}

// Beside the picture and the reply.
int64_t ObjectsBytes(const v1::ObjectsTask& task, const Plan& plan) {
  const int64_t pixels = Pixels(plan.size);
  int64_t hints = 0;
  for (const v1::Target& target : task.targets()) hints = std::max(hints, HintBytes(target, plan));
  int64_t outputs = GreyPngMemoryBytes(plan.size, 1);
  if (plan.outputs.has_cutout()) {
    outputs = std::max(outputs, CutoutMemoryBytes(plan.size, plan.cutout));
  }
  if (plan.needs_matte()) outputs = std::max(pixels + outputs, MatteMemoryBytes(plan.size));
  const int64_t claims = plan.no_overlap ? 3 * pixels : 0;
  return claims + hints +
         std::max(ObjectMemoryBytes(plan.size, plan.object_options), pixels + outputs);
}

// Beside the picture. Regions are found before any of the reply exists.
int64_t WorkingBytes(const v1::SegmentRequest& request, const Plan& plan) {
  const int64_t pixels = Pixels(plan.size);
  const int64_t drawing =
      plan.outputs.has_overlay()
          ? OverlayMemoryBytes(plan.size) + EncodeMemoryBytes(plan.size, plan.overlay_format)
          : 0;
  if (plan.objects == 0) {
    const int64_t outputs = std::max(GreyPngMemoryBytes(plan.size, 2), drawing);
    return std::max(RegionMemoryBytes(plan.size, plan.region_options),
                    2 * pixels + outputs + plan.reply_bytes);
  }
  const int64_t kept_masks = plan.outputs.has_overlay() ? plan.objects * pixels : 0;
  return kept_masks + std::max(ObjectsBytes(request.objects(), plan), drawing) + plan.reply_bytes;
}

int64_t CountEdges(const cv::Mat& labels, const Context& context) {
  std::atomic<int64_t> edges = 0;
  context.ForEachStrip(labels.size(), [&](cv::Range rows) {
    const auto differences = [&](cv::Rect area, cv::Point step) {
      return area.empty() ? 0 : cv::countNonZero(labels(area) != labels(area + step));
    };
    const int above_last = std::min(rows.end, labels.rows - 1) - rows.start;
    edges += differences({0, rows.start, labels.cols - 1, rows.size()}, {1, 0}) +
             differences({0, rows.start, labels.cols, above_last}, {0, 1});
  });
  return edges;
}

}  // namespace

absl::Status PlanMemory(const v1::SegmentRequest& request, const Limits& limits, Plan& plan) {
  const int64_t available = MemoryShares(limits).run_bytes;
  const int64_t pixels = Pixels(plan.size);
  const int results = std::max(1, plan.objects);

  const int64_t one_result = ResultBytes(plan);
  const int64_t certain = plan.outputs.labels_raw() ? (results - 1) * pixels : 0;
  if (certain > kLargestReplyBytes) return ReplyTooLarge(certain + pixels);
  plan.reply_bytes = std::min(results * one_result, certain + one_result + available / 8);

  const int64_t picture = std::min(4 * pixels, plan.decode_bytes);
  const int64_t sending = plan.reply_bytes + (plan.outputs.has_overlay() ? 4 * pixels : 0);

  plan.request_bytes = static_cast<int64_t>(request.SpaceUsedLong());
  plan.run_bytes = plan.request_bytes + std::max({plan.decode_bytes, SendingBytes(sending),
                                                  picture + WorkingBytes(request, plan)});
  if (plan.run_bytes <= available) return absl::OkStatus();
  return Refuse(
      Refusal::kMemoryBudget,
      absl::StrFormat("this job on a %dx%d image may need %s, and jobs have %s of the "
                      "server's %s (--memory-budget); send a smaller image or ask for less",
                      plan.size.width, plan.size.height, FormatBytes(plan.run_bytes),
                      FormatBytes(available), FormatBytes(limits.memory_bytes)));
}

absl::Status ReplyAllowance::Spend(int64_t bytes) {
  left_ -= bytes;
  return left_ >= 0 ? absl::OkStatus() : Exceeded();
}

absl::Status ReplyAllowance::CheckShapes(const cv::Mat& labels, const Context& context) const {
  // A border between two regions is traced for each of them.
  const int64_t per_edge = BytesPerEdge(plan_.outputs) * (plan_.objects > 0 ? 1 : 2);
  if (2 * Pixels(labels.size()) * per_edge <= left_) return absl::OkStatus();
  return per_edge == 0 || CountEdges(labels, context) * per_edge <= left_ ? absl::OkStatus()
                                                                          : Exceeded();
}

absl::Status ReplyAllowance::Exceeded() const {
  return Refuse(Refusal::kMemoryBudget,
                absl::StrFormat("the outputs need more than the %s that this reply may take "
                                "(--memory-budget); ask for fewer objects, or for labels_png alone",
                                FormatBytes(plan_.reply_bytes)));
}

}  // namespace kerf
