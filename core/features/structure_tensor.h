// Texture, as the local second moments of a two-dimensional field.
#pragma once

#include "core/context.h"
#include "core/features/planes.h"

namespace kerf {

// Zhang et al.'s nonlinear compact structure tensor: (Ix, Iy, R, G, B) projected on the picture's
// two leading principal axes, then the outer product, diffused. Planes: xx, xy, yy.
Planes CompactStructureTensor(const Planes& rgb, const Context& context = {});

// The structure tensors of the grey gradient, at the scale of `detail` and at that of `size`, which
// is up to twice as coarse. Each gives three planes of `size` in which Euclidean distance makes
// sense: the logarithm of its trace, and two for its anisotropy.
Planes TexturePlanes(const cv::Mat3b& detail, cv::Size size, const Context& context = {});

}  // namespace kerf
