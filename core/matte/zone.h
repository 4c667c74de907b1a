// Decides where a matte is to be solved, and how coarsely, so that the work stays bounded however
// large the picture.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/matte/grid.h"
#include "core/object/hints.h"
#include "core/picture.h"

namespace kerf {

inline constexpr int kMostZoneCells = 600'000;
inline constexpr int kMostUnknownCells = 250'000;

struct Zone {
  Grid grid;
  // Over the whole picture: non-zero where the mask must stand as it is.
  cv::Mat1b pinned;
  // The rest are by cell.
  cv::Mat3b rgb;
  cv::Mat1b mask;  // How much of the cell the cut gave to the object.
  cv::Mat1b trimap;
  // The unknown area is a guess around the cut, not the user's word on where edges are soft.
  bool is_band = true;
};

// The trimap is empty where there is no object.
Zone FindZone(const Picture& picture, const cv::Mat1b& mask, const Hints& hints,
              const Context& context);

}  // namespace kerf
