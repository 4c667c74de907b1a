// Generated pictures whose object is known.
#pragma once

#include <opencv2/imgproc.hpp>

#include "core/object/segment_object.h"

namespace kerf {

inline const cv::Vec3b kOrange(230, 120, 30);
inline const cv::Vec3b kTeal(30, 110, 120);

struct Staged {
  Picture picture;
  cv::Mat1b truth;
  cv::Rect box;
};

inline void AddGrain(cv::Mat3b& rgb, double deviation) {
  cv::Mat grain(rgb.size(), CV_16SC3);
  cv::RNG(7).fill(grain, cv::RNG::NORMAL, 0, deviation);
  cv::add(rgb, grain, rgb, cv::noArray(), CV_8U);
}

// An orange ellipse on teal.
inline Staged Ellipse(cv::Size size = {160, 120}, double grain = 12) {
  Staged staged = {{cv::Mat3b(size, kTeal), {}}, cv::Mat1b(size, 0), {}};
  cv::ellipse(staged.truth, size / 2, size / 4, 20, 0, 360, 255, cv::FILLED);
  staged.picture.rgb.setTo(kOrange, staged.truth);
  AddGrain(staged.picture.rgb, grain);
  staged.box = Grown(cv::boundingRect(staged.truth), size.width / 20, size);
  return staged;
}

inline Hints InBox(cv::Rect2d box) {
  Hints hints;
  hints.box = box;
  return hints;
}

inline Stroke Click(cv::Point2d at, bool is_object, double width = 3) {
  return {is_object, {at}, width};
}

inline int Differences(const cv::Mat1b& first, const cv::Mat1b& second) {
  return cv::countNonZero(first != second);
}

inline double Iou(const cv::Mat1b& first, const cv::Mat1b& second) {
  return static_cast<double>(cv::countNonZero(first & second)) / cv::countNonZero(first | second);
}

inline cv::Mat1b Cut(const Picture& picture, const Hints& hints,
                     const ObjectOptions& options = {}) {
  return SegmentObject(picture, hints, options).value().mask;
}

}  // namespace kerf
