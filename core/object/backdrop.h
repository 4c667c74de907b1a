// Studio pictures: an object on a plain or graded backdrop. A pale object there differs from the
// backdrop by less than its own shadow does, so colour cannot tell them apart. Sharpness can: the
// object has an outline, and the shadow fades.
#pragma once

#include <optional>

#include "core/context.h"
#include "core/object/energy.h"
#include "core/object/pyramid.h"

namespace kerf {

// Whether one smooth surface explains nearly all of the grid's rim.
bool HasPlainBackdrop(const Level& grid);

// Needs a grid fine enough for a shadow's edge to span several cells. Nothing, if it finds no
// outline: the object may be out of focus.
std::optional<Energy> BackdropEnergy(const Level& grid, float smoothness, const Context& context);

}  // namespace kerf
