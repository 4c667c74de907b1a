// The step that pictures, trimaps and masks share: from a file to upright 8-bit planes, with the
// colours still as stored.
#pragma once

#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/context.h"
#include "server/codec/decode.h"

namespace kerf {

struct Raster {
  cv::Mat colour;   // Grey, RGB or CMYK.
  cv::Mat1b alpha;  // Straight. Empty where every pixel is opaque.
  std::string icc_profile;
  bool sixteen_bit = false;  // In the file.
  bool lossy = false;
};

// What becomes of 16-bit colour samples.
enum class Narrowing { kScale, kClip };

absl::StatusOr<Raster> ReadRaster(std::string_view file, const DecodeOptions& options,
                                  Narrowing narrowing, const Context& context);

// From 8-bit pixels of one channel, three, or three and alpha.
Raster RasterOfPixels(const cv::Mat& pixels, const Context& context);

}  // namespace kerf
