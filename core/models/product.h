// Eigen is compiled for the oldest processors, where its own product is several times slower.
#pragma once

#include <Eigen/Core>

namespace kerf {

Eigen::MatrixXf Product(const Eigen::MatrixXf& left, const Eigen::MatrixXf& right);

}  // namespace kerf
