// Texture, as the local second moments of a two-dimensional field.
#pragma once

#include "core/context.h"
#include "core/features/planes.h"

namespace kerf {

// Zhang et al.'s nonlinear compact structure tensor: (Ix, Iy, R, G, B) projected on the picture's
// two leading principal axes, then the outer product, diffused. Planes: xx, xy, yy.
Planes CompactStructureTensor(const Planes& rgb, const Context& context = {});

// The structure tensor of the grey gradient of `detail`, at a `size` up to four times smaller,
// in coordinates where Euclidean distance makes sense: the logarithm of its trace, two for its
// anisotropy, and the logarithm of the trace at the coarser scale.
Planes TexturePlanes(const cv::Mat3b& detail, cv::Size size, const Context& context = {});

}  // namespace kerf
