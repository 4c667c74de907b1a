#include "core/regions/segment_regions.h"

#include <algorithm>
#include <limits>

#include "core/range.h"
#include "core/regions/methods.h"
#include "core/regions/pyramid.h"
#include "core/regions/settle.h"

namespace kerf {
namespace {

constexpr int kMaxRegions = std::numeric_limits<uint16_t>::max();
// Keeps the price of a block's outline within kMaxPottsCost.
constexpr double kMaxGamma = 100'000;

}  // namespace

absl::Status RegionOptions::Validate() const {
  absl::Status status =
      CheckRange("max_iterations", max_iterations, 1, std::numeric_limits<int>::max());
  status.Update(CheckRange("coarseness", coarseness, 0, 1));
  status.Update(CheckRange("region_count", region_count, 0, kMaxRegions));
  status.Update(CheckRange("gamma", gamma, 0, kMaxGamma));
  return status;
}

absl::StatusOr<RegionResult> SegmentRegions(const Picture& picture, const RegionOptions& options,
                                            const Context& context) {
  if (absl::Status status = options.Validate(); !status.ok()) return status;
  RgbPyramid pyramid = StartPyramid(picture, context);
  RegionResult result = options.method == RegionMethod::kAuto
                            ? FindAutoRegions(pyramid, options, context)
                            : FindPaperRegions(pyramid, options, context);
  result.labels = EnlargeLabels(result.labels, pyramid, context);
  NumberInScanOrder(result.labels, result.region_count, context);
  return result;
}

int64_t RegionMemoryBytes(cv::Size size, const RegionOptions& options) {
  // The labels (2), the level below them (0.5), the pyramid (1) and a flattened copy (3).
  constexpr int64_t kBytesPerPixel = 7;
  constexpr int64_t kFixedBytes = 1 << 20;
  const int64_t pixels = int64_t{size.width} * size.height;
  // Measured on noise, with the options that cost most, and rounded up.
  const int64_t method_bytes = options.method == RegionMethod::kAuto
                                   ? 400 * std::min<int64_t>(pixels, kWorkingPixels)
                                   : 1100 * std::min<int64_t>(pixels, kDetailPixels);
  return kFixedBytes + kBytesPerPixel * pixels + method_bytes;
}

}  // namespace kerf
