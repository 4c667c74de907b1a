// Measures segments. Here and throughout core/shapes, a mask is non-zero on its segment, and labels
// run from 0 to count - 1.
#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "core/context.h"
#include "core/picture.h"

namespace kerf {

// All zero for a segment without pixels.
struct SegmentStatistics {
  int64_t area = 0;
  cv::Rect box;
  // The mean of the pixels' centres, so (0.5, 0.5) for the top left pixel alone.
  cv::Point2d centroid;
  // R, G, B, each 0 to 255.
  cv::Vec3d mean_colour;
};

SegmentStatistics MeasureMask(const Picture& picture, const cv::Mat1b& mask,
                              const Context& context = {});

// The box alone.
cv::Rect BoundingBox(const cv::Mat1b& mask, const Context& context = {});

// Indexed by label.
std::vector<SegmentStatistics> MeasureRegions(const Picture& picture, const cv::Mat1w& labels,
                                              int count, const Context& context = {});

}  // namespace kerf
