// Just enough of JPEG's Huffman coding to pass over a scan's blocks without decoding them, which
// takes a fraction of libjpeg's time, and to write a few blocks of our own.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kerf {

// A symbol is a run of zeros in its high four bits and, in the low four, the size of the number
// that follows its code.
struct HuffmanTable {
  static constexpr int kStrideBits = 12;

  struct Code {
    uint16_t bits = 0;
    uint8_t length = 0;  // 0 where there is none.
    uint8_t symbol = 0;

    int NumberBits() const { return symbol & 15; }
    bool EndsBlock() const { return NumberBits() == 0 && symbol != 0xF0; }
    int Coefficients() const { return (symbol >> 4) + 1; }
  };

  // As many AC symbols as start with the same kStrideBits bits, taken in one step.
  struct alignas(4) Stride {
    uint8_t bits = 0;
    uint8_t coefficients = 0;  // Past any block's end where the bits hold no whole code.
    bool ends_block = false;
  };

  // A table that libjpeg has accepted: how many codes have each length from 1, and their symbols.
  HuffmanTable(std::span<const uint8_t, 16> counts, const uint8_t* symbols);

  // The code at the top of a word.
  Code Decode(uint64_t word) const { return by_prefix[word >> (64 - longest)]; }

  std::array<Code, 256> by_symbol{};
  std::array<Stride, 1 << kStrideBits> strides{};
  std::vector<Code> by_prefix;
  int longest = 1;
};

// One block of the unit that a scan repeats.
struct BlockCoding {
  int component = 0;  // Under 4.
  const HuffmanTable* dc = nullptr;
  const HuffmanTable* ac = nullptr;
};

// Each block's DC coefficient is coded as a change from its component's latest.
using DcValues = std::array<int64_t, 4>;

// Reads a scan that has no restart markers.
class ScanWalker {
 public:
  explicit ScanWalker(std::string_view scan) : scan_(scan) {}

  // False at a bad code, or near a marker or the file's end. The walker is then of no more use.
  bool Skip(std::span<const BlockCoding> unit, int count);

  // A scan that opens with `count` units of filler and goes on as this one does from here. The
  // filler restores the DC values and ends at the same place within a byte, so the rest is a plain
  // copy. Appends it to `file`, or returns false if the tables lack the codes for that.
  bool Resume(std::span<const BlockCoding> unit, int count, std::string& file) const;

 private:
  struct Bits {
    bool Fill(std::string_view scan);
    void Drop(int bits) {
      word <<= bits;
      count -= bits;
    }

    uint64_t word = 0;
    int count = 0;  // From the word's top.
    size_t next_byte = 0;
  };

  const std::string_view scan_;
  Bits bits_;
  DcValues dc_{};
};

}  // namespace kerf
