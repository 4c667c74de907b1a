// The sequence headers of AV1 and HEVC, as far as the frame's size. Comments name what is skipped.
#include <algorithm>
#include <string>

#include "server/codec/readers/bit_reader.h"
#include "server/codec/readers/coded_frames.h"

namespace kerf {
namespace {

void SkipOperatingPoints(BitReader& bits) {
  uint64_t delay_bits = 0;
  if (bits.Flag()) {
    bits.Skip(64);                      // Timing.
    if (bits.Flag()) bits.ExpGolomb();  // Ticks a picture.
    if (bits.Flag()) {
      delay_bits = bits.Take(5) + 1;
      bits.Skip(42);  // The rest of the decoder model.
    }
  }
  const bool has_display_delays = bits.Flag();
  for (uint64_t points = bits.Take(5) + 1; points > 0; --points) {
    bits.Skip(12);                       // Layers.
    if (bits.Take(5) > 7) bits.Skip(1);  // The tier of a high level.
    if (delay_bits > 0 && bits.Flag()) bits.Skip(2 * delay_bits + 1);
    if (has_display_delays && bits.Flag()) bits.Skip(4);
  }
}

double Av1Frame(std::string_view sequence_header) {
  BitReader bits(sequence_header);
  bits.Skip(4);  // The profile, and whether it is a still picture.
  if (bits.Flag()) {
    bits.Skip(5);  // A reduced header has only a level.
  } else {
    SkipOperatingPoints(bits);
  }
  const uint64_t width_bits = bits.Take(4) + 1;
  const uint64_t height_bits = bits.Take(4) + 1;
  const double width = bits.Take(width_bits) + 1;
  return width * (bits.Take(height_bits) + 1);
}

uint64_t TakeLeb128(BitReader& bits) {
  uint64_t value = 0;
  bool more = true;
  for (int shift = 0; more && shift < 56; shift += 7) {
    more = bits.Flag();
    value |= bits.Take(7) << shift;
  }
  return value;
}

// HEVC puts a 3 after every two zero bytes.
std::string Unescaped(std::string_view unit) {
  std::string plain;
  int zeros = 0;
  for (const char byte : unit) {
    if (zeros < 2 || byte != 3) plain += byte;
    zeros = byte == 0 ? zeros + 1 : 0;
  }
  return plain;
}

}  // namespace

double LargestAv1Frame(std::string_view units) {
  constexpr uint64_t kSequenceHeader = 1;
  double largest = 0;
  for (BitReader bits(units); !bits.AtEnd();) {
    const uint64_t header = bits.Take(8);
    if (header == 0) continue;            // Padding.
    if ((header & 4) != 0) bits.Skip(8);  // An extension.
    const std::string_view unit = bits.Bytes((header & 2) != 0 ? TakeLeb128(bits) : units.size());
    if ((header >> 3 & 15) == kSequenceHeader) largest = std::max(largest, Av1Frame(unit));
  }
  return largest;
}

double HevcFrame(std::string_view unit) {
  constexpr int kSequenceParameters = 33;
  constexpr size_t kLongestOpening = 256;
  if (unit.empty() || (unit[0] >> 1 & 63) != kSequenceParameters) return 0;
  const std::string opening = Unescaped(unit.substr(0, kLongestOpening));
  BitReader bits(opening);
  bits.Skip(20);  // The unit's header, and the video parameters' id.
  const uint64_t sublayers = bits.Take(3);
  bits.Skip(97);  // Nesting, profile, tier and level.
  uint64_t sublayer_bits = sublayers > 0 ? 2 * (8 - sublayers) : 0;
  for (uint64_t layer = 0; layer < sublayers; ++layer) {
    if (bits.Flag()) sublayer_bits += 88;  // Its profile.
    if (bits.Flag()) sublayer_bits += 8;   // Its level.
  }
  bits.Skip(sublayer_bits);
  bits.ExpGolomb();                         // This set's id.
  if (bits.ExpGolomb() == 3) bits.Skip(1);  // Whether full chroma has separate planes.
  const double width = bits.ExpGolomb();
  return width * bits.ExpGolomb();
}

}  // namespace kerf
