// The connected pieces of a mask.
#pragma once

#include <opencv2/core/mat.hpp>

namespace kerf {

// The pieces of `mask` that hold a pixel of `anchors`.
cv::Mat1b PiecesTouching(const cv::Mat1b& mask, const cv::Mat1b& anchors);

// The pieces of `mask` whose summed `worth` is at least `share` of the best piece's, or that hold a
// pixel of `anchors`.
cv::Mat1b MainPieces(const cv::Mat1b& mask, const cv::Mat1f& worth, float share,
                     const cv::Mat1b& anchors);

}  // namespace kerf
