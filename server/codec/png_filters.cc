#include "server/codec/png_filters.h"

#include <algorithm>
#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/codec/png_filters.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#include "core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerf::HWY_NAMESPACE {

// PaethPrediction within eight bits. The corner can be nearest only if it lies between the others.
template <class Vector>
HWY_INLINE Vector Paeth(Vector left, Vector above, Vector corner) {
  const auto distance = [](Vector a, Vector b) HWY_ATTR {
    return hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a));
  };
  const auto at_most = [](Vector a, Vector b) HWY_ATTR { return hn::Eq(hn::Min(a, b), a); };
  const Vector left_error = distance(above, corner);
  const Vector above_error = distance(left, corner);
  const auto between = hn::Xor(at_most(left, corner), at_most(above, corner));
  const Vector least_error = hn::Min(left_error, above_error);
  const auto side_wins = at_most(least_error, distance(left_error, above_error));
  return hn::IfThenElse(hn::AndNot(side_wins, between), corner,
                        hn::IfThenElse(hn::Eq(least_error, left_error), left, above));
}

// For `count` bytes that each have a pixel to their left, `step` bytes back.
void SubtractPaeth(const uint8_t* row, const uint8_t* above, int count, int step, uint8_t* out) {
  ForEachVector<uint8_t>(count, [&](auto d, int at) HWY_ATTR {
    const auto predicted = Paeth(hn::LoadU(d, row + at - step), hn::LoadU(d, above + at),
                                 hn::LoadU(d, above + at - step));
    hn::StoreU(hn::Sub(hn::LoadU(d, row + at), predicted), d, out + at);
  });
}

#if HWY_TARGET == HWY_SCALAR
bool UnfilterFourRows(const FilteredRows& /*rows*/, uint8_t* /*out*/, size_t /*out_stride*/) {
  return false;
}
#else
// A word of four bytes from each of four rows.
constexpr hn::FixedTag<uint8_t, 16> kBytes;
constexpr hn::FixedTag<uint32_t, 4> kWords;
using Bytes = hn::Vec<decltype(kBytes)>;

// The word at `first`, and those at each further `step`.
HWY_INLINE Bytes LoadWords(const uint8_t* first, size_t step) {
  const auto word = [&](int row) HWY_ATTR {
    return hn::BitCast(kWords, hn::LoadU(kBytes, first + row * step));
  };
  const auto pair = [&](int row) HWY_ATTR {
    return hn::BitCast(hn::FixedTag<uint64_t, 2>(), hn::InterleaveLower(word(row), word(row + 1)));
  };
  return hn::BitCast(kBytes, hn::InterleaveLower(pair(0), pair(2)));
}

