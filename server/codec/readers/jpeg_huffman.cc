#include "server/codec/readers/jpeg_huffman.h"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

namespace kerf {
namespace {

using Code = HuffmanTable::Code;

constexpr int kBlockCoefficients = 64;
// Opens a marker, so in a scan a zero is stuffed after each one.
constexpr char kEscape = '\xFF';

HuffmanTable::Stride StrideOf(const HuffmanTable& table, uint64_t word) {
  HuffmanTable::Stride stride;
  while (!stride.ends_block) {
    const Code code = table.Decode(word << stride.bits);
    if (code.length == 0 || stride.bits + code.length > HuffmanTable::kStrideBits) break;
    stride.bits += code.length + code.NumberBits();
    stride.ends_block = code.EndsBlock();
    if (!stride.ends_block) stride.coefficients += code.Coefficients();
  }
  if (stride.bits == 0) stride.coefficients = kBlockCoefficients;
  return stride;
}

// A number of `size` bits at the top of a word: one that opens with 0 is negative.
int NumberAt(uint64_t word, int size) {
  const auto bits = static_cast<int>(word >> 1 >> (63 - size));
  return bits - (static_cast<int>((word >> 63) - 1) & ((1 << size) - 1));
}

class ScanWriter {
 public:
  explicit ScanWriter(std::string& file) : file_(file) {}

  // Takes the lowest `count` bits.
  void Put(uint32_t bits, int count) {
    word_ = word_ << count | (bits & ((1U << count) - 1));
    for (pending_ += count; pending_ >= 8; pending_ -= 8) {
      file_.push_back(static_cast<char>(word_ >> (pending_ - 8)));
      if (file_.back() == kEscape) file_.push_back('\0');
    }
  }

  void Put(Code code, int number) {
    complete_ = complete_ && code.length > 0;
    Put(code.bits, code.length);
    Put(number < 0 ? number - 1 : number, code.NumberBits());
  }

  // Writes as much of a change of DC as the table has a code for, and returns how much that is.
  int PutDc(const HuffmanTable& table, int64_t wanted) {
    int size = std::min<int>(15, std::bit_width<uint64_t>(std::abs(wanted)));
    while (size > 0 && table.by_symbol[size].length == 0) --size;
    const auto change =
        static_cast<int>(std::clamp<int64_t>(wanted, 1 - (1 << size), (1 << size) - 1));
    Put(table.by_symbol[size], change);
    return change;
  }

  int pending_bits() const { return pending_; }
  // Whether the tables had every code that was asked for.
  bool complete() const { return complete_; }

 private:
  std::string& file_;
  uint32_t word_ = 0;
  int pending_ = 0;
  bool complete_ = true;
};

// A coefficient that takes an odd number of bits: up to seven of them reach any place in a byte.
Code OddCoefficient(const HuffmanTable& table) {
  const auto* const odd = std::ranges::find_if(table.by_symbol, [](Code code) {
    return code.symbol < 0x80 && code.NumberBits() > 0 &&
           (code.length + code.NumberBits()) % 2 == 1;
  });
  return odd == table.by_symbol.end() ? Code() : *odd;
}

}  // namespace

HuffmanTable::HuffmanTable(std::span<const uint8_t, 16> counts, const uint8_t* symbols) {
  for (int length = 1; length <= 16; ++length) {
    if (counts[length - 1] > 0) longest = length;
  }
  // Codes count upwards, so each in turn takes the next prefixes.
  for (int length = 1; length <= longest; ++length) {
    const int spare = longest - length;
    for (int i = 0; i < counts[length - 1]; ++i, ++symbols) {
      by_symbol[*symbols] = {static_cast<uint16_t>(by_prefix.size() >> spare),
                             static_cast<uint8_t>(length), *symbols};
      by_prefix.insert(by_prefix.end(), size_t{1} << spare, by_symbol[*symbols]);
    }
  }
  by_prefix.resize(size_t{1} << longest);
  for (uint64_t bits = 0; bits < strides.size(); ++bits) {
    strides[bits] = StrideOf(*this, bits << (64 - kStrideBits));
  }
}

// To 56 bits or more.
[[gnu::always_inline]] inline bool ScanWalker::Bits::Fill(std::string_view scan) {
  if (next_byte + 16 > scan.size()) return false;
  uint64_t bytes = 0;
  std::memcpy(&bytes, &scan[next_byte], sizeof(bytes));
  constexpr uint64_t kOnes = 0x0101010101010101;
  const bool has_escape = ((~bytes - kOnes) & bytes & kOnes << 7) != 0;
  if (!has_escape) [[likely]] {
    word |= be64toh(bytes) >> count;  // Bits past `count` are merely read twice.
    next_byte += (63 - count) >> 3;
    count |= 56;
    return true;
  }
  for (; count < 56; count += 8) {
    const char byte = scan[next_byte++];
    if (byte == kEscape && scan[next_byte++] != 0) return false;
    word |= uint64_t{static_cast<uint8_t>(byte)} << (56 - count);
  }
  return true;
}

bool ScanWalker::Skip(std::span<const BlockCoding> unit, int count) {
  // Locals stay in registers.
  const std::string_view scan = scan_;
  Bits bits = bits_;
  for (int i = 0; i < count; ++i) {
    for (const BlockCoding& block : unit) {
      if (!bits.Fill(scan)) return false;
      const Code dc = block.dc->Decode(bits.word);
      if (dc.length == 0) return false;
      dc_[block.component] += NumberAt(bits.word << dc.length, dc.NumberBits());
      bits.Drop(dc.length + dc.NumberBits());
      // At least 25 bits are in hand at each look-up, which so need not wait for the refill.
      for (int done = 1; done < kBlockCoefficients;) {
        HuffmanTable::Stride stride =
            block.ac->strides[bits.word >> (64 - HuffmanTable::kStrideBits)];
        if (!bits.Fill(scan)) return false;
        if (done + stride.coefficients >= kBlockCoefficients) [[unlikely]] {
          const Code code = block.ac->Decode(bits.word);
          if (code.length == 0) return false;
          stride = {static_cast<uint8_t>(code.length + code.NumberBits()),
                    static_cast<uint8_t>(code.Coefficients()), code.EndsBlock()};
        }
        bits.Drop(stride.bits);
        if (stride.ends_block) break;
        done += stride.coefficients;
      }
    }
  }
  bits_ = bits;
  return true;
}

bool ScanWalker::Resume(std::span<const BlockCoding> unit, int count, std::string& file) const {
  const int loose_bits = bits_.count % 8;
  ScanWriter writer(file);
  DcValues owed = dc_;
  for (int i = 0; i < count; ++i) {
    for (const BlockCoding& block : unit) {
      owed[block.component] -= writer.PutDc(*block.dc, owed[block.component]);
      const Code end = block.ac->by_symbol[0];
      if (i + 1 == count && &block == &unit.back()) {
        const Code odd = OddCoefficient(*block.ac);
        while (writer.complete() && (writer.pending_bits() + end.length + loose_bits) % 8 != 0) {
          writer.Put(odd, 1 << odd.NumberBits() >> 1);
        }
      }
      writer.Put(end, 0);
    }
  }
  writer.Put(bits_.word >> 56 >> (8 - loose_bits), loose_bits);
  size_t rest = bits_.next_byte;
  for (int i = 0; i < bits_.count / 8; ++i) rest -= rest >= 2 && scan_[rest - 2] == kEscape ? 2 : 1;
  file += scan_.substr(rest);
  return writer.complete() && owed == DcValues{};
}

}  // namespace kerf
