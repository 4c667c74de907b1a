#include "server/job/progress.h"

#include <algorithm>
#include <utility>

#include "server/codec/encode.h"

namespace kerf {
namespace {

double Milliseconds(Clock::duration time) { return Seconds(time).count() * 1000; }

cv::Size PreviewSize(cv::Size size, int side) {
  const double scale = std::min(1.0, static_cast<double>(side) / std::max(size.width, size.height));
  return {std::max(1, cvRound(size.width * scale)), std::max(1, cvRound(size.height * scale))};
}

}  // namespace

void Progress::Enter(v1::Stage stage) {
  CountTowards(stage);
  if (!listener_.send) return;
  v1::SegmentStreamResponse event;
  event.set_stage(stage);
  listener_.send(std::move(event));
}

void Progress::CountTowards(v1::Stage stage) {
  const Clock::time_point now = Clock::now();
  stage_ms_[std::exchange(stage_, stage)] += Milliseconds(now - std::exchange(stage_start_, now));
}

void Progress::Report(const Iteration& iteration) const {
  v1::SegmentStreamResponse event;
  v1::Iteration& round = *event.mutable_iteration();
  round.set_index(iteration.index);
  round.set_target(target_);
  round.set_energy(iteration.data_energy + iteration.pair_energy);
  round.set_data_energy(iteration.data_energy);
  round.set_pair_energy(iteration.pair_energy);
  round.set_kl_divergence(iteration.kl_divergence);
  round.set_changed_pixels(static_cast<uint32_t>(iteration.changed_pixels));
  round.set_labels(iteration.labels);
  round.set_components(iteration.components);
  round.set_elapsed_ms(Milliseconds(Clock::now() - start_));
  if (plan_.preview_side > 0 && iteration.preview && !listener_.is_behind()) {
    round.set_preview_png(
        EncodeGreyPng(iteration.preview(PreviewSize(plan_.size, plan_.preview_side))));
  }
  listener_.send(std::move(event));
}

v1::Timings Progress::Finish() {
  CountTowards(stage_);
  v1::Timings timings;
  timings.set_decode_ms(stage_ms_[v1::STAGE_DECODE]);
  timings.set_segment_ms(stage_ms_[v1::STAGE_SEGMENT]);
  timings.set_encode_ms(stage_ms_[v1::STAGE_ENCODE]);
  return timings;
}

}  // namespace kerf
