// The two tasks, from a decoded picture to their part of the reply.
#pragma once

#include "core/picture.h"
#include "server/job/memory_need.h"
#include "server/job/progress.h"

namespace kerf {

// What a task works with.
struct Workspace {
  const Plan& plan;
  const Picture& picture;
  const Context& context;
  Progress& progress;
  ReplyAllowance allowance;
};

// Each returns the drawn overlay if the plan wants one, and otherwise an empty picture.
absl::StatusOr<Picture> RunObjects(const v1::ObjectsTask& task, Workspace& work,
                                   v1::SegmentResponse& response);
absl::StatusOr<Picture> RunRegions(Workspace& work, v1::RegionsResult& reply);

}  // namespace kerf
