// PNG's row filters, which predict each byte from those to its left and above.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace kerf {

enum class PngFilter : uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

// Whichever neighbour is nearest to left + above - corner. With the two sorted, that comes to two
// comparisons and no branch.
template <class Integer>
Integer PaethPrediction(Integer left, Integer above, Integer corner) {
  const Integer low = std::min(left, above);
  const Integer high = std::max(left, above);
  const Integer pivot = 3 * corner - above - left;
  const Integer lower = high <= pivot ? low : corner;
  return pivot <= low ? high : lower;
}

// Undoes a filter in place. `bytes` is a multiple of `pixel_bytes`, which is 1, 2, 3, 4, 6 or 8.
void Unfilter(PngFilter filter, int pixel_bytes, const uint8_t* above, uint8_t* row, size_t bytes);

}  // namespace kerf
