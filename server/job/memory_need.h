// Bounds the memory that a job will use, from the bounds that its steps state.
#pragma once

#include "server/job/plan.h"

namespace kerf {

// Fills in the plan's bounds on memory. RESOURCE_EXHAUSTED if the job could never fit the budget.
absl::Status PlanMemory(const v1::SegmentRequest& request, const Limits& limits, Plan& plan);

// A transport holds a reply and its serialised form at once, and base64 is a third longer.
inline int64_t SendingBytes(int64_t reply_bytes) { return reply_bytes * 7 / 3; }

// What is left of Plan::reply_bytes as a reply is built. The sizes of most outputs are known only
// then, and reserving their worst cases for every object would turn ordinary requests away.
class ReplyAllowance {
 public:
  explicit ReplyAllowance(const Plan& plan) : plan_(plan), left_(plan.reply_bytes) {}

  // Each gives RESOURCE_EXHAUSTED when there is no room.
  absl::Status Spend(int64_t bytes);
  // To be asked before tracing the RLE or polygons that the plan wants of these labels.
  absl::Status CheckShapes(const cv::Mat& labels, const Context& context) const;

 private:
  absl::Status Exceeded() const;

  const Plan& plan_;
  int64_t left_;
};

}  // namespace kerf
