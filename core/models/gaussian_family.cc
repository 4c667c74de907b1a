#include "core/models/gaussian_family.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <numbers>

namespace kerf {
namespace {

using Vector = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kMaxDimensions>;
using Matrix =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMaxDimensions, kMaxDimensions>;

Vector MeanOf(const Terms& component, int dimensions) {
  return Eigen::Map<const Vector>(&component[1], dimensions);
}

// The coefficients of (x - mean)' form (x - mean) + constant.
Terms Expand(const Matrix& form, const Vector& mean, double constant) {
  const Vector pull = form.lazyProduct(mean);
  Terms terms = {constant + mean.dot(pull)};
  int term = 1;
  for (const double slope : pull) terms[term++] = -2 * slope;
  for (int i = 0; i < mean.size(); ++i) {
    for (int j = 0; j <= i; ++j) terms[term++] = (i == j ? 1 : 2) * form(i, j);
  }
  return terms;
}

}  // namespace

Terms GaussianFamily::SquaredDistance(const Terms& component) const {
  const int dimensions = static_cast<int>(ridge_.size());
  return Expand(Matrix::Identity(dimensions, dimensions), MeanOf(component, dimensions), 0);
}

Terms GaussianFamily::Cost(const Terms& component) const {
  const int dimensions = static_cast<int>(ridge_.size());
  const Vector mean = MeanOf(component, dimensions);
  Matrix covariance(dimensions, dimensions);
  int term = 1 + dimensions;
  for (int i = 0; i < dimensions; ++i) {
    for (int j = 0; j <= i; ++j) {
      covariance(i, j) = covariance(j, i) = component[term++] - mean[i] * mean[j];
    }
    covariance(i, i) += ridge_[i];
  }
  const Eigen::LLT<Matrix> root(covariance);
  const double normaliser = std::log(root.matrixLLT().diagonal().prod()) +
                            dimensions * std::log(2 * std::numbers::pi) / 2;
  return Expand(root.solve(Matrix::Identity(dimensions, dimensions)) / 2, mean, normaliser);
}

}  // namespace kerf
