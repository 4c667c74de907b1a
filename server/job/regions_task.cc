#include "server/codec/overlay.h"
#include "server/errors.h"
#include "server/job/convert.h"
#include "server/job/tasks.h"

namespace kerf {

absl::StatusOr<Picture> RunRegions(Workspace& work, v1::RegionsResult& reply) {
  const Plan& plan = work.plan;
  const Context& context = work.context;
  const auto result = SegmentRegions(work.picture, plan.region_options, context);
  KERF_RETURN_IF_ERROR(InField("regions", result.status()));
  const cv::Mat1w& labels = result->labels;
  const int count = result->region_count;
  reply.set_stop_reason(ToProto(result->stop_reason));
  reply.set_iterations(result->iterations);

  work.progress.Enter(v1::STAGE_ENCODE);
  const auto regions = MeasureRegions(work.picture, labels, count, context);
  for (const SegmentStatistics& region : regions) *reply.add_segments() = ToProto(region);
  KERF_RETURN_IF_ERROR(work.allowance.CheckShapes(labels, context));
  if (plan.outputs.rle()) {
    const std::vector<RleCounts> runs = RegionsToRle(labels, count, context);
    for (int i = 0; i < count; ++i) {
      *reply.mutable_segments(i)->mutable_rle() = ToProto(runs[i], plan.size);
    }
  }
  if (plan.outputs.has_polygons()) {
    const auto outlines = RegionsToPolygons(labels, count, plan.polygon_tolerance, context);
    for (int i = 0; i < count; ++i) {
      *reply.mutable_segments(i)->mutable_polygons() = ToProto(outlines[i]);
    }
  }
  if (plan.outputs.labels_png()) reply.set_labels_png(EncodeLabelPng(labels, context));
  if (plan.outputs.labels_raw()) reply.set_labels_raw(RawBytes(labels));
  if (!plan.outputs.has_overlay()) return Picture();
  return DrawRegions(work.picture, labels, regions, context);
}

}  // namespace kerf
