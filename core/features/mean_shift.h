// Mean-shift filtering (Comaniciu and Meer, 2002) with flat kernels.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"

namespace kerf {

// The colour of the mode that each pixel climbs to. The density is estimated from every second
// pixel of every second row.
cv::Mat3f MeanShiftModes(const cv::Mat3f& colours, int spatial_bandwidth, float range_bandwidth,
                         const Context& context = {});

}  // namespace kerf
