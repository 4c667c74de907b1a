#include "core/models/product.h"

#include <gtest/gtest.h>

#include <opencv2/core.hpp>

#include "tests/core/instruction_sets.h"

namespace kerf {
namespace {

TEST(Product, MatchesEigensAtAnySize) {
  OnEachInstructionSet([] {
    cv::RNG random(1);
    const auto small_integer = [&] { return static_cast<float>(random.uniform(-9, 9)); };
    for (int trial = 0; trial < 30; ++trial) {
      const int rows = 1 + random(40), inner = 1 + random(9), columns = 1 + random(9);
      const Eigen::MatrixXf left = Eigen::MatrixXf::NullaryExpr(rows, inner, small_integer);
      const Eigen::MatrixXf right = Eigen::MatrixXf::NullaryExpr(inner, columns, small_integer);
      EXPECT_EQ(Product(left, right), left.lazyProduct(right).eval());
    }
  });
}

}  // namespace
}  // namespace kerf
