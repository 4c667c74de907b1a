#include "core/object/seeds.h"

#include <opencv2/core.hpp>

#include "core/object/hints.h"

namespace kerf {
namespace {

bool Has(const cv::Mat1b& trimap, uint8_t mark) { return cv::countNonZero(trimap == mark) > 0; }

}  // namespace

cv::Mat1b FrameCells(cv::Size size) {
  cv::Mat1b frame(size, 0);
  for (const int y : {0, size.height - 1}) frame.row(y) = 255;
  for (const int x : {0, size.width - 1}) frame.col(x) = 255;
  return frame;
}

cv::Mat1b PlainSeeds(const cv::Mat1b& marks) {
  cv::Mat1b seeds = marks.clone();
  if (!Has(marks, kBackground)) {
    seeds.setTo(kBackground, FrameCells(marks.size()) & (marks == kUnknown));
  }
  seeds.setTo(Has(marks, kObject) ? kBackground : kObject, seeds == kUnknown);
  return seeds;
}

cv::Mat1b ThresholdSeeds(const cv::Mat1b& marks, const cv::Mat1f& score, float object_from,
                         float background_to) {
  const cv::Mat1b unknown = marks == kUnknown;
  cv::Mat1b seeds = marks.clone();
  seeds.setTo(kBackground, unknown & (score <= background_to));
  seeds.setTo(kObject, unknown & (score >= object_from));
  return seeds;
}

}  // namespace kerf
