// The connected pieces of a mask.
#pragma once

#include <functional>
#include <opencv2/core/mat.hpp>

namespace kerf {

// The pieces of `mask` that hold a pixel of `anchors`.
cv::Mat1b PiecesTouching(const cv::Mat1b& mask, const cv::Mat1b& anchors);

// An Energy::tidy that keeps the pieces which hold an object mark.
std::function<cv::Mat1b(const cv::Mat1b&)> KeepingMarkedPieces(const cv::Mat1b& marks);

// An Energy::tidy that keeps the pieces which hold an object mark, or are at least `share` as large
// as the largest.
std::function<cv::Mat1b(const cv::Mat1b&)> KeepingMainPieces(const cv::Mat1b& marks, float share);

}  // namespace kerf
