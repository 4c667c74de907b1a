// What a mixture needs to know of its components' kind.
//
// For Gaussians and tensors alike, a distance or a negative log-likelihood is linear in a few
// "terms" of the pixel, and a component is fitted from the means of those same terms. So one
// kernel and one k-means serve both.
#pragma once

#include <array>
#include <numeric>

namespace kerf {

inline constexpr int kMaxDimensions = 6;
inline constexpr int kMaxTerms = 1 + kMaxDimensions * (kMaxDimensions + 3) / 2;

// One number a term. The terms are 1; each feature; and, in a quadratic family, the product of
// features i and j for each i and each j <= i.
using Terms = std::array<double, kMaxTerms>;

inline double Dot(const Terms& first, const Terms& second) {
  return std::inner_product(first.begin(), first.end(), second.begin(), 0.0);
}

// A component is given by the mean of the terms over its pixels.
class Family {
 public:
  virtual ~Family() = default;

  virtual bool IsQuadratic() const = 0;
  // Coefficients of the squared distance to the component's centre.
  virtual Terms SquaredDistance(const Terms& component) const = 0;
  // Coefficients of the component's negative log-likelihood.
  virtual Terms Cost(const Terms& component) const = 0;
};

}  // namespace kerf
