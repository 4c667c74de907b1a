#include "core/features/contrast.h"

#include <algorithm>
#include <opencv2/core.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/features/contrast.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/cut/min_cut.h"
#include "core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerf::HWY_NAMESPACE {

void StepProducts(const Planes& first, const Planes& second, int offset, int count, float* out) {
  const std::vector<const float*> left = Starts(first), right = Starts(second);
  ForEachVector<float>(count, [&](auto d, int i) HWY_ATTR {
    const auto step = [&](const float* plane) HWY_ATTR {
      return hn::Sub(hn::LoadU(d, plane + i + offset), hn::LoadU(d, plane + i));
    };
    auto sum = hn::Zero(d);
    for (size_t p = 0; p < left.size(); ++p) sum = hn::MulAdd(step(left[p]), step(right[p]), sum);
    hn::StoreU(hn::ZeroIfNegative(sum), d, out + i);
  });
}

}  // namespace kerf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerf {

HWY_EXPORT(StepProducts);

cv::Mat1f Contrast(const Planes& first, const Planes& second, int direction) {
  cv::Mat1f contrast(first[0].size());
  const int dx = kNeighbourDx[direction];
  const int offset = kNeighbourDy[direction] * contrast.cols + dx;
  const int total = static_cast<int>(contrast.total());
  const int count = std::max(0, total - offset);
  // The planes are walked as one long row, and the steps that wrapped round are cleared after.
  HWY_DYNAMIC_DISPATCH(StepProducts)(first, second, offset, count, contrast[0]);
  std::fill(contrast[0] + count, contrast[0] + total, 0.0F);
  for (int y = 0; dx != 0 && y < contrast.rows; ++y)
    contrast(y, dx > 0 ? contrast.cols - 1 : 0) = 0;
  return contrast;
}

Contrasts RelativeContrasts(const Planes& first, const Planes& second, float noise) {
  Contrasts contrasts;
  double mean = noise;
  for (int direction = 0; direction < 4; ++direction) {
    contrasts[direction] = Contrast(first, second, direction);
    mean += cv::mean(contrasts[direction])[0] / 4;
  }
  for (cv::Mat1f& contrast : contrasts) contrast *= 1 / mean;
  return contrasts;
}

}  // namespace kerf
#endif
