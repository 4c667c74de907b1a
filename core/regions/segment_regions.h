// Divides a picture into regions, with no hints.
#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>

#include "absl/status/statusor.h"
#include "core/context.h"
#include "core/picture.h"

namespace kerf {

enum class RegionMethod {
  kAuto,            // Multi-component cuts over superpixels, then a merge hierarchy.
  kMultiComponent,  // Li and Dong.
  kMapMl            // Chen et al., their baseline.
};

struct RegionOptions {
  RegionMethod method = RegionMethod::kAuto;
  // Cap on rounds of cutting and refitting; at least 1.
  int max_iterations = 10;
  // kAuto alone: 0 keeps the finest regions, 1 the coarsest.
  double coarseness = 0.5;
  // kAuto alone: this many regions where the picture has as many. 0 leaves it to `coarseness`.
  int region_count = 0;
  // The papers' methods alone: the price of a border. 0 takes the method's published value.
  double gamma = 0;

  // INVALID_ARGUMENT, naming the option and its range.
  absl::Status Validate() const;
};

struct RegionResult {
  // The picture's size. Regions are connected, and numbered from 0 in the order in which a
  // row-by-row scan meets them.
  cv::Mat1w labels;
  int region_count = 0;
  StopReason stop_reason = StopReason::kNothingToSolve;
  int iterations = 0;
};

// The result depends on the picture and the options alone. Thread-safe. Throws Interrupted when
// the context asks to stop.
absl::StatusOr<RegionResult> SegmentRegions(const Picture& picture, const RegionOptions& options,
                                            const Context& context = {});

// An upper bound on what SegmentRegions allocates, its result included and its inputs not.
int64_t RegionMemoryBytes(cv::Size size, const RegionOptions& options);

}  // namespace kerf
