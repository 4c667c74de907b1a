#include "server/codec/bytes.h"
#include "server/codec/readers/reader.h"

namespace kerf {

int ExifOrientation(std::string_view exif) {
  constexpr uint32_t kOrientationTag = 0x0112;
  constexpr uint32_t kLongType = 4;  // The standard asks for a short, but some writers use this.
  constexpr size_t kEntryBytes = 12;

  if (exif.size() >= 6 && exif.starts_with("Exif")) exif.remove_prefix(6);
  const bool big_endian = exif.starts_with("MM");
  const auto read = [&](size_t at, size_t width) {
    return ReadInteger(exif, at, width, big_endian);
  };
  if (read(2, 2) != 42) return 1;
  const size_t directory = read(4, 4);
  for (uint32_t index = 0; index < read(directory, 2); ++index) {
    const size_t entry = directory + 2 + index * kEntryBytes;
    if (read(entry, 2) != kOrientationTag) continue;
    const uint32_t code = read(entry + 8, read(entry + 2, 2) == kLongType ? 4 : 2);
    return code >= 1 && code <= 8 ? static_cast<int>(code) : 1;
  }
  return 1;
}

}  // namespace kerf
