#include "server/job/job.h"

#include <memory>
#include <utility>

#include "server/errors.h"
#include "server/job/convert.h"
#include "server/job/tasks.h"

namespace kerf {
namespace {

absl::StatusOr<Picture> TakePicture(Job& job, const Context& context) {
  const std::unique_ptr<v1::Image> image(job.request.mutable_request()->release_image());
  if (image->has_raw()) return DecodeRaw(FromProto(image->raw()), context);
  absl::StatusOr<Picture> picture = DecodeImage(image->encoded(), job.plan.decode, context);
  KERF_RETURN_IF_ERROR(InField("image.encoded", picture.status()));
  return picture;
}

}  // namespace

absl::StatusOr<v1::SegmentResponse> RunJob(Job& job, Context context, const Listener& listener) {
  const Plan& plan = job.plan;
  Progress progress(plan, listener);
  if (listener.send) context.on_iteration = std::bind_front(&Progress::Report, &progress);

  progress.Enter(v1::STAGE_DECODE);
  const absl::StatusOr<Picture> picture = TakePicture(job, context);
  KERF_RETURN_IF_ERROR(picture.status());

  progress.Enter(v1::STAGE_SEGMENT);
  v1::SegmentResponse response;
  response.set_width(picture->rgb.cols);
  response.set_height(picture->rgb.rows);
  Workspace work{plan, *picture, context, progress, ReplyAllowance(plan)};
  const absl::StatusOr<Picture> overlay =
      plan.objects > 0 ? RunObjects(job.request.request().objects(), work, response)
                       : RunRegions(work, *response.mutable_regions());
  KERF_RETURN_IF_ERROR(overlay.status());

  if (plan.outputs.has_overlay()) {
    auto file = EncodeOverlay(*overlay, plan.overlay_format, context);
    KERF_RETURN_IF_ERROR(InField("outputs.overlay", file.status()));
    response.set_overlay(*std::move(file));
  }
  *response.mutable_timings() = progress.Finish();
  return response;
}

}  // namespace kerf
