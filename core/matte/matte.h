// Softens a hard cut into an alpha matte, for hair, fur and blurred edges.
#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/object/hints.h"
#include "core/picture.h"

namespace kerf {

// The object's opacity at each pixel, solved over the trimap's unknown area or else in a band
// around the cut. `mask` is what SegmentObject made of the same picture and hints. A marked pixel
// is never overruled, and none is more opaque than it is in the picture. The result does not
// depend on the context. Thread-safe. Throws Interrupted when the context asks to stop.
cv::Mat1b SolveMatte(const Picture& picture, const cv::Mat1b& mask, const Hints& hints,
                     const Context& context = {});

// An upper bound on what SolveMatte allocates, its result included and its inputs not.
int64_t MatteMemoryBytes(cv::Size size);

}  // namespace kerf
