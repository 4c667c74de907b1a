// Finds the object's own colours where a matte says that they are mixed with the background's.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/picture.h"

namespace kerf {

// Fills `foreground`, which has the size of `area`, a part of the picture. Pixels that are wholly
// the object's keep their colour, and those that are wholly background become black.
void EstimateForeground(const Picture& picture, const cv::Mat1b& matte, cv::Rect area,
                        cv::Mat3b foreground, const Context& context = {});

// An upper bound on what EstimateForeground allocates.
int64_t ForegroundMemoryBytes(cv::Size size);

}  // namespace kerf
