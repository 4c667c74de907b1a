#pragma once

#include "core/context.h"
#include "core/object/energy.h"
#include "core/object/grab_cut.h"
#include "core/object/pyramid.h"

namespace kerf {

// Minimise, telling the context of each round.
Labelling MinimiseInView(Energy& energy, const Pyramid& pyramid, int max_iterations,
                         const Context& context);

}  // namespace kerf
