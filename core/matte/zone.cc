#include "core/matte/zone.h"

#include <atomic>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "core/object/strokes.h"
#include "core/shapes/statistics.h"

namespace kerf {
namespace {

// A trimap that leaves more than this unknown is a few scribbles, and says nothing about edges.
constexpr double kMostUnknownShare = 0.6;
// The band's reach on each side of the cut, as a share of the object's size.
constexpr double kBandReach = 0.012;
constexpr int kLeastBandCells = 2;
// More of the unknown area than a photograph on a blank backdrop has in patches of one colour.
constexpr double kLeastFlatShare = 0.65;
// Next to transparency, the picture's own alpha already is the soft edge.
constexpr int kTransparencyReach = 2;

bool OutlinesTheObject(const cv::Mat1b& trimap, const Context& context) {
  if (trimap.empty()) return false;
  std::atomic<int64_t> object = 0;
  std::atomic<int64_t> background = 0;
  context.ForEachStrip(trimap.size(), [&](cv::Range rows) {
    object += cv::countNonZero(trimap.rowRange(rows) == kObject);
    background += cv::countNonZero(trimap.rowRange(rows) == kBackground);
  });
  return object > 0 && background > 0 &&
         object + background >= (1 - kMostUnknownShare) * trimap.total();
}

cv::Mat1b FindPinned(const Picture& picture, const Hints& hints, const Context& context) {
  const cv::Size size = picture.rgb.size();
  cv::Mat1b pinned(size);
  cv::Rect open({}, size);
  if (hints.box && std::ranges::none_of(hints.strokes, &Stroke::is_object)) {
    const cv::Rect2d box = *hints.box & cv::Rect2d(open);
    open = cv::Rect(cv::Point(cvFloor(box.x), cvFloor(box.y)),
                    cv::Point(cvCeil(box.br().x), cvCeil(box.br().y)));
  }
  const cv::Mat1b reach = cv::Mat1b::ones(2 * kTransparencyReach + 1, 2 * kTransparencyReach + 1);
  context.ForEachStrip(size, [&](cv::Range rows) {
    cv::Mat1b strip = pinned.rowRange(rows);
    strip = 255;
    const cv::Rect part = open & cv::Rect(0, rows.start, size.width, rows.size());
    if (!part.empty()) pinned(part) = 0;
    if (!hints.trimap.empty()) strip |= hints.trimap.rowRange(rows) != kUnknown;
    if (picture.alpha.empty()) return;
    cv::Mat1b least_opaque;
    cv::erode(picture.alpha.rowRange(rows), least_opaque, reach);
    strip |= least_opaque != 255;
  });
  std::vector<Stroke> strokes = hints.strokes;
  for (Stroke& stroke : strokes) stroke.is_object = true;  // Both kinds pin.
  PaintStrokes(strokes, pinned, context);
  return pinned;
}

// The cells of `side` that are further than `reach` from the rest, or lie along the middle of a
// part too thin to have any: without those, a thin part would have no colour of its own to go by.
cv::Mat1b Core(const cv::Mat1b& side, int reach) {
  cv::Mat1b depth;
  cv::distanceTransform(side, depth, cv::DIST_L1, 3, CV_8U);
  cv::Mat1b deepest_nearby;
  cv::dilate(depth, deepest_nearby, cv::Mat1b::ones(2 * reach + 1, 2 * reach + 1));
  return side & ((depth > reach) | (depth == deepest_nearby));
}

// The cells in some 2x2 block of one colour that lies on one side of the cut.
cv::Mat1b FindFlat(const Zone& zone) {
  cv::Mat1b flat = cv::Mat1b::zeros(zone.rgb.size());
  const auto same = [&](int y, int x, int dy, int dx) {
    return zone.rgb(y, x) == zone.rgb(y + dy, x + dx) &&
           zone.mask(y, x) == zone.mask(y + dy, x + dx);
  };
  for (int y = 0; y + 1 < flat.rows; ++y) {
    for (int x = 0; x + 1 < flat.cols; ++x) {
      if (!same(y, x, 0, 1) || !same(y, x, 1, 0) || !same(y, x, 1, 1)) continue;
      flat(y, x) = flat(y, x + 1) = flat(y + 1, x) = flat(y + 1, x + 1) = 255;
    }
  }
  return flat;
}

// In artwork a patch of one colour is paint, even if the colour is between the two sides' own.
void KeepArtworkCrisp(Zone& zone) {
  const cv::Mat1b unknown = zone.trimap == kUnknown;
  const cv::Mat1b paint = FindFlat(zone) & unknown;
  if (cv::countNonZero(paint) < kLeastFlatShare * cv::countNonZero(unknown)) return;
  zone.mask.copyTo(zone.trimap, paint & ((zone.mask == kObject) | (zone.mask == kBackground)));
}

void MarkCells(const Picture& picture, const cv::Mat1b& mask, int reach, Zone& zone,
               const Context& context) {
  zone.mask = zone.grid.Average(mask, context);
  cv::Mat1b object = zone.mask == kObject;
  cv::Mat1b background = zone.mask == kBackground;
  cv::Mat1b known = zone.grid.Average(zone.pinned, context) == 255;
  if (zone.is_band) {
    const int cells = std::max(kLeastBandCells, reach / zone.grid.cell);
    known |= Core(background, cells);
    if (!picture.alpha.empty()) object |= zone.grid.Average(picture.alpha, context) != 255;
    known |= Core(object, cells);
  }
  zone.trimap = cv::Mat1b(zone.mask.size(), kUnknown);
  zone.mask.copyTo(zone.trimap, known & (background | (zone.mask == kObject)));
}

}  // namespace

Zone FindZone(const Picture& picture, const cv::Mat1b& mask, const Hints& hints,
              const Context& context) {
  Zone zone;
  cv::Rect extent = BoundingBox(mask, context);
  if (extent.empty()) return zone;
  zone.is_band = !OutlinesTheObject(hints.trimap, context);
  if (!zone.is_band) extent |= BoundingBox(hints.trimap, context);
  zone.pinned = FindPinned(picture, hints, context);
  const int reach = cvRound(kBandReach * std::sqrt(extent.area()));
  for (int cell = CellSize(extent.size(), kMostZoneCells);; ++cell) {
    // Beyond the band, room for known background.
    zone.grid = {Grown(extent, reach + (kLeastBandCells + 3) * cell, mask.size()), cell};
    if (zone.grid.Size().area() > kMostZoneCells) continue;
    MarkCells(picture, mask, reach, zone, context);
    const double excess = 1.0 * cv::countNonZero(zone.trimap == kUnknown) / kMostUnknownCells;
    if (excess <= 1) break;
    cell = cvFloor(cell * std::sqrt(excess));
  }
  zone.rgb = zone.grid.Average(picture.rgb, context);
  KeepArtworkCrisp(zone);
  return zone;
}

}  // namespace kerf
