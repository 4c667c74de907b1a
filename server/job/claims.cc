#include "server/job/claims.h"

#include <opencv2/core.hpp>

#include "core/object/strokes.h"

namespace kerf {

void Claims::Add(int object, const cv::Mat1b& mask, const Hints& hints, const Context& context) {
  const int64_t area = areas_[object + 1] = cv::countNonZero(mask);
  cv::Mat1b marks = hints.trimap.empty() ? cv::Mat1b(mask.size(), kUnknown) : hints.trimap.clone();
  PaintStrokes(hints.strokes, marks, context);
  context.ForEachStrip(mask.size(), [&](cv::Range rows) {
    for (int y = rows.start; y < rows.end; ++y) {
      for (int x = 0; x < mask.cols; ++x) {
        if (mask(y, x) == kBackground) continue;
        uint16_t& owner = owners_(y, x);
        const int marked = marks(y, x) == kObject ? 1 : 0;
        const bool wins = marked == owner % 2 ? area < areas_[owner / 2] : marked == 1;
        if (owner == 0 || wins) owner = 2 * (object + 1) + marked;
      }
    }
  });
}

cv::Mat1b Claims::MaskOf(int object, const Context& context) const {
  cv::Mat1b mask(owners_.size());
  context.ForEachStrip(mask.size(), [&](cv::Range rows) {
    cv::inRange(owners_.rowRange(rows), 2 * (object + 1), 2 * (object + 1) + 1,
                mask.rowRange(rows));
  });
  return mask;
}

}  // namespace kerf
