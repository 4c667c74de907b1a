#include "core/features/resample.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <opencv2/imgproc.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/features/resample.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerf::HWY_NAMESPACE {

// Writes `pairs` pixels from twice as many in each of two rows.
void HalveRow(const uint8_t* upper, const uint8_t* lower, int pairs, uint8_t* half) {
  ForEachVector<uint16_t>(pairs, [&](auto d, int x) HWY_ATTR {
    // Two pixels make three little-endian words: RG, BR and GB.
    hn::Vec<decltype(d)> rg, br, gb;
    auto red = hn::Set(d, 2), green = red, blue = red;
    const auto low = [&](auto words) HWY_ATTR { return hn::And(words, hn::Set(d, 0xFF)); };
    for (const uint8_t* row : {upper, lower}) {
      // Copied, since a row may start at an odd address.
      HWY_ALIGN uint16_t words[3 * hn::MaxLanes(decltype(d)())];
      std::memcpy(words, row + 6 * x, 6 * hn::Lanes(d));
      hn::LoadInterleaved3(d, words, rg, br, gb);
      red = hn::Add(red, hn::Add(low(rg), hn::ShiftRight<8>(br)));
      green = hn::Add(green, hn::Add(hn::ShiftRight<8>(rg), low(gb)));
      blue = hn::Add(blue, hn::Add(low(br), hn::ShiftRight<8>(gb)));
    }
    const hn::Rebind<uint8_t, decltype(d)> bytes;
    const auto mean = [&](auto sum) HWY_ATTR {
      const hn::RebindToSigned<decltype(d)> shorts;
      return hn::DemoteTo(bytes, hn::BitCast(shorts, hn::ShiftRight<2>(sum)));
    };
    hn::StoreInterleaved3(mean(red), mean(green), mean(blue), bytes, half + 3 * x);
  });
}

}  // namespace kerf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerf {

HWY_EXPORT(HalveRow);

cv::Size ShrunkTo(cv::Size size, double pixels) {
  const double scale = std::min(1.0, std::sqrt(pixels / size.width / size.height));
  // A sliver's short side stops at one, and its long side makes up for it.
  const auto side = [&](int length) {
    return static_cast<int>(std::clamp(std::round(length * scale), 1.0, pixels));
  };
  return {side(size.width), side(size.height)};
}

cv::Mat3b Halve(const cv::Mat3b& rgb, const Context& context) {
  cv::Mat3b half(HalfOf(rgb.size()));
  context.ForEachStrip(half.size(), [&](cv::Range rows) {
    for (int y = rows.start; y < rows.end; ++y) {
      const cv::Vec3b* upper = rgb[2 * y];
      const cv::Vec3b* lower = rgb[std::min(2 * y + 1, rgb.rows - 1)];
      HWY_DYNAMIC_DISPATCH(HalveRow)(upper->val, lower->val, rgb.cols / 2, half.ptr(y));
      if (rgb.cols % 2 == 0) continue;
      for (int c = 0; c < 3; ++c) {
        half(y, half.cols - 1)[c] = (upper[rgb.cols - 1][c] + lower[rgb.cols - 1][c] + 1) / 2;
      }
    }
  });
  return half;
}

cv::Mat1b Double(const cv::Mat1b& mask, cv::Size size, const Context& context) {
  cv::Mat1b doubled(size);
  context.ForEachStrip(size, [&](cv::Range rows) {
    const int first = std::max(0, rows.start / 2 - 1);
    const cv::Mat1b source = mask.rowRange(first, std::min(mask.rows, rows.end / 2 + 2));
    const cv::Rect wanted(0, rows.start - 2 * first, size.width, rows.size());
    Resized(source, source.size() * 2)(wanted).copyTo(doubled.rowRange(rows));
  });
  return doubled;
}

cv::Mat Resized(const cv::Mat& image, cv::Size size) {
  cv::Mat resized;
  cv::resize(image, resized, size);
  return resized;
}

Planes RgbPlanes(const cv::Mat3b& rgb) {
  std::vector<cv::Mat1b> channels;
  cv::split(rgb, channels);
  Planes planes(channels.size());
  for (size_t c = 0; c < planes.size(); ++c) channels[c].convertTo(planes[c], CV_32F);
  return planes;
}

}  // namespace kerf
#endif
