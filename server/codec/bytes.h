// Reads the integers in file headers. One that runs past the end reads as 0.
#pragma once

#include <cstdint>
#include <string_view>

namespace kerf {

inline uint32_t ReadInteger(std::string_view bytes, size_t offset, size_t width, bool big_endian) {
  if (offset > bytes.size() || bytes.size() - offset < width) return 0;
  uint32_t value = 0;
  for (size_t i = 0; i < width; ++i) {
    value = value << 8 | static_cast<uint8_t>(bytes[offset + (big_endian ? i : width - 1 - i)]);
  }
  return value;
}

inline uint32_t Big16(std::string_view bytes, size_t at) { return ReadInteger(bytes, at, 2, true); }
inline uint32_t Big32(std::string_view bytes, size_t at) { return ReadInteger(bytes, at, 4, true); }

inline const uint8_t* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}

inline std::string_view AsText(const void* bytes, size_t count) {
  return {static_cast<const char*>(bytes), count};
}

}  // namespace kerf
