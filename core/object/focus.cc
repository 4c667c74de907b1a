#include "core/object/focus.h"

#include <algorithm>

#include "core/object/auto_energies.h"
#include "core/object/grab_cut.h"
#include "core/object/marks.h"
#include "core/object/pyramid.h"

namespace kerf {
namespace {

constexpr double kLookCells = 5000;
constexpr int kLookRounds = 3;
// A closer look is worth it if it leaves no more than this share of the picture in view.
constexpr float kWorthwhileShare = 0.3F;

}  // namespace

cv::Rect FocusOnMarkedObject(const cv::Mat3b& rgb, const cv::Mat1b& marks, cv::Rect crop,
                             const Context& context) {
  while (crop.area() > kLookCells) {
    const Pyramid pyramid = BuildPyramid(rgb, marks, crop, kLookCells, context);
    Energy energy = MarkedEnergy(Observe(pyramid, context), pyramid.grid.marks, {});
    const cv::Rect found =
        pyramid.InPicture(Extent(Minimise(energy, kLookRounds, context).labels, kObject));
    const cv::Rect closer = Grown(found, std::max(found.width, found.height), rgb.size()) & crop;
    if (found.empty() || closer.area() > kWorthwhileShare * crop.area()) break;
    crop = closer;
  }
  return crop;
}

}  // namespace kerf
