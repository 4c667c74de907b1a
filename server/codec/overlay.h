// Draws results over their picture, for people to look at. Each function returns an opaque picture
// of the same size, for EncodeOverlay, and allocates at most OverlayMemoryBytes.
#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "core/context.h"
#include "core/picture.h"
#include "core/shapes/statistics.h"

namespace kerf {

// Dims the background and outlines each mask in a colour of its own.
Picture DrawObjects(const Picture& picture, const std::vector<cv::Mat1b>& masks,
                    const Context& context = {});

// Washes each region with its mean colour and draws the borders. `regions` are MeasureRegions'.
Picture DrawRegions(const Picture& picture, const cv::Mat1w& labels,
                    std::vector<SegmentStatistics> regions, const Context& context = {});

int64_t OverlayMemoryBytes(cv::Size size);

}  // namespace kerf
