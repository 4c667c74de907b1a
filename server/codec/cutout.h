// Makes the file that shows an object without its background.
#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/context.h"
#include "core/picture.h"
#include "server/codec/encode.h"

namespace kerf {

struct CutoutOptions {
  OutputFormat format = OutputFormat::kPng;
  // WebP and JPEG alone; 1 to 100.
  int quality = 90;
  // R, G, B to put behind the object. Unset means transparent, or white in a JPEG.
  std::optional<cv::Vec3b> background;
  // Crops to the object and `margin` source pixels on every side, past the picture's edge if need
  // be. With no object there is nothing to crop to, and the whole frame is kept.
  bool crop = false;
  int margin = 0;
  // Shrinks, never enlarges, to fit within these. 0 sets no limit.
  int max_width = 0;
  int max_height = 0;

  // INVALID_ARGUMENT, naming the option and its range.
  absl::Status Validate() const;
};

struct Cutout {
  std::string file;
  cv::Size size;
  // What the file shows, in the picture's coordinates. A margin may overhang the picture.
  cv::Rect source;
};

// `matte` is SolveMatte's result. Throws Interrupted when the context asks to stop.
absl::StatusOr<Cutout> EncodeCutout(const Picture& picture, const cv::Mat1b& matte,
                                    const CutoutOptions& options, const Context& context = {});

// An upper bound on what EncodeCutout allocates, its result included and its inputs not.
int64_t CutoutMemoryBytes(cv::Size size, const CutoutOptions& options);

}  // namespace kerf
