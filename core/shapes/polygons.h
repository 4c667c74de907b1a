// Outlines of segments as polygons with holes, and back.
#pragma once

#include <opencv2/core/mat.hpp>
#include <vector>

#include "absl/status/statusor.h"
#include "core/context.h"

namespace kerf {

// Closed: the last point joins the first, and does not repeat it. Whole coordinates are pixels'
// corners.
using Ring = std::vector<cv::Point2d>;

struct Polygon {
  Ring outer;               // Traced clockwise on the screen.
  std::vector<Ring> holes;  // Traced anticlockwise.
};

// One polygon for each 4-connected piece. No ring strays more than `tolerance` pixels from the
// true outline, or has fewer than three points; at 0, FillPolygons gives the mask back exactly.
std::vector<Polygon> MaskToPolygons(const cv::Mat1b& mask, double tolerance,
                                    const Context& context = {});

// Indexed by label. One pass, however many regions there are.
std::vector<std::vector<Polygon>> RegionsToPolygons(const cv::Mat1w& labels, int count,
                                                    double tolerance, const Context& context = {});

// 255 where a pixel's centre lies in some polygon and outside that polygon's holes, else 0. Rings
// may run either way, and overhang. INVALID_ARGUMENT for a ring of under three points, or a
// coordinate that is not finite.
absl::StatusOr<cv::Mat1b> FillPolygons(const std::vector<Polygon>& polygons, cv::Size size,
                                       const Context& context = {});

}  // namespace kerf
