// Writes images as files, with no metadata. The bytes never depend on the context, through which
// every function here may throw Interrupted.
#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <string>

#include "absl/status/statusor.h"
#include "core/context.h"
#include "core/picture.h"

namespace kerf {

enum class OutputFormat { kPng, kWebp, kJpeg };

// An 8-bit grey PNG: a mask, an alpha matte or a preview.
std::string EncodeGreyPng(const cv::Mat1b& grey, const Context& context = {});

// A 16-bit grey PNG of region labels.
std::string EncodeLabelPng(const cv::Mat1w& labels, const Context& context = {});

// `quality`, 1 to 100, applies to WebP and JPEG. INVALID_ARGUMENT where the format cannot hold the
// picture: transparency in JPEG, or a side past the format's limit.
absl::StatusOr<std::string> EncodePicture(const Picture& picture, OutputFormat format, int quality,
                                          const Context& context = {});

// The same, with settings for a picture that is only to be looked at.
absl::StatusOr<std::string> EncodeOverlay(const Picture& overlay, OutputFormat format,
                                          const Context& context = {});

// Upper bounds on what the above allocate, their results included.
int64_t GreyPngMemoryBytes(cv::Size size, int bytes_per_pixel);
int64_t EncodeMemoryBytes(cv::Size size, OutputFormat format);

}  // namespace kerf
