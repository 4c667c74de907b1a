// Validates a request and prices it, from headers alone, before it may join the queue.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/object/segment_object.h"
#include "core/regions/segment_regions.h"
#include "kerf/v1/kerf.pb.h"
#include "server/codec/cutout.h"
#include "server/codec/decode.h"
#include "server/limits.h"

namespace kerf {

// A valid request's options, with every default filled in.
struct Plan {
  cv::Size size;
  DecodeOptions decode;
  int64_t decode_bytes = 0;

  int objects = 0;  // 0 for the regions task.
  const char* method_name = "";
  ObjectOptions object_options;
  RegionOptions region_options;
  bool no_overlap = false;

  v1::Outputs outputs;
  double polygon_tolerance = 1;
  CutoutOptions cutout;
  OutputFormat overlay_format = OutputFormat::kPng;
  int preview_side = 0;

  bool is_large = false;
  bool borrows_workers = false;
  // Upper bounds on memory: for the request as it waits, for the reply, and for the whole job.
  int64_t request_bytes = 0;
  int64_t reply_bytes = 0;
  int64_t run_bytes = 0;

  bool needs_matte() const { return outputs.alpha_png() || outputs.has_cutout(); }
};

// INVALID_ARGUMENT names the field; RESOURCE_EXHAUSTED names the limit. A target's hints are left
// for the job to judge, so that each target can fail alone.
absl::StatusOr<Plan> MakePlan(const v1::SegmentStreamRequest& request, const Limits& limits,
                              FormatSet formats);

}  // namespace kerf
