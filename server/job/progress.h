// Times a job's stages, and turns them and its iterations into events.
#pragma once

#include <functional>

#include "core/context.h"
#include "kerf/v1/kerf.pb.h"
#include "server/job/plan.h"

namespace kerf {

// Both are empty when nobody is listening.
struct Listener {
  std::function<void(v1::SegmentStreamResponse)> send;
  std::function<bool()> is_behind;
};

class Progress {
 public:
  Progress(const Plan& plan, const Listener& listener) : plan_(plan), listener_(listener) {}

  // Announces the stage, and counts the time from now on towards it.
  void Enter(v1::Stage stage);
  // The same in silence: several objects go back and forth between two stages.
  void CountTowards(v1::Stage stage);

  void set_target(int target) { target_ = target; }
  void Report(const Iteration& iteration) const;

  v1::Timings Finish();

 private:
  const Plan& plan_;
  const Listener& listener_;
  const Clock::time_point start_ = Clock::now();
  Clock::time_point stage_start_ = start_;
  v1::Stage stage_ = v1::STAGE_DECODE;
  std::array<double, v1::Stage_ARRAYSIZE> stage_ms_{};
  int target_ = 0;
};

}  // namespace kerf
