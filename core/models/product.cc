#include "core/models/product.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/models/product.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerf::HWY_NAMESPACE {

// Four columns at a time, so that their sums hide each other's latency. Past the last, it repeats.
void ProductKernel(const Eigen::MatrixXf& left, const Eigen::MatrixXf& right,
                   Eigen::MatrixXf& product) {
  const int rows = static_cast<int>(left.rows());
  for (Eigen::Index first = 0; first < right.cols(); first += 4) {
    const auto column = [&](int i) { return std::min(first + i, right.cols() - 1); };
    const float *r0 = &right(0, column(0)), *r1 = &right(0, column(1)), *r2 = &right(0, column(2)),
                *r3 = &right(0, column(3));
    ForEachVector<float>(rows, [&](auto d, int row) HWY_ATTR {
      auto s0 = hn::Zero(d), s1 = s0, s2 = s0, s3 = s0;
      for (Eigen::Index k = 0; k < left.cols(); ++k) {
        const auto values = hn::LoadU(d, &left(row, k));
        s0 = hn::MulAdd(values, hn::Set(d, r0[k]), s0);
        s1 = hn::MulAdd(values, hn::Set(d, r1[k]), s1);
        s2 = hn::MulAdd(values, hn::Set(d, r2[k]), s2);
        s3 = hn::MulAdd(values, hn::Set(d, r3[k]), s3);
      }
      hn::StoreU(s0, d, &product(row, column(0)));
      hn::StoreU(s1, d, &product(row, column(1)));
      hn::StoreU(s2, d, &product(row, column(2)));
      hn::StoreU(s3, d, &product(row, column(3)));
    });
  }
}

}  // namespace kerf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerf {

HWY_EXPORT(ProductKernel);

Eigen::MatrixXf Product(const Eigen::MatrixXf& left, const Eigen::MatrixXf& right) {
  Eigen::MatrixXf product(left.rows(), right.cols());
  HWY_DYNAMIC_DISPATCH(ProductKernel)(left, right, product);
  return product;
}

}  // namespace kerf
#endif
