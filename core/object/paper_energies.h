// The published methods, as printed: no prior, and each side's mixture started from the hints.
#pragma once

#include "core/context.h"
#include "core/object/energy.h"
#include "core/object/pyramid.h"
#include "core/object/segment_object.h"

namespace kerf {

// Rother, Kolmogorov and Blake: Gaussian mixtures of RGB.
Energy GrabCutEnergy(const Level& grid, const ObjectOptions& options);

// Zhang, Yuan, Liu and Li: mixtures of nonlinear compact structure tensors.
Energy NcstEnergy(const Level& grid, const ObjectOptions& options, const Context& context);

}  // namespace kerf
