// Cuts one object out of a picture.
#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>

#include "absl/status/statusor.h"
#include "core/context.h"
#include "core/object/hints.h"
#include "core/picture.h"

namespace kerf {

enum class ObjectMethod {
  kAuto,    // Colour and texture together, coarse to fine.
  kNcst,    // Zhang et al.: the nonlinear compact structure tensor alone.
  kGrabCut  // Rother et al.: colour alone.
};

struct ObjectOptions {
  ObjectMethod method = ObjectMethod::kAuto;
  // Cap on rounds of refitting and cutting; at least 1.
  int max_iterations = 10;
  // Gaussians in each side's mixture; 1 to 8.
  int components = 5;
  // Multiplies the price of a border; 0 to 100. Higher gives rounder outlines.
  double smoothness = 1;
  // Whether to estimate ObjectResult::confidence.
  bool want_confidence = false;

  // INVALID_ARGUMENT, naming the option and its range.
  absl::Status Validate() const;
};

struct ObjectResult {
  // The picture's size: kObject or kBackground. All background where there is no object.
  cv::Mat1b mask;
  StopReason stop_reason = StopReason::kNothingToSolve;
  int iterations = 0;
  bool box_clipped = false;
  // An estimate of the mask's IoU with the true object, 0 to 1.
  double confidence = 0;
};

// A marked pixel is never overruled, and a fully transparent one is background. The result depends
// on the first three arguments alone. Thread-safe. Returns INVALID_ARGUMENT for hints that do not
// fit the picture; throws Interrupted when the context asks to stop.
absl::StatusOr<ObjectResult> SegmentObject(const Picture& picture, const Hints& hints,
                                           const ObjectOptions& options,
                                           const Context& context = {});

// An upper bound on what SegmentObject allocates, its result included and its inputs not.
int64_t ObjectMemoryBytes(cv::Size size, const ObjectOptions& options);

}  // namespace kerf
