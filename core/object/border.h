// Carries a cut from the grid up to full resolution, settling its border at each level.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/object/cue.h"
#include "core/object/pyramid.h"

namespace kerf {

// Writes kObject or kBackground over the unknown marks of every level, and so of the picture's own
// trimap, which the first level shares. Given the grid's `colour` cue, it also recovers parts and
// holes that were too thin for the grid.
void SettleBorder(const cv::Mat1b& labels, const Cue* colour, float smoothness, Pyramid& pyramid,
                  const Context& context);

}  // namespace kerf
