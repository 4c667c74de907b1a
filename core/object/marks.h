// Hints, boiled down to one trimap of what is certain.
#pragma once

#include <opencv2/core/mat.hpp>

#include "absl/status/status.h"
#include "core/context.h"
#include "core/object/hints.h"
#include "core/picture.h"

namespace kerf {

// INVALID_ARGUMENT, naming the hint, its value and the picture's size.
absl::Status ValidateHints(const Hints& hints, cv::Size size);

struct Marks {
  // The picture's size.
  cv::Mat1b trimap;
  // The box in whole pixels, grown to take in any object marks beyond it. Empty without a box.
  cv::Rect box;
  bool box_clipped = false;
};

// Settles disagreements between valid hints. The earlier mask is no mark, and is left out.
// With no hints, transparency that outlines an object marks it.
Marks ResolveMarks(const Picture& picture, const Hints& hints, const Context& context);

// A trimap at a lower resolution keeps even the thinnest mark. Where marks of both kinds fall into
// one pixel, it is unknown.
cv::Mat1b HalveMarks(const cv::Mat1b& trimap, const Context& context);
// `size` is at least half of the trimap's.
cv::Mat1b ShrinkMarks(const cv::Mat1b& trimap, cv::Size size);

// The bounding box of the pixels that hold `mark`.
cv::Rect Extent(const cv::Mat1b& trimap, uint8_t mark);

// Makes background of all but the box.
void ClearOutside(cv::Rect box, cv::Mat1b& trimap, const Context& context);
// Makes background of what `alpha`, which may be empty, hides.
void ClearTransparent(const cv::Mat1b& alpha, cv::Mat1b& trimap, const Context& context);

}  // namespace kerf
