#include "core/shapes/polygons.h"

#include <algorithm>

#include "core/shapes/runs.h"
#include "core/shapes/simplify.h"

namespace kerf {
namespace {

constexpr int kOutside = -1;
constexpr int kNoPolygon = -1;

// Follows the cracks between pixels. Every outline passes the end of some run, so a scan of the
// runs meets them all: a piece's outer ring first at a run's left end, and a hole first at a right
// end.
template <class Pixel>
class Tracer {
 public:
  Tracer(const cv::Mat_<Pixel>& labels, int first_label, const Context& context)
      : labels_(labels), context_(context), row_starts_(1, 0) {
    for (int y = 0; y < labels.rows; ++y) {
      if (y % 64 == 0) context.Checkpoint();
      ForEachRun(labels[y], labels.cols, [&](int begin, int end, int label) {
        if (label >= first_label) runs_.push_back({begin, end});
      });
      row_starts_.push_back(runs_.size());
    }
  }

  std::vector<std::vector<Polygon>> TraceAll(int count, double tolerance) {
    std::vector<std::vector<Polygon>> polygons(count);
    for (int y = 0; y < labels_.rows; ++y) {
      if (y % 16 == 0) context_.Checkpoint();
      for (size_t index = row_starts_[y]; index < row_starts_[y + 1]; ++index) {
        const Run& run = runs_[index];
        std::vector<Polygon>& pieces = polygons[LabelOf(labels_(y, run.begin))];
        if (run.polygon == kNoPolygon) {
          pieces.push_back({Trace({run.begin, y + 1}, kUp, pieces.size(), tolerance), {}});
        }
        if (!run.right_end_traced) {
          pieces[run.polygon].holes.push_back(Trace({run.end, y}, kDown, run.polygon, tolerance));
        }
      }
    }
    return polygons;
  }

 private:
  struct Run {
    int begin;
    int end;
    int polygon = kNoPolygon;  // Known once the left end has been traced.
    bool right_end_traced = false;
  };

  static inline const cv::Point kUp{0, -1};
  static inline const cv::Point kDown{0, 1};

  static cv::Point TurnRight(cv::Point heading) { return {-heading.y, heading.x}; }

  // The pixel ahead of a corner and on its right.
  static cv::Point AheadRight(cv::Point corner, cv::Point heading) {
    const cv::Point diagonal = heading + TurnRight(heading);
    return corner - cv::Point(diagonal.x < 0, diagonal.y < 0);
  }

  int LabelAt(cv::Point pixel) const {
    return pixel.inside({0, 0, labels_.cols, labels_.rows}) ? LabelOf(labels_(pixel)) : kOutside;
  }

  Run& RunAt(cv::Point pixel) {
    return *std::ranges::upper_bound(runs_.begin() + row_starts_[pixel.y],
                                     runs_.begin() + row_starts_[pixel.y + 1], pixel.x, {},
                                     &Run::end);
  }

  // Walks once round with the segment on the right.
  Ring Trace(cv::Point start, cv::Point start_heading, int polygon, double tolerance) {
    const int label = LabelAt(AheadRight(start, start_heading));
    std::vector<Corner> outline;
    cv::Point corner = start;
    cv::Point heading = start_heading;
    do {
      if (heading == kUp) RunAt(AheadRight(corner, heading)).polygon = polygon;
      if (heading == kDown) RunAt(AheadRight(corner, heading)).right_end_traced = true;
      corner += heading;
      const cv::Point left = -TurnRight(heading);
      const int ahead_right = LabelAt(AheadRight(corner, heading));
      const int ahead_left = LabelAt(AheadRight(corner, left));
      const int behind_left = LabelAt(AheadRight(corner, -heading));
      const int cracks =
          1 + (label != ahead_right) + (ahead_right != ahead_left) + (ahead_left != behind_left);
      const bool picture_corner = corner.x % labels_.cols == 0 && corner.y % labels_.rows == 0;
      const bool junction = cracks > 2 || picture_corner;
      const cv::Point next = ahead_right != label ? -left : ahead_left == label ? left : heading;
      if (next != heading || junction) {
        outline.push_back({corner, junction});
        if (outline.size() % (1 << 14) == 0) context_.Checkpoint();
      }
      heading = next;
    } while (corner != start || heading != start_heading);
    return SimplifyOutline(std::move(outline), tolerance, context_);
  }

  const cv::Mat_<Pixel>& labels_;
  const Context& context_;
  std::vector<Run> runs_;
  std::vector<size_t> row_starts_;
};

}  // namespace

std::vector<Polygon> MaskToPolygons(const cv::Mat1b& mask, double tolerance,
                                    const Context& context) {
  return std::move(Tracer(mask, 1, context).TraceAll(2, tolerance)[1]);
}

std::vector<std::vector<Polygon>> RegionsToPolygons(const cv::Mat1w& labels, int count,
                                                    double tolerance, const Context& context) {
  return Tracer(labels, 0, context).TraceAll(count, tolerance);
}

}  // namespace kerf
