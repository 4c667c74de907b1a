// Turns an uploaded file, or raw pixels, into a Picture. Nothing here touches the disk, needs
// setting up, or is unsafe to call from several threads. Bad input gives INVALID_ARGUMENT with a
// message that names the cause but not the request's field.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/context.h"
#include "core/picture.h"
#include "server/codec/format.h"

namespace kerf {

struct DecodeOptions {
  FormatSet formats;
  // Leaves the pixels as the file stores them, instead of turning them as a viewer does.
  bool stored_orientation = false;
};

struct ImageInfo {
  ImageFormat format = ImageFormat::kJpeg;
  // Of the Picture that DecodeImage returns under the same options.
  cv::Size size;
  // An upper bound on what DecodeImage allocates at its peak, the Picture included.
  int64_t decode_bytes = 0;
};

// Reads the header alone.
absl::StatusOr<ImageInfo> ProbeImage(std::string_view file, const DecodeOptions& options = {});

// Sets no limit on size: probe first. An animation gives its first frame. Colours under fully
// transparent pixels are replaced, so that they cannot sway a result. Throws Interrupted when the
// context asks to stop.
absl::StatusOr<Picture> DecodeImage(std::string_view file, const DecodeOptions& options = {},
                                    const Context& context = {});

// One byte a channel; sRGB; straight alpha.
enum class PixelLayout { kGrey, kRgb, kRgba, kBgr, kBgra };

struct RawImage {
  std::string_view pixels;
  cv::Size size;
  PixelLayout layout = PixelLayout::kRgb;
  // Bytes from one row to the next; 0 for rows without padding.
  int64_t stride = 0;

  // Checks that the size is positive and agrees with the number of bytes.
  absl::Status Validate() const;
};

// Validates and copies, allocating at most 4 bytes a pixel.
absl::StatusOr<Picture> DecodeRaw(const RawImage& raw, const Context& context = {});

}  // namespace kerf
