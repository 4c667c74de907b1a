// Drops the points of a traced outline that a tolerance allows.
#pragma once

#include <vector>

#include "core/context.h"
#include "core/shapes/polygons.h"

namespace kerf {

struct Corner {
  cv::Point point;
  // Three segments meet here, the outside of the picture counting as one.
  bool junction = false;
};

// Junctions stay, and the stretch between two is simplified alike in either direction, so that
// neighbouring regions keep the same border.
Ring SimplifyOutline(std::vector<Corner> outline, double tolerance, const Context& context);

}  // namespace kerf
