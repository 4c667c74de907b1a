#include <utility>

#include "absl/strings/str_cat.h"
#include "core/matte/matte.h"
#include "server/codec/overlay.h"
#include "server/errors.h"
#include "server/job/claims.h"
#include "server/job/convert.h"
#include "server/job/tasks.h"

namespace kerf {
namespace {

struct Cut {
  Hints hints;
  cv::Mat1b mask;
};

class ObjectsRun {
 public:
  ObjectsRun(const v1::ObjectsTask& task, Workspace& work, v1::SegmentResponse& response)
      : task_(task), work_(work), plan_(work.plan), context_(work.context), response_(response) {
    for (int i = 0; i < plan_.objects; ++i) response.add_objects()->set_id(target(i).id());
  }

  // Each object's outputs follow its cut, so only one mask is held at a time.
  absl::Status RunIndependently() {
    for (int i = 0; i < plan_.objects; ++i) {
      const absl::StatusOr<Cut> cut = Segment(i);
      if (i + 1 == plan_.objects && (cut.ok() || i > 0)) work_.progress.Enter(v1::STAGE_ENCODE);
      KERF_RETURN_IF_ERROR(Settle(i, cut.ok() ? Encode(i, *cut) : cut.status()));
    }
    return absl::OkStatus();
  }

  absl::Status RunWithoutOverlap() {
    Claims claims(plan_.size, plan_.objects);
    for (int i = 0; i < plan_.objects; ++i) {
      const absl::StatusOr<Cut> cut = Segment(i);
      if (cut.ok()) claims.Add(i, cut->mask, cut->hints, context_);
      KERF_RETURN_IF_ERROR(Settle(i, cut.status()));
    }
    work_.progress.Enter(v1::STAGE_ENCODE);
    for (int i = 0; i < plan_.objects; ++i) {
      if (response_.objects(i).has_error()) continue;
      // Keeping every target's hints from the first pass would cost a trimap each.
      const absl::StatusOr<Hints> hints = plan_.needs_matte() ? HintsOf(i) : Hints();
      KERF_RETURN_IF_ERROR(hints.status());
      KERF_RETURN_IF_ERROR(Settle(i, Encode(i, {*hints, claims.MaskOf(i, context_)})));
    }
    return absl::OkStatus();
  }

  const std::vector<cv::Mat1b>& overlay_masks() const { return overlay_masks_; }

 private:
  const v1::Target& target(int i) const {
    return task_.targets().empty() ? v1::Target::default_instance() : task_.targets(i);
  }
  static std::string Field(int i) { return absl::StrCat("objects.targets[", i, "]"); }

  absl::StatusOr<Hints> HintsOf(int i) const {
    return ReadHints(target(i), Field(i), plan_.size, plan_.decode, context_);
  }

  absl::StatusOr<Cut> Segment(int i) {
    work_.progress.CountTowards(v1::STAGE_SEGMENT);
    work_.progress.set_target(i);
    context_.Checkpoint();
    absl::StatusOr<Hints> hints = HintsOf(i);
    KERF_RETURN_IF_ERROR(hints.status());
    const auto result = SegmentObject(work_.picture, *hints, plan_.object_options, context_);
    KERF_RETURN_IF_ERROR(InField(Field(i), result.status()));
    v1::ObjectResult& reply = *response_.mutable_objects(i);
    reply.set_stop_reason(ToProto(result->stop_reason));
    reply.set_iterations(result->iterations);
    reply.set_box_clipped(result->box_clipped);
    if (plan_.outputs.confidence()) reply.set_confidence(result->confidence);
    return Cut{*std::move(hints), result->mask};
  }

  absl::Status Encode(int i, const Cut& cut) {
    work_.progress.CountTowards(v1::STAGE_ENCODE);
    v1::ObjectResult& reply = *response_.mutable_objects(i);
    KERF_RETURN_IF_ERROR(Describe(cut.mask, *reply.mutable_segment()));
    reply.set_no_object(reply.segment().area() == 0);
    if (plan_.outputs.labels_png()) reply.set_labels_png(EncodeGreyPng(cut.mask, context_));
    if (plan_.outputs.labels_raw()) reply.set_labels_raw(RawBytes(cut.mask));
    if (plan_.needs_matte()) KERF_RETURN_IF_ERROR(EncodeSoftOutputs(cut, reply));
    if (plan_.outputs.has_overlay()) overlay_masks_.push_back(cut.mask);
    return work_.allowance.Spend(static_cast<int64_t>(reply.ByteSizeLong() - reply.id().size()));
  }

  absl::Status Describe(const cv::Mat1b& mask, v1::Segment& segment) const {
    const SegmentStatistics statistics = MeasureMask(work_.picture, mask, context_);
    segment = ToProto(statistics);
    KERF_RETURN_IF_ERROR(work_.allowance.CheckShapes(mask(statistics.box), context_));
    if (plan_.outputs.rle())
      *segment.mutable_rle() = ToProto(MaskToRle(mask, context_), plan_.size);
    if (plan_.outputs.has_polygons()) {
      *segment.mutable_polygons() =
          ToProto(MaskToPolygons(mask, plan_.polygon_tolerance, context_));
    }
    return absl::OkStatus();
  }

  absl::Status EncodeSoftOutputs(const Cut& cut, v1::ObjectResult& reply) const {
    const cv::Mat1b matte = SolveMatte(work_.picture, cut.mask, cut.hints, context_);
    if (plan_.outputs.alpha_png()) reply.set_alpha_png(EncodeGreyPng(matte, context_));
    if (!plan_.outputs.has_cutout()) return absl::OkStatus();
    absl::StatusOr<Cutout> cutout = EncodeCutout(work_.picture, matte, plan_.cutout, context_);
    KERF_RETURN_IF_ERROR(InField("outputs.cutout", cutout.status()));
    reply.set_cutout(std::move(cutout->file));
    *reply.mutable_cutout_box() = ToProto(cutout->source);
    return absl::OkStatus();
  }

  // Among several targets, a bad one fails alone.
  absl::Status Settle(int i, const absl::Status& status) {
    if (plan_.objects == 1 || !absl::IsInvalidArgument(status)) return status;
    v1::ObjectResult& reply = *response_.mutable_objects(i);
    reply = {};
    reply.set_id(target(i).id());
    reply.mutable_error()->set_code(status.raw_code());
    reply.mutable_error()->set_message(std::string(status.message()));
    return absl::OkStatus();
  }

  const v1::ObjectsTask& task_;
  Workspace& work_;
  const Plan& plan_;
  const Context& context_;
  v1::SegmentResponse& response_;
  std::vector<cv::Mat1b> overlay_masks_;
};

}  // namespace

absl::StatusOr<Picture> RunObjects(const v1::ObjectsTask& task, Workspace& work,
                                   v1::SegmentResponse& response) {
  ObjectsRun run(task, work, response);
  KERF_RETURN_IF_ERROR(work.plan.no_overlap ? run.RunWithoutOverlap() : run.RunIndependently());
  if (!work.plan.outputs.has_overlay()) return Picture();
  return DrawObjects(work.picture, run.overlay_masks(), work.context);
}

}  // namespace kerf
