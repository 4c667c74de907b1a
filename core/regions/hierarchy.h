// Merges superpixels into regions, the least convincing border first.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/regions/cues.h"
#include "core/regions/partition.h"
#include "core/regions/region_graph.h"

namespace kerf {

// A border's cost is the log odds that a person would draw it. `cut_labels` holds each pixel's
// label from the multi-component cut, whose borders count as evidence.
Partition MergeHierarchy(const Partition& superpixels, const Cues& cues,
                         const cv::Mat1i& cut_labels, const MergeLimits& limits,
                         const Context& context);

}  // namespace kerf
