// Reads big-endian fields of any number of bits, in turn. Past the end, every bit is 0.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace kerf {

class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  bool AtEnd() const { return at_ / 8 >= bytes_.size(); }
  void Skip(uint64_t bits) { at_ += bits; }

  bool Flag() {
    const bool set = !AtEnd() && (bytes_[at_ / 8] >> (7 - at_ % 8) & 1) != 0;
    ++at_;
    return set;
  }

  uint64_t Take(uint64_t bits) {
    uint64_t value = 0;
    for (; bits > 0; --bits) value = 2 * value + (Flag() ? 1 : 0);
    return value;
  }

  uint64_t ExpGolomb() {
    int zeros = 0;
    while (zeros < 32 && !Flag()) ++zeros;
    return (uint64_t{1} << zeros) - 1 + Take(zeros);
  }

  // From a byte's boundary; fewer where the input ends.
  std::string_view Bytes(uint64_t count) {
    const std::string_view taken = bytes_.substr(std::min<size_t>(at_ / 8, bytes_.size()), count);
    at_ += 8 * taken.size();
    return taken;
  }

 private:
  std::string_view bytes_;
  uint64_t at_ = 0;
};

}  // namespace kerf
