// GrabCut ends near where it starts, and no one start suits both tight and loose boxes. So several
// quick runs on a coarse grid start from different guesses, and vote by how convincing they look.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/object/enclosure.h"
#include "core/object/scene.h"

namespace kerf {

// For each cell, the share of the vote that calls it object.
cv::Mat1f ScoutsVote(const Scene& scene, const Enclosure& enclosure, const Context& context);

}  // namespace kerf
