// GrabCut ends near where it starts, and no one start suits both tight and loose hints. So several
// quick runs over patches start from different guesses, and vote by how convincing they look.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/object/briefing.h"
#include "core/object/patches.h"

namespace kerf {

// The share of the vote that calls each cell object.
cv::Mat1f SendScouts(const Patches& patches, const Briefing& briefing, const Context& context);

}  // namespace kerf
