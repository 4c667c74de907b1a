#include "core/features/opponent_colour.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/features/opponent_colour.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerf::HWY_NAMESPACE {

// Added to the brightness before dividing by it, since dark pixels' hues are mostly noise.
constexpr float kDarkness = 97.0F;
// Against brightness, at mid-grey. Hue tells objects apart better, but varies less.
constexpr float kRedGreenScale = 1.4F;
constexpr float kYellowBlueScale = 2.2F;

void OpponentRow(const cv::Mat3b& rgb, int y, Planes& colour) {
  ForEachVector<float>(rgb.cols, [&](auto d, int x) HWY_ATTR {
    const hn::Rebind<uint8_t, decltype(d)> bytes;
    hn::Vec<decltype(bytes)> r8, g8, b8;
    hn::LoadInterleaved3(bytes, rgb.ptr(y) + 3 * x, r8, g8, b8);
    const auto widen = [&](auto channel) HWY_ATTR {
      return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<decltype(d)>(), channel));
    };
    const auto times = [&](auto value, float factor)
                           HWY_ATTR { return hn::Mul(value, hn::Set(d, factor)); };
    const auto red = widen(r8), green = widen(g8), blue = widen(b8);
    const auto yellow = times(hn::Add(red, green), 0.5F);
    const auto brightness = times(hn::Add(hn::Add(red, green), blue), 1.0F / 3);
    const auto relative =
        hn::Div(hn::Set(d, 128 + kDarkness), hn::Add(brightness, hn::Set(d, kDarkness)));
    // Centred, which keeps the squares that the mixtures take small.
    hn::StoreU(hn::Sub(brightness, hn::Set(d, 128)), d, colour[0][y] + x);
    hn::StoreU(times(hn::Mul(hn::Sub(red, green), relative), kRedGreenScale), d, colour[1][y] + x);
    hn::StoreU(times(hn::Mul(hn::Sub(yellow, blue), relative), kYellowBlueScale), d,
               colour[2][y] + x);
  });
}

}  // namespace kerf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerf {

HWY_EXPORT(OpponentRow);

Planes OpponentColour(const cv::Mat3b& rgb) {
  Planes colour = NewPlanes(3, rgb.size());
  for (int y = 0; y < rgb.rows; ++y) HWY_DYNAMIC_DISPATCH(OpponentRow)(rgb, y, colour);
  return colour;
}

}  // namespace kerf
#endif
