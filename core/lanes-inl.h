// What Kerf's Highway kernels share. Included once for each instruction set, after hwy/highway.h.
#if defined(KERF_CORE_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef KERF_CORE_LANES_INL_H_
#undef KERF_CORE_LANES_INL_H_
#else
#define KERF_CORE_LANES_INL_H_
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kerf::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Calls body(tag, index) to cover `count` elements: whole vectors first, then one lane at a time.
template <class T, class Body>
HWY_INLINE void ForEachVector(int count, const Body& body) {
  const hn::ScalableTag<T> whole;
  const int lanes = static_cast<int>(hn::Lanes(whole));
  int index = 0;
  for (; index + lanes <= count; index += lanes) body(whole, index);
  for (; index < count; ++index) body(hn::CappedTag<T, 1>(), index);
}

}  // namespace kerf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
