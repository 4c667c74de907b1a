// PNG's row filters, which predict each byte from those to its left and above.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kerf {

enum class PngFilter : uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

// Writes what is left of each byte of a row after Paeth's prediction.
void FilterPaethRow(const uint8_t* row, const uint8_t* above, int bytes, int pixel_bytes,
                    uint8_t* out);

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
