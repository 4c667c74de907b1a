#include "core/object/pyramid.h"

#include <cmath>
#include <opencv2/core.hpp>

#include "core/features/resample.h"
#include "core/object/marks.h"

namespace kerf {

double Pyramid::CellSide() const {
  return std::sqrt(static_cast<double>(crop.area()) / grid.rgb.total());
}

cv::Rect2f Pyramid::OnGrid(cv::Rect area) const {
  const float across = static_cast<float>(grid.rgb.cols) / crop.width;
  const float down = static_cast<float>(grid.rgb.rows) / crop.height;
  return {(area.x - crop.x) * across, (area.y - crop.y) * down, area.width * across,
          area.height * down};
}

cv::Rect Pyramid::InPicture(cv::Rect cells) const {
  const double across = static_cast<double>(crop.width) / grid.rgb.cols;
  const double down = static_cast<double>(crop.height) / grid.rgb.rows;
  return cv::Rect(cv::Rect2d(cells.x * across, cells.y * down, cells.width * across,
                             cells.height * down)) +
         crop.tl();
}

cv::Mat1b Pyramid::OnGrid(const cv::Mat1b& mask) const {
  return Resized(mask(crop), grid.rgb.size()) > 127;
}

cv::Mat1b Pyramid::Touched(const cv::Mat1b& mask, const Context& context) const {
  // As a trimap with no background, whose marks no halving loses.
  cv::Mat1b marks(crop.size());
  context.ForEachStrip(crop.size(), [&](cv::Range rows) {
    cv::bitwise_or(mask(crop).rowRange(rows), kUnknown, marks.rowRange(rows));
  });
  for (size_t level = 1; level < levels.size(); ++level) marks = HalveMarks(marks, context);
  return ShrinkMarks(marks, grid.rgb.size()) == kObject;
}

Pyramid BuildPyramid(const cv::Mat3b& rgb, const cv::Mat1b& marks, cv::Rect crop, double cells,
                     const Context& context) {
  Pyramid pyramid = {rgb.size(), crop, {{rgb(crop), marks(crop)}}, {}};
  cv::Size finest_fit = crop.size();
  for (; HalfOf(finest_fit).area() >= cells; finest_fit = HalfOf(finest_fit)) {
    const Level& last = pyramid.levels.back();
    pyramid.levels.push_back({Halve(last.rgb, context), HalveMarks(last.marks, context)});
  }
  const cv::Size size = ShrunkTo(finest_fit, cells);
  const Level& last = pyramid.levels.back();
  pyramid.grid = {Resized(last.rgb, size), ShrinkMarks(last.marks, size)};
  return pyramid;
}

}  // namespace kerf
