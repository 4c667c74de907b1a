// What a user has said about one object.
#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <vector>

namespace kerf {

// The values of a trimap. Masks use the first and the last.
inline constexpr uint8_t kBackground = 0;
inline constexpr uint8_t kUnknown = 128;
inline constexpr uint8_t kObject = 255;

// A polyline drawn with a round brush. One point makes a click.
struct Stroke {
  bool is_object = true;
  std::vector<cv::Point2d> points;
  // Brush diameter in pixels. However thin, a stroke marks the pixels that it passes through.
  double width = 1;
};

// Hints may disagree: a later stroke beats an earlier one, then the trimap, the box, the earlier
// mask. With none at all, the picture's main object is meant.
struct Hints {
  // Everything outside is background. Clipped where it overhangs the picture.
  std::optional<cv::Rect2d> box;
  // The picture's size, holding kBackground, kUnknown and kObject alone; or empty.
  cv::Mat1b trimap;
  std::vector<Stroke> strokes;
  // A result to correct, of the picture's size, non-zero on the object; or empty. It changes only
  // around the strokes that contradict it.
  cv::Mat1b earlier_mask;
};

}  // namespace kerf
