// PNG's row filters, which predict each byte from those to its left and above.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kerf {

enum class PngFilter : uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

// Whichever neighbour is nearest to left + above - corner. With the two sorted, that comes to two
// comparisons and no branch.
template <class Integer>
Integer PaethPrediction(Integer left, Integer above, Integer corner) {
  // Masks throughout: GCC turns std::min and ?: into branches, which photographs defeat.
  const Integer gap = left - above;
  const Integer shortfall = gap & (gap >> 15);
  const Integer low = above + shortfall;
  const Integer high = left - shortfall;
  const Integer pivot = 3 * corner - above - left;

  const Integer lower = corner ^ ((corner ^ low) & -Integer{high <= pivot});
  return lower ^ ((lower ^ high) & -Integer{pivot <= low});
}

// Room that UnfilterRows needs before and after its input, and each row of its output.
inline constexpr size_t kUnfilterPadding = 32;

struct FilteredRows {
  const uint8_t* data;  // Each row is a valid PngFilter and then `bytes` bytes.
  int count;
  size_t bytes;     // A multiple of the next.
  int pixel_bytes;  // 1, 2, 3, 4, 6 or 8.
};

// Undoes the filters, given the row above at `out - out_stride`.
void UnfilterRows(const FilteredRows& rows, uint8_t* out, size_t out_stride);

}  // namespace kerf
