#include "core/models/costs.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/models/costs.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// Only after highway.h.
#include <hwy/contrib/math/math-inl.h>

#include "core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerf::HWY_NAMESPACE {

// Coefficients by term and then by component, as the kernel reads them.
using Table = std::array<std::array<float, kMaxComponents>, kMaxTerms>;

// Each step runs over a block of pixels before the next begins. As one loop, the steps would make a
// chain too long for the processor to overlap with the next pixels'.
constexpr int kBlock = 256;
using Block = std::array<float, kBlock>;

// Stores four components' costs at `at` in their blocks. Four sums at once hide the multiplier's
// latency.
template <class D>
HWY_INLINE void FourCosts(D d, std::span<const float* const> features, int pixel, bool quadratic,
                          const Table& table, int first, Block* costs, int at) {
  const auto coefficient = [&](int term, int k)
                               HWY_ATTR { return hn::Set(d, table[term][first + k]); };
  auto c0 = coefficient(0, 0), c1 = coefficient(0, 1), c2 = coefficient(0, 2),
       c3 = coefficient(0, 3);
  int term = 1;
  const auto add = [&](auto value) HWY_ATTR {
    c0 = hn::MulAdd(value, coefficient(term, 0), c0);
    c1 = hn::MulAdd(value, coefficient(term, 1), c1);
    c2 = hn::MulAdd(value, coefficient(term, 2), c2);
    c3 = hn::MulAdd(value, coefficient(term, 3), c3);
    ++term;
  };
  const auto feature = [&](size_t i) HWY_ATTR { return hn::LoadU(d, features[i] + pixel); };
  for (size_t i = 0; i < features.size(); ++i) add(feature(i));
  for (size_t i = 0; quadratic && i < features.size(); ++i) {
    for (size_t j = 0; j <= i; ++j) add(hn::Mul(feature(i), feature(j)));
  }
  hn::StoreU(c0, d, &costs[first][at]);
  hn::StoreU(c1, d, &costs[first + 1][at]);
  hn::StoreU(c2, d, &costs[first + 2][at]);
  hn::StoreU(c3, d, &costs[first + 3][at]);
}

// exp(-x) for x >= 0, as (1 - x / 32)^32: never off by more than 0.01, at a third of the price.
template <class D>
HWY_INLINE hn::Vec<D> RoughDecay(D d, hn::Vec<D> x) {
  // The floor keeps the powers clear of denormal numbers, which are slow.
  auto power = hn::Max(hn::NegMulAdd(x, hn::Set(d, 1.0F / 32), hn::Set(d, 1)), hn::Set(d, 0.5F));
  for (int i = 0; i < 5; ++i) power = hn::Mul(power, power);
  return power;
}

void FindLowest(std::span<const Block> costs, int pixels, float* lowest, int* cheapest) {
  ForEachVector<float>(pixels, [&](auto d, int at) HWY_ATTR {
    const hn::RebindToSigned<decltype(d)> ints;
    auto low = hn::LoadU(d, &costs[0][at]);
    auto which = hn::Zero(ints);
    for (int k = 1; k < std::ssize(costs); ++k) {
      const auto cost = hn::LoadU(d, &costs[k][at]);
      which = hn::IfThenElse(hn::RebindMask(ints, hn::Lt(cost, low)), hn::Set(ints, k), which);
      low = hn::Min(low, cost);
    }
    hn::StoreU(low, d, lowest + at);
    hn::StoreU(which, ints, cheapest + at);
  });
}

void Soften(std::span<const Block> costs, int pixels, float* lowest) {
  Block sums = {};
  for (const Block& cost : costs) {
    ForEachVector<float>(pixels, [&](auto d, int at) HWY_ATTR {
      const auto excess = hn::Sub(hn::LoadU(d, &cost[at]), hn::LoadU(d, lowest + at));
      hn::StoreU(hn::Add(hn::LoadU(d, &sums[at]), RoughDecay(d, excess)), d, &sums[at]);
    });
  }
  ForEachVector<float>(pixels, [&](auto d, int at) HWY_ATTR {
    const auto discount = hn::Log(d, hn::LoadU(d, &sums[at]));
    hn::StoreU(hn::Sub(hn::LoadU(d, lowest + at), discount), d, lowest + at);
  });
}

