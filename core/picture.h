#pragma once

#include <opencv2/core/mat.hpp>

namespace kerf {

// A decoded image. Pixel (x, y) covers the square from (x, y) to (x + 1, y + 1), so its centre is
// at (x + 0.5, y + 0.5) in every fractional coordinate.
struct Picture {
  // sRGB, in R, G, B order. Never empty.
  cv::Mat3b rgb;
  // Straight (not premultiplied) opacity of the same size, or empty when the picture is opaque.
  cv::Mat1b alpha;
};

// `area` with a margin all round, within a picture of `size`.
inline cv::Rect Grown(cv::Rect area, int margin, cv::Size size) {
  return (area - cv::Point(margin, margin) + cv::Size(2 * margin, 2 * margin)) & cv::Rect({}, size);
}

}  // namespace kerf
