#include "server/codec/png_filters.h"

#include <array>

namespace kerf {
namespace {

// Each pixel waits for the one before, so the neighbours stay in registers.
template <int kPixelBytes, class Predict>
void AddPredictions(const uint8_t* above, uint8_t* row, size_t bytes, Predict predict) {
  std::array<int, kPixelBytes> left{};
  std::array<int, kPixelBytes> corner{};
  for (size_t at = 0; at < bytes; at += kPixelBytes) {
#pragma GCC unroll 8
    for (int i = 0; i < kPixelBytes; ++i) {
      const int up = above[at + i];
      left[i] = (row[at + i] + predict(left[i], up, corner[i])) & 0xFF;
      row[at + i] = left[i];
      corner[i] = up;
    }
  }
}

template <int kPixelBytes>
void UnfilterPixels(PngFilter filter, const uint8_t* above, uint8_t* row, size_t bytes) {
  switch (filter) {
    case PngFilter::kNone:
      return;
    case PngFilter::kUp:
      for (size_t at = 0; at < bytes; ++at) row[at] += above[at];
      return;
    case PngFilter::kSub:
      return AddPredictions<kPixelBytes>(above, row, bytes,
                                         [](int left, int, int) { return left; });
    case PngFilter::kAverage:
      return AddPredictions<kPixelBytes>(above, row, bytes,
                                         [](int left, int up, int) { return (left + up) >> 1; });
    case PngFilter::kPaeth:
      return AddPredictions<kPixelBytes>(above, row, bytes, [](int left, int up, int corner) {
        return PaethPrediction(left, up, corner);
      });
  }
}

}  // namespace

void Unfilter(PngFilter filter, int pixel_bytes, const uint8_t* above, uint8_t* row, size_t bytes) {
  switch (pixel_bytes) {
    case 1:
      return UnfilterPixels<1>(filter, above, row, bytes);
    case 2:
      return UnfilterPixels<2>(filter, above, row, bytes);
    case 3:
      return UnfilterPixels<3>(filter, above, row, bytes);
    case 4:
      return UnfilterPixels<4>(filter, above, row, bytes);
    case 6:
      return UnfilterPixels<6>(filter, above, row, bytes);
    default:
      return UnfilterPixels<8>(filter, above, row, bytes);
  }
}

}  // namespace kerf
