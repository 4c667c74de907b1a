// Reads trimaps and masks in the many forms in which people save them. Both functions check the
// size from the header, before any pixels, and otherwise behave as DecodeImage does.
#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/context.h"
#include "server/codec/decode.h"

namespace kerf {

enum class TrimapEncoding {
  kShades,  // Dark is background, light is object, and mid-grey or transparent is unknown.
  kOpenCv   // cv::grabCut's: 0 background, 1 object, 2 and 3 unknown.
};

// Returns kBackground, kUnknown and kObject alone.
absl::StatusOr<cv::Mat1b> DecodeTrimap(std::string_view file, cv::Size picture_size,
                                       TrimapEncoding encoding, const DecodeOptions& options = {},
                                       const Context& context = {});

// Returns kBackground and kObject alone. Takes light on dark, 0 and 1, or a cut-out's opacity.
absl::StatusOr<cv::Mat1b> DecodeMask(std::string_view file, cv::Size picture_size,
                                     const DecodeOptions& options = {},
                                     const Context& context = {});

// An upper bound on what either allocates for a file so probed, its result included.
int64_t HintImageMemoryBytes(const ImageInfo& info);

}  // namespace kerf
