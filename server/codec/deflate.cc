#include "server/codec/deflate.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <opencv2/core/base.hpp>

#include "server/codec/bytes.h"

namespace kerf {
namespace {

using Bytes = std::span<const uint8_t>;

// Sampled bytes lie a prime number apart, so that they meet every channel.
constexpr size_t kSampleStep = 251;
constexpr size_t kSampleBytes = 16;
// Below this, a sample says too little and a Huffman table costs too much.
constexpr size_t kLeastSampled = 64 << 10;
constexpr int kEndOfBlock = 256;
// For headers, and for a store of eight bytes at the very end.
constexpr size_t kSpareBytes = 1024;

// Whether under a sixteenth of the bytes lie in flat stretches. In such grain, as in a
// photograph's, the search for repeats takes most of the time and finds nothing worth having.
bool IsGrainy(Bytes bytes) {
  constexpr size_t kWholePixels = 12;
  if (bytes.size() < kLeastSampled) return false;
  size_t flat = 0;
  for (size_t at = kWholePixels; at + kSampleBytes <= bytes.size(); at += kSampleStep) {
    flat += std::memcmp(&bytes[at], &bytes[at - kWholePixels], kSampleBytes) == 0 ? 1 : 0;
  }
  return 16 * flat < bytes.size() / kSampleStep;
}

class BitWriter {
 public:
  explicit BitWriter(uint8_t* out) : out_(out) {}

  // Up to 56 bits, the lowest first.
  void Put(uint64_t bits, unsigned count) {
    static_assert(std::endian::native == std::endian::little);
    held_ |= bits << count_;
    count_ += count;
    std::memcpy(out_, &held_, sizeof held_);
    out_ += count_ / 8;
    held_ >>= count_ & ~7U;
    count_ %= 8;
  }
  void FillByte() { Put(0, -count_ % 8); }
  uint8_t* end() const { return out_; }

 private:
  uint8_t* out_;
  uint64_t held_ = 0;
  unsigned count_ = 0;
};

// One block of Huffman codes with no repeats, which is a mode that ISA-L lacks.
uint8_t* CodeEachByte(Bytes bytes, bool is_last, uint8_t* out) {
  const auto counts = std::make_unique<isal_huff_histogram>();
  for (size_t at = 0; at + kSampleBytes <= bytes.size(); at += kSampleStep) {
    for (const uint8_t byte : bytes.subspan(at, kSampleBytes)) ++counts->lit_len_histogram[byte];
  }
  isal_hufftables table{};  // Has a code for every byte, sampled or not.
  CV_Assert(isal_create_hufftables(&table, counts.get()) == 0);
  table.deflate_hdr[0] &= 0xFE;  // Not the last block.
  BitWriter writer(std::copy_n(table.deflate_hdr, table.deflate_hdr_count, out));
  writer.Put(table.deflate_hdr[table.deflate_hdr_count], table.deflate_hdr_extra_bits);

  const auto put = [&](auto... symbols) {
    uint64_t bits = 0;
    unsigned count = 0;
    ((bits |= uint64_t{table.lit_table[symbols]} << count, count += table.lit_table_sizes[symbols]),
     ...);
    writer.Put(bits, count);
  };
  size_t at = 0;
  for (; at + 3 <= bytes.size(); at += 3) put(bytes[at], bytes[at + 1], bytes[at + 2]);
  for (; at < bytes.size(); ++at) put(bytes[at]);
  put(kEndOfBlock);
  // An empty stored block.
  writer.Put(is_last ? 1 : 0, 3);
  writer.FillByte();
  writer.Put(0xFFFF0000, 32);
  return writer.end();
}

uint8_t* CodeRepeats(Bytes bytes, bool is_last, std::span<uint8_t> out) {
  const auto memory = std::make_unique_for_overwrite<uint8_t[]>(ISAL_DEF_LVL1_DEFAULT);
  const auto stream = std::make_unique<isal_zstream>();  // Its init leaves fields unset.
  isal_deflate_init(stream.get());
  stream->level = 1;
  stream->level_buf = memory.get();
  stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
  stream->end_of_stream = is_last;
  stream->flush = is_last ? NO_FLUSH : SYNC_FLUSH;
  // With no history, ISA-L hashes the stream's own address, and its output varies from run to
  // run. So the first byte goes in a stored block, and is the history of the rest.
  auto* const input = const_cast<uint8_t*>(bytes.data());
  const std::array<uint8_t, 6> stored = {0, 1, 0, 0xFE, 0xFF, bytes[0]};
  CV_Assert(isal_deflate_set_dict(stream.get(), input, 1) == COMP_OK);
  stream->next_in = input + 1;
  stream->avail_in = bytes.size() - 1;
  stream->next_out = std::ranges::copy(stored, out.data()).out;
  stream->avail_out = out.size() - stored.size();
  const int status = isal_deflate(stream.get());
  CV_Assert(status == COMP_OK && stream->avail_in == 0 && stream->avail_out > 0);
  return stream->next_out;
}

}  // namespace

void AppendDeflated(Bytes bytes, bool is_last, std::string& out) {
  const size_t room = 2 * bytes.size() + kSpareBytes;  // No code is longer than 15 bits.
  const auto buffer = std::make_unique_for_overwrite<uint8_t[]>(room);
  uint8_t* const begin = buffer.get();
  uint8_t* end = IsGrainy(bytes) ? CodeEachByte(bytes, is_last, begin) : nullptr;
  // A sample can mislead, and bounds on memory count on a file no larger than its pixels.
  if (end == nullptr || end > begin + bytes.size() + bytes.size() / 64) {
    end = CodeRepeats(bytes, is_last, {begin, room});
  }
  out.reserve(out.size() + (end - begin) + sizeof(uint32_t));  // A checksum may follow.
  out += AsText(begin, end - begin);
}

}  // namespace kerf
