#include <algorithm>
#include <array>

#include "server/codec/bytes.h"
#include "server/codec/readers/reader.h"

namespace kerf {
namespace {

// Of an integer type, signed or not; or 0.
size_t TypeBytes(uint32_t type) {
  constexpr std::array<size_t, 18> kBytes = {0, 1, 0, 2, 4, 0, 1, 0, 2, 4, 0, 0, 0, 0, 0, 0, 8, 8};
  return type < kBytes.size() ? kBytes[type] : 0;
}

}  // namespace

uint32_t TiffTag(std::string_view tiff, uint32_t tag) {
  const bool big_endian = tiff.starts_with("MM");
  const auto read = [&](size_t at, size_t width) {
    // Of eight bytes, the lower four.
    const size_t skipped = big_endian && width > 4 ? 4 : 0;
    return ReadInteger(tiff, at + skipped, std::min<size_t>(width, 4), big_endian);
  };
  constexpr uint32_t kClassic = 42;
  constexpr uint32_t kBigTiff = 43;
  const uint32_t version = read(2, 2);
  if (version != kClassic && version != kBigTiff) return 0;
  const size_t word = version == kClassic ? 4 : 8;
  const size_t count_bytes = version == kClassic ? 2 : 8;
  const size_t directory = read(word, word);
  size_t entry = directory + count_bytes;
  for (uint32_t left = read(directory, count_bytes); left > 0 && entry < tiff.size();
       --left, entry += 4 + 2 * word) {
    if (read(entry, 2) != tag) continue;
    const size_t width = TypeBytes(read(entry + 2, 2));
    return width == 0 || width > word ? UINT32_MAX : read(entry + 4 + word, width);
  }
  return 0;
}

int ExifOrientation(std::string_view exif) {
  constexpr uint32_t kOrientationTag = 0x0112;
  if (exif.size() >= 6 && exif.starts_with("Exif")) exif.remove_prefix(6);
  const uint32_t code = TiffTag(exif, kOrientationTag);
  return code >= 1 && code <= 8 ? static_cast<int>(code) : 1;
}

}  // namespace kerf
