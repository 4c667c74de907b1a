#pragma once

#include <opencv2/core/mat.hpp>
#include <span>

#include "core/context.h"
#include "core/object/hints.h"

namespace kerf {

// Paints kObject or kBackground, in order, on the pixels whose centres the brush covers and those
// that the line passes through. Coordinates are finite; what lies off the trimap is ignored.
void PaintStrokes(std::span<const Stroke> strokes, cv::Mat1b& trimap, const Context& context = {});

}  // namespace kerf
