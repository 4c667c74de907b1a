// Carries a cut from the grid up to full resolution, settling its border at each level.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/object/pyramid.h"

namespace kerf {

// Writes kObject or kBackground over the unknown marks of every level, and so of the picture's own
// trimap, which the first level shares.
void SettleBorder(const cv::Mat1b& labels, float smoothness, Pyramid& pyramid,
                  const Context& context);

}  // namespace kerf
