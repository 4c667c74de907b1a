// What a worker does with a request: decode, segment, encode.
#pragma once

#include "server/job/plan.h"
#include "server/job/progress.h"

namespace kerf {

struct Job {
  v1::SegmentStreamRequest request;
  Plan plan;
};

// Frees the request's image once it is decoded. Throws Interrupted when the context asks to stop.
absl::StatusOr<v1::SegmentResponse> RunJob(Job& job, Context context, const Listener& listener);

}  // namespace kerf
