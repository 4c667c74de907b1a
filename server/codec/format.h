// The image file formats that Kerf reads, and how it tells them apart.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace kerf {

enum class ImageFormat { kJpeg, kPng, kWebp, kTiff, kGif, kBmp, kHeic, kAvif };

// As people write it: "JPEG", "WebP".
const char* FormatName(ImageFormat format);

// Judges by the first bytes alone. INVALID_ARGUMENT for anything else, by name where it has one.
absl::StatusOr<ImageFormat> IdentifyFormat(std::string_view file);

// The formats whose decoders may run; by default, all.
class FormatSet {
 public:
  // From names in any case, separated by commas: "jpeg,png".
  static absl::StatusOr<FormatSet> Parse(std::string_view names);

  bool Contains(ImageFormat format) const { return (bits_ >> static_cast<int>(format)) & 1; }
  // "JPEG, PNG", which Parse accepts.
  std::string ToString() const;

 private:
  uint32_t bits_ = ~0U;
};

}  // namespace kerf
