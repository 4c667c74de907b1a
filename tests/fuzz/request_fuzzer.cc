// Takes a request from validation to its reply, and holds the reply to what the API promises.
#include <cmath>
#include <cstdlib>
#include <opencv2/imgproc.hpp>

#include "core/object/strokes.h"
#include "server/codec/hint_images.h"
#include "server/job/convert.h"
#include "server/job/job.h"
#include "tests/fuzz/any_request.h"
#include "tests/fuzz/require.h"

namespace kerf {
namespace {

// Small enough that a job which escapes its budget trips libFuzzer's own limit on memory.
constexpr int64_t kMemoryBudget = 512 * kMiB;

void CheckEvent(const v1::SegmentStreamResponse& event) {
  const v1::Iteration& round = event.iteration();
  Require(std::isfinite(round.energy()) && std::isfinite(round.kl_divergence()),
          "telemetry is finite");
}

absl::StatusOr<v1::SegmentResponse> Serve(const v1::SegmentStreamRequest& request, bool watched) {
  Limits limits;
  limits.memory_bytes = kMemoryBudget;
  absl::StatusOr<Plan> plan = MakePlan(request, limits, FormatSet());
  if (!plan.ok()) return plan.status();
  Job job{request, *std::move(plan)};
  Listener listener;
  if (watched) listener = {.send = CheckEvent, .is_behind = [] { return false; }};
  absl::StatusOr<v1::SegmentResponse> response = RunJob(job, {}, listener);
  if (response.ok()) response->clear_timings();
  return response;
}

cv::Mat View(const std::string& bytes, cv::Size size, int type) {
  Require(std::ssize(bytes) == int64_t{size.area()} * CV_ELEM_SIZE(type), "labels fill the frame");
  return {size, type, const_cast<char*>(bytes.data())};
}

cv::Mat1b Painted(const v1::Target& target, cv::Size size) {
  return ReadHints(target, "", size, {}, {}).value().earlier_mask;
}

void CheckSegment(const v1::Segment& segment, const cv::Mat1b& mask, const v1::Outputs& asked) {
  Require(std::cmp_equal(segment.area(), cv::countNonZero(mask)), "the area is the mask's");
  Require(std::isfinite(segment.centroid().x() + segment.centroid().y()), "the centroid is finite");
  v1::Target again;
  if (asked.rle()) {
    *again.mutable_earlier_mask()->mutable_rle() = segment.rle();
    Require(Same(Painted(again, mask.size()), mask), "the RLE is the mask");
  }
  if (asked.has_polygons()) {
    *again.mutable_earlier_mask()->mutable_polygons() = segment.polygons();
    const cv::Mat1b filled = Painted(again, mask.size());
    Require(asked.polygons().tolerance() > 0 || Same(filled, mask), "exact polygons are the mask");
  }
}

// What the hints and the picture's transparency leave no choice about.
cv::Mat1b FixedPixels(const v1::Target& target, const Picture& picture) {
  const cv::Size size = picture.rgb.size();
  const Hints hints = ReadHints(target, "", size, {}, {}).value();
  cv::Mat1b marks = hints.trimap.empty() ? cv::Mat1b(size, kUnknown) : hints.trimap;
  PaintStrokes(hints.strokes, marks);
  // An object mark outside the box extends it.
  if (hints.box && cv::countNonZero(marks == kObject) == 0) {
    const cv::Rect2d box = *hints.box;
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        if (x + 1 < box.x || x > box.br().x || y + 1 < box.y || y > box.br().y) {
          marks(y, x) = kBackground;
        }
      }
    }
  }
  if (!picture.alpha.empty()) marks.setTo(kBackground, picture.alpha == 0);
  return marks;
}

