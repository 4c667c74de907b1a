#pragma once

#include <utility>
#include <vector>

#include "core/models/family.h"

namespace kerf {

// Gaussians with full covariance.
class GaussianFamily : public Family {
 public:
  // One positive variance a feature, added to every covariance so that flat areas stay finite.
  explicit GaussianFamily(std::vector<float> ridge) : ridge_(std::move(ridge)) {}

  bool IsQuadratic() const override { return true; }
  Terms SquaredDistance(const Terms& component) const override;
  Terms Cost(const Terms& component) const override;

 private:
  std::vector<float> ridge_;
};

}  // namespace kerf
