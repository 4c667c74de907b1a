#include <opencv2/core.hpp>

#include "core/object/auto_energies.h"
#include "core/object/hints.h"
#include "core/object/nearness.h"

namespace kerf {
namespace {

// Strokes, which are far apart.
constexpr Nearness kSparse = {.per_cell = 0.011F,
                              .path_weight = 1.6F,
                              .path_floor = 0.74F,
                              .line_weight = 0.34F,
                              .line_floor = 0.7F,
                              .frame_path = 3.3F,
                              .frame_line = 6.7F,
                              .bias = -0.71F,
                              .object_seed = 1.7F,
                              .background_seed = 2.4F,
                              .own_patch = 0.85F,
                              .border_price = 8.7F};
// A trimap that leaves only a band unknown.
constexpr Nearness kDense = {.per_cell = 0.016F,
                             .path_weight = 2.8F,
                             .path_floor = 0.79F,
                             .line_weight = 1.1F,
                             .line_floor = 0.84F,
                             .frame_path = 3.3F,
                             .frame_line = 11.0F,
                             .bias = 0.01F,
                             .object_seed = 1.1F,
                             .background_seed = 1.4F,
                             .own_patch = 0.5F,
                             .border_price = 6.6F};

// Marks that cover this share of the grid are a trimap rather than strokes.
constexpr double kDenseShare = 0.4;

}  // namespace

bool IsDense(const cv::Mat1b& marks) {
  return cv::countNonZero(marks != kUnknown) >= kDenseShare * marks.total();
}

cv::Mat1f LeanToStrokes(const Scene& scene, const cv::Mat1b& marks) {
  return Lean(scene, marks == kObject, marks == kBackground, kSparse).prior;
}

Energy MarkedEnergy(const Scene& scene, const cv::Mat1b& marks, const ObjectOptions& options) {
  const Nearness nearness = IsDense(marks) ? kDense : kSparse;
  const Leaning leaning = Lean(scene, marks == kObject, marks == kBackground, nearness);
  return LeaningEnergy(scene, marks, leaning, nearness, options);
}

}  // namespace kerf