void CostKernel(const Planes& features, bool quadratic, std::span<const Terms> coefficients,
                Minimum minimum, Costs& out) {
  const int count = static_cast<int>(coefficients.size());
  const std::vector<const float*> starts = Starts(features);
  Table table = {};
  for (int k = 0; k < count; ++k) {
    for (int term = 0; term < kMaxTerms; ++term) table[term][k] = coefficients[k][term];
  }
  HWY_ALIGN Block blocks[kMaxComponents];
  const std::span<const Block> costs(blocks, count);
  for (int start = 0, total = static_cast<int>(out.cost.total()); start < total; start += kBlock) {
    const int pixels = std::min(kBlock, total - start);
    for (int k = 0; k < count; k += 4) {
      ForEachVector<float>(pixels, [&](auto d, int at) HWY_ATTR {
        FourCosts(d, starts, start + at, quadratic, table, k, blocks, at);
      });
    }
    FindLowest(costs, pixels, out.cost[0] + start, out.cheapest[0] + start);
    if (minimum == Minimum::kSoft) Soften(costs, pixels, out.cost[0] + start);
  }
}

void EvidenceKernel(const float* object, const float* background, float knee, int count,
                    float* out) {
  ForEachVector<float>(count, [&](auto d, int i) HWY_ATTR {
    const auto difference = hn::Sub(hn::LoadU(d, background + i), hn::LoadU(d, object + i));
    const auto size =
        hn::Log(d, hn::MulAdd(hn::Abs(difference), hn::Set(d, 1 / knee), hn::Set(d, 1)));
    hn::StoreU(hn::CopySign(hn::Mul(size, hn::Set(d, knee)), difference), d, out + i);
  });
}

}  // namespace kerf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerf {

HWY_EXPORT(CostKernel);
HWY_EXPORT(EvidenceKernel);

Costs EvaluateCosts(const Planes& features, bool quadratic, std::span<const Terms> coefficients,
                    Minimum minimum) {
  Costs costs = {cv::Mat1f(features[0].size()), cv::Mat1i(features[0].size())};
  HWY_DYNAMIC_DISPATCH(CostKernel)(features, quadratic, coefficients, minimum, costs);
  return costs;
}

namespace {

// With the count of features known, the loops over them unroll.
template <size_t Dimensions>
void AddTerms(const Planes& features, bool quadratic, const cv::Mat1i& component, Terms* sums) {
  if constexpr (Dimensions < kMaxDimensions) {
    if (features.size() > Dimensions)
      return AddTerms<Dimensions + 1>(features, quadratic, component, sums);
  }
  const std::vector<const float*> starts = Starts(features);
  const int* components = component[0];
  for (size_t pixel = 0, total = component.total(); pixel < total; ++pixel) {
    // In double: a covariance is a small difference of these large sums.
    std::array<double, Dimensions> x;
    double* sum = sums[components[pixel]].data();
    *sum++ += 1;
    for (size_t i = 0; i < Dimensions; ++i) *sum++ += x[i] = starts[i][pixel];
    if (!quadratic) continue;
    for (size_t i = 0; i < Dimensions; ++i) {
      for (size_t j = 0; j <= i; ++j) *sum++ += x[i] * x[j];
    }
  }
}

}  // namespace

std::vector<Terms> SumTerms(const Planes& features, bool quadratic, const cv::Mat1i& component,
                            int count) {
  std::vector<Terms> sums(count);
  AddTerms<1>(features, quadratic, component, sums.data());
  return sums;
}

cv::Mat1f Evidence(const cv::Mat1f& object_cost, const cv::Mat1f& background_cost, float knee) {
  cv::Mat1f evidence(object_cost.size());
  HWY_DYNAMIC_DISPATCH(EvidenceKernel)(object_cost[0], background_cost[0], knee,
                                       static_cast<int>(evidence.total()), evidence[0]);
  return evidence;
}

}  // namespace kerf
#endif
