// COCO's run-length encoding of masks.
#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/context.h"

namespace kerf {

// Lengths of alternate runs of background and segment, background first, down each column in turn.
using RleCounts = std::vector<uint32_t>;

RleCounts MaskToRle(const cv::Mat1b& mask, const Context& context = {});

// Indexed by label. One pass, however many regions there are.
std::vector<RleCounts> RegionsToRle(const cv::Mat1w& labels, int count,
                                    const Context& context = {});

// A mask of 0 and 255. INVALID_ARGUMENT unless the counts add up to the size's area.
absl::StatusOr<cv::Mat1b> RleToMask(const RleCounts& counts, cv::Size size);

// To and from the string that COCO files and pycocotools hold in "counts".
std::string CompressRle(const RleCounts& counts);
absl::StatusOr<RleCounts> DecompressRle(std::string_view text);

}  // namespace kerf