// A pixel waits for its left and upper neighbours, so four rows go at once, each a pixel behind the
// one above. For pixels of up to four bytes; spare lanes spill into the padding.
bool UnfilterFourRows(const FilteredRows& rows, uint8_t* out, size_t out_stride) {
  const size_t stride = rows.bytes + 1;
  const size_t step = rows.pixel_bytes;
  std::array<uint8_t, 16> codes{};
  for (size_t lane = 0; lane < codes.size(); ++lane) codes[lane] = rows.data[lane / 4 * stride];
  const auto lanes_of = [&](PngFilter filter) HWY_ATTR {
    return hn::VecFromMask(kBytes, hn::Eq(hn::LoadU(kBytes, codes.data()),
                                          hn::Set(kBytes, static_cast<uint8_t>(filter))));
  };
  const Bytes sub = lanes_of(PngFilter::kSub);
  const Bytes up = lanes_of(PngFilter::kUp);
  const Bytes average = lanes_of(PngFilter::kAverage);
  const Bytes paeth = lanes_of(PngFilter::kPaeth);
  const Bytes top_row = hn::VecFromMask(kBytes, hn::FirstN(kBytes, 4));

  Bytes left = hn::Zero(kBytes);
  Bytes corner = left;
  Bytes started = top_row;
  const uint8_t* const in = rows.data + 1;
  for (size_t at = 0, end = rows.bytes + 3 * step; at < end; at += step) {
    const Bytes above = hn::Or(hn::ShiftLeftBytes<4>(kBytes, left),
                               hn::And(top_row, hn::LoadU(kBytes, out - out_stride + at)));
    const Bytes mean = hn::Not(hn::AverageRound(hn::Not(left), hn::Not(above)));  // Rounds down.
    const Bytes simple = hn::Or3(hn::And(sub, left), hn::And(up, above), hn::And(average, mean));
    const Bytes stored = hn::And(started, LoadWords(in + at, stride - step));
    left = hn::Add(hn::Add(stored, simple), hn::And(paeth, Paeth(left, above, corner)));
    corner = above;
    started = hn::Or(started, hn::ShiftLeftBytes<4>(kBytes, started));
    std::array<uint8_t, 16> words{};
    hn::StoreU(left, kBytes, words.data());
    for (int row = 0; row < 4; ++row)
      std::memcpy(out + at + row * (out_stride - step), &words[4 * row], 4);
  }
  return true;
}
#endif

}  // namespace kerf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerf {
namespace {

HWY_EXPORT(SubtractPaeth);
HWY_EXPORT(UnfilterFourRows);

// Whichever neighbour is nearest to left + above - corner. With the two sorted, that comes to two
// comparisons and no branch.
int PaethPrediction(int left, int above, int corner) {
  // Masks throughout: GCC turns std::min and ?: into branches, which photographs defeat.
  const int gap = left - above;
  const int shortfall = gap & (gap >> 15);
  const int low = above + shortfall;
  const int high = left - shortfall;
  const int pivot = 3 * corner - above - left;

  const int lower = corner ^ ((corner ^ low) & -int{high <= pivot});
  return lower ^ ((lower ^ high) & -int{pivot <= low});
}

void UnfilterRow(const uint8_t* in, size_t bytes, size_t step, const uint8_t* above, uint8_t* out) {
  const auto add = [&, stored = in + 1](auto predict) {
    for (size_t lane = 0; lane < step; ++lane) {
      int left = 0;
      int corner = 0;
      for (size_t at = lane; at < bytes; at += step) {
        const int up = above[at];
        out[at] = left = (stored[at] + predict(left, up, corner)) & 0xFF;
        corner = up;
      }
    }
  };
  switch (PngFilter{in[0]}) {
    case PngFilter::kNone:
      std::copy_n(in + 1, bytes, out);
      return;
    case PngFilter::kUp:
      std::transform(above, above + bytes, in + 1, out, std::plus());
      return;
    case PngFilter::kSub:
      return add([](int left, int, int) { return left; });
    case PngFilter::kAverage:
      return add([](int left, int up, int) { return (left + up) >> 1; });
    case PngFilter::kPaeth:
      return add([](int left, int up, int corner) { return PaethPrediction(left, up, corner); });
  }
}

}  // namespace

void FilterPaethRow(const uint8_t* row, const uint8_t* above, int bytes, int pixel_bytes,
                    uint8_t* out) {
  const int step = pixel_bytes;
  std::transform(row, row + step, above, out, std::minus());
  HWY_DYNAMIC_DISPATCH(SubtractPaeth)(row + step, above + step, bytes - step, step, out + step);
}

void UnfilterRows(const FilteredRows& rows, uint8_t* out, size_t out_stride) {
  const size_t stride = rows.bytes + 1;
  for (int y = 0; y < rows.count;) {
    const FilteredRows rest{rows.data + y * stride, rows.count - y, rows.bytes, rows.pixel_bytes};
    uint8_t* const row = out + y * out_stride;
    const PngFilter filter{rest.data[0]};
    const bool serial = filter != PngFilter::kNone && filter != PngFilter::kUp;
    if (serial && rest.count >= 4 && rest.pixel_bytes <= 4 &&
        HWY_DYNAMIC_DISPATCH(UnfilterFourRows)(rest, row, out_stride)) {
      y += 4;
    } else {
      UnfilterRow(rest.data, rest.bytes, rest.pixel_bytes, row - out_stride, row);
      ++y;
    }
  }
}

}  // namespace kerf
#endif
