#pragma once

#include "core/context.h"
#include "core/features/planes.h"

namespace kerf {

// Perona-Malik diffusion with Tukey's biweight: evens out each area, and keeps the borders between
// areas sharp. The planes share one conductance, whose cut-off comes from their own gradients.
void Diffuse(Planes& planes, int steps, const Context& context = {});

}  // namespace kerf
