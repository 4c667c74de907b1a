// Rasterises polygons by pixel centres. cv::fillPoly also paints the pixels that an edge touches,
// so a mask would grow each time it went to polygons and back.
#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/shapes/polygons.h"

namespace kerf {
namespace {

// Keeps differences and products of coordinates finite.
constexpr double kFarthest = 1e12;

struct Edge {
  int first_row;
  int end_row;
  double x;  // On the first row's centre line.
  double slope;
  int ring;
};

// The first pixel whose centre is at or past a coordinate.
int FirstPixel(double coordinate, int limit) {
  return static_cast<int>(std::clamp<double>(std::ceil(coordinate - 0.5), 0, limit));
}

class Filler {
 public:
  explicit Filler(cv::Size size) : size_(size) {}

  absl::Status AddPolygon(const Polygon& polygon) {
    exclusions_.push_back(1);
    absl::Status status = AddRing(polygon.outer, false);
    for (const Ring& hole : polygon.holes) status.Update(AddRing(hole, true));
    return status;
  }

  cv::Mat1b Fill(const Context& context) {
    std::ranges::sort(edges_, {}, &Edge::first_row);
    cv::Mat1b mask = cv::Mat1b::zeros(size_);
    std::vector<Edge> active;
    std::vector<std::pair<int, int>> crossings;  // Column and ring.
    auto waiting = edges_.begin();
    for (int y = 0; y < size_.height; ++y) {
      context.Checkpoint();
      std::erase_if(active, [&](const Edge& edge) { return edge.end_row == y; });
      while (waiting != edges_.end() && waiting->first_row == y) active.push_back(*waiting++);
      crossings.clear();
      for (const Edge& edge : active) {
        const double x = edge.x + edge.slope * (y - edge.first_row);
        crossings.emplace_back(FirstPixel(x, size_.width), edge.ring);
      }
      std::ranges::sort(crossings);
      int from = 0;
      for (const auto& [x, ring] : crossings) {
        if (covering_ > 0) std::fill(mask[y] + from, mask[y] + x, 255);
        Cross(rings_[ring]);
        from = x;
      }
    }
    return mask;
  }

 private:
  struct RingState {
    int polygon;
    bool excludes;  // We are outside this outer ring, or inside this hole.
  };

  absl::Status AddRing(const Ring& ring, bool is_hole) {
    if (ring.size() < 3) {
      return absl::InvalidArgumentError(
          absl::StrFormat("polygon %d has a ring of %d points; it needs at least 3",
                          exclusions_.size() - 1, ring.size()));
    }
    for (const cv::Point2d& point : ring) {
      if (std::abs(point.x) < kFarthest && std::abs(point.y) < kFarthest) continue;
      return absl::InvalidArgumentError(absl::StrFormat(
          "polygon %d has the point (%g, %g); coordinates must be finite, in pixels",
          exclusions_.size() - 1, point.x, point.y));
    }
    for (size_t index = 0; index < ring.size(); ++index) {
      const auto [top, bottom] =
          std::ranges::minmax(ring[index], ring[(index + 1) % ring.size()], {}, &cv::Point2d::y);
      const int first_row = FirstPixel(top.y, size_.height);
      const int end_row = FirstPixel(bottom.y, size_.height);
      if (first_row == end_row) continue;
      const double slope = (bottom.x - top.x) / (bottom.y - top.y);
      edges_.push_back({first_row, end_row, top.x + slope * (first_row + 0.5 - top.y), slope,
                        static_cast<int>(rings_.size())});
    }
    rings_.push_back({static_cast<int>(exclusions_.size()) - 1, !is_hole});
    return absl::OkStatus();
  }

  void Cross(RingState& ring) {
    int& exclusions = exclusions_[ring.polygon];
    covering_ -= exclusions == 0;
    ring.excludes = !ring.excludes;
    exclusions += ring.excludes ? 1 : -1;
    covering_ += exclusions == 0;
  }

  const cv::Size size_;
  std::vector<Edge> edges_;
  std::vector<RingState> rings_;
  std::vector<int> exclusions_;  // By polygon: how many of its rings rule the current pixel out.
  int covering_ = 0;             // Polygons with none.
};

}  // namespace

absl::StatusOr<cv::Mat1b> FillPolygons(const std::vector<Polygon>& polygons, cv::Size size,
                                       const Context& context) {
  Filler filler(size);
  for (const Polygon& polygon : polygons) {
    if (absl::Status status = filler.AddPolygon(polygon); !status.ok()) return status;
  }
  return filler.Fill(context);
}

}  // namespace kerf
