// Structure tensors under Zhang et al.'s symmetrised KL distance,
// d^2(A, B) = (tr(A^-1 B + B^-1 A) - 4) / 4.
#pragma once

#include "core/features/contrast.h"
#include "core/features/planes.h"
#include "core/models/family.h"

namespace kerf {

// From planes xx, xy and yy, the six features that the family works on: those three with a
// multiple of the identity added, and the same three of the inverse.
Planes TensorFeatures(const Planes& tensor);

// d^2 between neighbours, relative to its mean.
Contrasts TensorContrasts(const Planes& features);

// A component is a mean tensor, and a variance: the mean d^2 from it.
class TensorFamily : public Family {
 public:
  bool IsQuadratic() const override { return false; }
  Terms SquaredDistance(const Terms& component) const override;
  Terms Cost(const Terms& component) const override;
};

}  // namespace kerf
