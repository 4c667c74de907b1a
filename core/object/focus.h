#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"

namespace kerf {

// Strokes do not say how large their object is, and a small one would get only a few cells of a
// grid over the whole picture. Takes quick looks, and returns the part of `crop` that holds the
// marked object with room to spare: all of it, unless that is much smaller.
cv::Rect FocusOnMarkedObject(const cv::Mat3b& rgb, const cv::Mat1b& marks, cv::Rect crop,
                             const Context& context);

}  // namespace kerf