void CheckObject(const v1::ObjectResult& object, const cv::Mat1b& mask, const v1::Outputs& asked) {
  Require(Same(mask, mask != 0), "a mask is 0 or 255");
  Require(object.no_object() == (cv::countNonZero(mask) == 0), "an empty mask is declared");
  Require(object.confidence() >= 0 && object.confidence() <= 1, "confidence is from 0 to 1");
  CheckSegment(object.segment(), mask, asked);
  if (asked.labels_png()) {
    Require(Same(DecodeMask(object.labels_png(), mask.size()).value(), mask),
            "the PNG is the mask");
  }
  if (asked.alpha_png()) {
    Require(DecodeImage(object.alpha_png()).value().rgb.size() == mask.size(), "the matte fits");
  }
  if (asked.has_cutout()) {
    const cv::Mat3b cutout = DecodeImage(object.cutout()).value().rgb;
    const auto within = [](int side, uint32_t most) { return most == 0 || side <= int64_t{most}; };
    Require(within(cutout.cols, asked.cutout().max_width()) &&
                within(cutout.rows, asked.cutout().max_height()),
            "a cut-out is no larger than asked");
  }
}

void CheckObjects(const v1::SegmentRequest& request, const v1::SegmentResponse& response,
                  const Picture& picture) {
  const v1::ObjectsTask& task = request.objects();
  Require(response.objects_size() == std::max(1, task.targets_size()), "each target is answered");
  cv::Mat1b taken = cv::Mat1b::zeros(picture.rgb.size());
  cv::Mat1b owed = taken.clone();
  for (int i = 0; i < response.objects_size(); ++i) {
    const v1::ObjectResult& object = response.objects(i);
    if (object.has_error()) continue;
    const cv::Mat1b mask = View(object.labels_raw(), taken.size(), CV_8UC1);
    CheckObject(object, mask, request.outputs());
    const cv::Mat1b fixed =
        FixedPixels(task.targets().empty() ? v1::Target() : task.targets(i), picture);
    Require(cv::countNonZero(mask & (fixed == kBackground)) == 0, "background marks are obeyed");
    if (task.no_overlap()) {
      Require(cv::countNonZero(mask & taken) == 0, "objects do not overlap");
    } else {
      Require(cv::countNonZero(~mask & (fixed == kObject)) == 0, "object marks are obeyed");
    }
    taken |= mask;
    owed |= fixed == kObject;
  }
  Require(cv::countNonZero(owed & ~taken) == 0, "a pixel marked as an object goes to one");
}

void CheckRegions(const v1::SegmentRequest& request, const v1::RegionsResult& regions,
                  cv::Size size) {
  const cv::Mat1w labels = View(regions.labels_raw(), size, CV_16UC1);
  int count = 0;
  for (const int label : labels) {
    Require(label <= count, "regions are numbered in scan order");
    count += label == count ? 1 : 0;
  }
  Require(count == regions.segments_size(), "each region is described");
  constexpr int kMostChecked = 8;
  for (int label = 0; label < count; label += 1 + count / kMostChecked) {
    const cv::Mat1b mask = labels == label;
    cv::Mat pieces;
    Require(cv::connectedComponents(mask, pieces, 4) == 2, "a region is connected");
    CheckSegment(regions.segments(label), mask, request.outputs());
  }
}

void Fuzz(const v1::SegmentStreamRequest& call) {
  const v1::SegmentRequest& request = call.request();
  const absl::StatusOr<v1::SegmentResponse> response = Serve(call, true);
  if (!Accepted(response.status())) return;
  const Picture picture = DecodeRaw(FromProto(request.image().raw())).value();
  if (request.has_objects()) {
    CheckObjects(request, *response, picture);
  } else {
    CheckRegions(request, response->regions(), picture.rgb.size());
  }
  if (request.outputs().has_overlay()) {
    Require(DecodeImage(response->overlay()).value().rgb.size() == picture.rgb.size(),
            "the overlay fits");
  }
  if (call.preview_side() > 0) {
    const v1::SegmentResponse again = Serve(call, false).value();
    if (again.SerializeAsString() == response->SerializeAsString()) return;
    Require(false, "the same request gives the same bytes, watched or not:\n" +
                       response->ShortDebugString() + "\n" + again.ShortDebugString());
  }
}

}  // namespace
}  // namespace kerf

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  cv::setNumThreads(0);
  const kerf::v1::SegmentStreamRequest request = kerf::AnyRequest({data, size});
  static const bool show = std::getenv("KERF_SHOW_REQUEST") != nullptr;
  if (show) request.PrintDebugString();
  kerf::Fuzz(request);
  return 0;
}
