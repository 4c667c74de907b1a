// Cuts the lower rows of a single-scan Huffman JPEG into a file of their own, which decodes to the
// very same pixels. libjpeg itself can only start at the top.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/codec/readers/jpeg_huffman.h"

struct jpeg_decompress_struct;

namespace kerf {

struct JpegTail {
  std::string file;
  int top = 0;  // The row of the whole picture at which it starts.
};

// Gives up on anything unusual, and leaves it to the decoder that comes from the top.
class JpegSeeker {
 public:
  // `jpeg` has just been started on `file`.
  JpegSeeker(std::string_view file, const jpeg_decompress_struct& jpeg);

  // Moves a few rows down. False where it cannot; the seeker is then of no more use.
  bool Advance();

  // The first row that a tail cut here gets right. Colour is interpolated between neighbouring rows
  // of blocks, so the tail starts above it.
  int FirstExactRow() const { return (unit_row_ + 1) * unit_height_; }

  std::optional<JpegTail> Cut() const;

 private:
  const jpeg_decompress_struct& jpeg_;
  const std::string_view header_;
  std::string_view scan_;  // With restart markers, what is left of it.
  const int unit_height_;
  int unit_row_ = 0;
  int restarts_ = 0;
  std::map<const void*, HuffmanTable> tables_;
  std::vector<BlockCoding> unit_;
  ScanWalker walker_;
};

}  // namespace kerf
