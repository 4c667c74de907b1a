// How much neighbouring pixels differ.
#pragma once

#include <array>
#include <numbers>

#include "core/features/planes.h"

namespace kerf {

// A squared distance to the neighbour in each of min_cut.h's directions 0 to 3. It is 0 where the
// neighbour is off the grid.
using Contrasts = std::array<cv::Mat1f, 4>;

inline float StepLength(int direction) {
  return direction % 2 == 0 ? 1 : std::numbers::sqrt2_v<float>;
}

// The dot product of the step in `first` with the step in `second`, clamped at 0. With the same
// planes twice, that is the squared Euclidean distance.
cv::Mat1f Contrast(const Planes& first, const Planes& second, int direction);

// All four directions, divided by their common mean. `noise` is added to that mean, so that the
// faint grain of a flat picture is not mistaken for edges.
Contrasts RelativeContrasts(const Planes& first, const Planes& second, float noise);

}  // namespace kerf
