#include "core/shapes/simplify.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

namespace kerf {
namespace {

// Douglas and Peucker's method is quadratic on a comb or a spiral, so longer stretches are halved.
constexpr size_t kLongestStretch = 2048;

bool Precedes(const Corner& a, const Corner& b) {
  return std::tie(a.point.y, a.point.x) < std::tie(b.point.y, b.point.x);
}

double SquaredDistanceToSegment(cv::Point2d point, cv::Point2d from, cv::Point2d to) {
  const cv::Point2d along = to - from;
  const cv::Point2d offset = point - from;
  const double projection = offset.dot(along);
  if (projection <= 0) return offset.dot(offset);
  if (projection >= along.dot(along)) return (point - to).dot(point - to);
  return along.cross(offset) * along.cross(offset) / along.dot(along);
}

// Appends the points to keep from strictly between the stretch's ends.
void KeepFarPoints(std::span<const Corner> stretch, double tolerance, const Context& context,
                   Ring& kept) {
  if (stretch.size() <= 2) return;
  size_t split = stretch.size() / 2;
  if (stretch.size() > kLongestStretch) {
    context.Checkpoint();
  } else {
    double farthest = 0;
    for (size_t index = 1; index + 1 < stretch.size(); ++index) {
      const double distance = SquaredDistanceToSegment(stretch[index].point, stretch.front().point,
                                                       stretch.back().point);
      if (distance > farthest) std::tie(farthest, split) = std::pair(distance, index);
    }
    if (farthest <= tolerance * tolerance) return;
  }
  KeepFarPoints(stretch.first(split + 1), tolerance, context, kept);
  kept.emplace_back(stretch[split].point);
  KeepFarPoints(stretch.subspan(split), tolerance, context, kept);
}

// The outline starts and ends at the same junction.
Ring SimplifyStretches(std::vector<Corner>& outline, double tolerance, const Context& context) {
  Ring ring;
  for (auto first = outline.begin(); first + 1 != outline.end();) {
    const auto last = std::find_if(first + 1, outline.end(), std::mem_fn(&Corner::junction));
    ring.emplace_back(first->point);
    const auto before = std::ssize(ring);
    const bool backward =
        first->point == last->point ? Precedes(last[-1], first[1]) : Precedes(*last, *first);
    if (backward) std::reverse(first, last + 1);
    KeepFarPoints({first, last + 1}, tolerance, context, ring);
    if (backward) {
      std::reverse(first, last + 1);
      std::reverse(ring.begin() + before, ring.end());
    }
    first = last;
  }
  return ring;
}

}  // namespace

Ring SimplifyOutline(std::vector<Corner> outline, double tolerance, const Context& context) {
  auto start = std::ranges::find_if(outline, &Corner::junction);
  if (start == outline.end()) start = std::ranges::min_element(outline, Precedes);
  start->junction = true;
  std::rotate(outline.begin(), start, outline.end());
  outline.push_back(outline.front());

  constexpr double kWidestPicture = 1 << 20;
  for (tolerance = std::min(kWidestPicture, tolerance);; tolerance /= 2) {
    Ring ring = SimplifyStretches(outline, tolerance, context);
    if (ring.size() >= 3) return ring;
  }
}

}  // namespace kerf
