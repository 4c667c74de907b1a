// The superpixels that `auto` starts from.
#pragma once

#include "core/context.h"
#include "core/regions/cues.h"
#include "core/regions/partition.h"

namespace kerf {

// The watershed basins of the colour gradient, merged down to `count` if there are more. Each is
// 4-connected.
Partition WatershedSuperpixels(const Cues& cues, int count, const Context& context);

}  // namespace kerf
