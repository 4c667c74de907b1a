#include "server/codec/bytes.h"
#include "server/codec/readers/reader.h"

namespace kerf {

uint32_t TiffTag(std::string_view tiff, uint32_t tag) {
  constexpr uint32_t kLongType = 4;
  constexpr size_t kEntryBytes = 12;
  const bool big_endian = tiff.starts_with("MM");
  const auto read = [&](size_t at, size_t width) {
    return ReadInteger(tiff, at, width, big_endian);
  };
  if (read(2, 2) != 42) return 0;
  const size_t directory = read(4, 4);
  for (uint32_t index = 0; index < read(directory, 2); ++index) {
    const size_t entry = directory + 2 + index * kEntryBytes;
    if (read(entry, 2) == tag) return read(entry + 8, read(entry + 2, 2) == kLongType ? 4 : 2);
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
