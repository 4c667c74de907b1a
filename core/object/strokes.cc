#include "core/object/strokes.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kerf {
namespace {

// A stretch of one row, grown to hold the points given.
struct Span {
  double left = std::numeric_limits<double>::infinity();
  double right = -left;

  void Add(double x) {
    left = std::min(left, x);
    right = std::max(right, x);
  }

  // Where the line from `a` to `b` crosses height y, if it does.
  void AddCrossing(cv::Point2d a, cv::Point2d b, double y) {
    if (a.y == b.y || y < std::min(a.y, b.y) || y > std::max(a.y, b.y)) return;
    Add(a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y));
  }
};

// The brush's track is convex, so its outline bounds it on each row: two discs and two sides.
Span BrushSpan(cv::Point2d from, cv::Point2d to, double radius, double y) {
  Span span;
  for (const cv::Point2d& end : {from, to}) {
    const double squared_reach = radius * radius - (y - end.y) * (y - end.y);
    if (squared_reach < 0) continue;
    span.Add(end.x - std::sqrt(squared_reach));
    span.Add(end.x + std::sqrt(squared_reach));
  }
  if (from == to) return span;
  const cv::Point2d along = (to - from) / std::hypot(to.x - from.x, to.y - from.y);
  const cv::Point2d side(-along.y * radius, along.x * radius);
  span.AddCrossing(from + side, to + side, y);
  span.AddCrossing(from - side, to - side, y);
  return span;
}

Span LineSpan(cv::Point2d from, cv::Point2d to, int row) {
  // Just inside the row, so that a line along a pixel's edge marks one row and not two.
  constexpr double kInset = 1e-6;
  Span span;
  span.AddCrossing(from, to, row + kInset);
  span.AddCrossing(from, to, row + 1 - kInset);
  for (const cv::Point2d& end : {from, to}) {
    if (std::floor(end.y) == row) span.Add(end.x);
  }
  return span;
}

void PaintSegment(cv::Point2d from, cv::Point2d to, double radius, uint8_t mark,
                  cv::Mat1b& trimap) {
  const auto within = [](double value, int limit) {
    return static_cast<int>(std::clamp<double>(value, 0, limit));
  };
  const auto fill = [&](int row, double first, double last) {
    if (first > last) return;
    std::fill(trimap[row] + within(first, trimap.cols), trimap[row] + within(last + 1, trimap.cols),
              mark);
  };
  const int end = within(std::max(from.y, to.y) + radius + 1, trimap.rows);
  for (int row = within(std::min(from.y, to.y) - radius, trimap.rows); row < end; ++row) {
    const Span brush = BrushSpan(from, to, radius, row + 0.5);
    fill(row, std::ceil(brush.left - 0.5), std::floor(brush.right - 0.5));
    const Span line = LineSpan(from, to, row);
    fill(row, std::floor(line.left), std::floor(line.right));
  }
}

}  // namespace

void PaintStrokes(std::span<const Stroke> strokes, cv::Mat1b& trimap, const Context& context) {
  for (const Stroke& stroke : strokes) {
    for (size_t i = 0; i < stroke.points.size(); ++i) {
      context.Checkpoint();
      PaintSegment(stroke.points[i == 0 ? 0 : i - 1], stroke.points[i], stroke.width / 2,
                   stroke.is_object ? kObject : kBackground, trimap);
    }
  }
}

}  // namespace kerf
