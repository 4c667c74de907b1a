#include "core/features/diffusion.h"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/features/diffusion.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/features/contrast.h"
#include "core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerf::HWY_NAMESPACE {

// Turns squared gradients into conductances, times the largest stable time step.
void TukeyConductance(float* squares, int count, float squared_cutoff) {
  ForEachVector<float>(count, [&](auto d, int i) HWY_ATTR {
    const auto rest = hn::ZeroIfNegative(
        hn::NegMulAdd(hn::LoadU(d, squares + i), hn::Set(d, 1 / squared_cutoff), hn::Set(d, 1)));
    hn::StoreU(hn::Mul(hn::Mul(rest, rest), hn::Set(d, 0.25F)), d, squares + i);
  });
}

// Moves heat across the links between each element and the one `offset` further on.
void Conduct(const float* from, const float* conductance, int count, int offset, float* to) {
  const auto flux = [&](auto d, int i) HWY_ATTR {
    return hn::Mul(hn::LoadU(d, conductance + i),
                   hn::Sub(hn::LoadU(d, from + i + offset), hn::LoadU(d, from + i)));
  };
  ForEachVector<float>(count - offset, [&](auto d, int i) HWY_ATTR {
    hn::StoreU(hn::Add(hn::LoadU(d, to + i), flux(d, i)), d, to + i);
  });
  ForEachVector<float>(count - offset, [&](auto d, int i) HWY_ATTR {
    hn::StoreU(hn::Sub(hn::LoadU(d, to + i + offset), flux(d, i)), d, to + i + offset);
  });
}

}  // namespace kerf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerf {

HWY_EXPORT(TukeyConductance);
HWY_EXPORT(Conduct);

namespace {

constexpr int kRight = 0;
constexpr int kDown = 2;

float Median(std::vector<float>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// Black and Sapiro's: sqrt(5) robust standard deviations of the gradient's magnitude.
float SquaredCutoff(const Planes& planes) {
  constexpr size_t kSamples = 1000;
  constexpr float kMadToDeviation = 1.4826F;
  // Flat artwork has no deviation at all.
  constexpr float kSmallest = 1e-6F;
  const cv::Mat1f squares = Contrast(planes, planes, kRight) + Contrast(planes, planes, kDown);
  std::vector<float> magnitudes;
  for (size_t i = 0; i < squares.total(); i += (squares.total() / kSamples) | 1) {
    magnitudes.push_back(std::sqrt(squares[0][i]));
  }
  const float median = Median(magnitudes);
  for (float& magnitude : magnitudes) magnitude = std::abs(magnitude - median);
  const float deviation = kMadToDeviation * Median(magnitudes);
  return std::max(kSmallest, 5 * deviation * deviation);
}

}  // namespace

void Diffuse(Planes& planes, int steps, const Context& context) {
  const int width = planes[0].cols;
  const int count = static_cast<int>(planes[0].total());
  const float squared_cutoff = SquaredCutoff(planes);
  cv::Mat1f next;
  for (int step = 0; step < steps; ++step) {
    context.Checkpoint();
    cv::Mat1f right = Contrast(planes, planes, kRight);
    cv::Mat1f down = Contrast(planes, planes, kDown);
    HWY_DYNAMIC_DISPATCH(TukeyConductance)(right[0], count, squared_cutoff);
    HWY_DYNAMIC_DISPATCH(TukeyConductance)(down[0], count, squared_cutoff);
    right.col(width - 1) = 0;
    for (cv::Mat1f& plane : planes) {
      plane.copyTo(next);
      HWY_DYNAMIC_DISPATCH(Conduct)(plane[0], right[0], count, 1, next[0]);
      HWY_DYNAMIC_DISPATCH(Conduct)(plane[0], down[0], count, width, next[0]);
      std::swap(plane, next);
    }
  }
}

}  // namespace kerf
#endif
