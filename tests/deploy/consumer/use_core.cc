// Cuts a red square out of a blue picture, in this process.
#include <iostream>
#include <opencv2/core.hpp>

#include "core/object/segment_object.h"

int main() try {
  kerf::Picture picture;
  picture.rgb = cv::Mat3b(64, 64, cv::Vec3b(30, 60, 200));
  picture.rgb(cv::Rect(20, 20, 24, 24)) = cv::Vec3b(220, 30, 30);
  kerf::Hints hints;
  hints.box = cv::Rect2d(10, 10, 44, 44);
  const auto result = kerf::SegmentObject(picture, hints, {});
  const int area = result.ok() ? cv::countNonZero(result->mask) : 0;
  std::cout << result.status() << ": " << area << " pixels\n";
  return area == 24 * 24 ? 0 : 1;
} catch (const cv::Exception&) {
  return 1;
}
