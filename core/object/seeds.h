// The cells that each side's first model learns from, as trimaps.
#pragma once

#include <opencv2/core/mat.hpp>

namespace kerf {

// The outermost cells.
cv::Mat1b FrameCells(cv::Size size);

// GrabCut's start: the marks, with all that is unknown as object where no object is marked, and
// the frame as background where no background is.
cv::Mat1b PlainSeeds(const cv::Mat1b& marks);

// The marks, and the unknown cells whose `score` reaches one bound or the other.
cv::Mat1b ThresholdSeeds(const cv::Mat1b& marks, const cv::Mat1f& score, float object_from,
                         float background_to);

}  // namespace kerf
