// How alike each two patches are, which serves the scouts in place of mixtures: a patch looks like
// a side to the degree that the side's patches are like it.
#pragma once

#include <Eigen/Core>
#include <array>

#include "core/object/patches.h"

namespace kerf {

// Patches are alike by colour, by texture, and by falling into one region early.
enum LikenessKind { kByColour, kByTexture, kByRegion, kLikenessKinds };

// Symmetric, and from 0 to 1.
using Likenesses = std::array<Eigen::MatrixXf, kLikenessKinds>;

Likenesses MeasureLikenesses(const Patches& patches);

// The logarithm of each patch's mean likeness to the given areas of all patches, plus a floor.
PerPatch LogDensity(const Eigen::MatrixXf& likeness, const PerPatch& areas, float floor);

}  // namespace kerf
