// The region methods. Each shrinks the pyramid as far as it needs, and labels the last level with
// 4-connected regions, numbered from 0 without gaps but in any order.
#pragma once

#include "core/context.h"
#include "core/regions/pyramid.h"
#include "core/regions/segment_regions.h"

namespace kerf {

// A little more than a Berkeley photograph has, which is what the papers' constants suit. No method
// looks at more pixels than this, except to settle borders.
inline constexpr int kDetailPixels = 160'000;
// kAuto measures texture at that size, and all else at this one.
inline constexpr int kWorkingPixels = kDetailPixels / 4;

RegionResult FindAutoRegions(RgbPyramid& pyramid, const RegionOptions& options,
                             const Context& context);

// kMultiComponent and kMapMl.
RegionResult FindPaperRegions(RgbPyramid& pyramid, const RegionOptions& options,
                              const Context& context);

}  // namespace kerf
