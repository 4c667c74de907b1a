// The loop that all three region methods share: cut with the current models (MAP), then refit the
// models to the cut (ML).
#pragma once

#include <cstdint>
#include <functional>
#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/regions/components.h"
#include "core/regions/partition.h"
#include "core/regions/sites.h"

namespace kerf {

// What sets one method's loop apart from another's.
struct LoopPolicy {
  ComponentPolicy components;
  // Chooses which pixels move together in a round, given their labels; each site must lie within
  // one label. Unset, the superpixels do.
  std::function<Partition(const cv::Mat1i& labels, int round)> choose_sites;
  int max_rounds = 10;
  // The loop has converged once a round relabels no more than this share of the picture.
  double settled_share = 0.002;
  // The area of the full picture, for telemetry.
  int64_t picture_pixels = 0;
};

struct LoopResult {
  cv::Mat1i labels;  // Each pixel's. A label may have many connected pieces.
  StopReason stop_reason = StopReason::kMaxIterations;
  int rounds = 0;
};

LoopResult RunMapMl(const PixelField& field, const Partition& superpixels, const LoopPolicy& policy,
                    const Context& context);

}  // namespace kerf
