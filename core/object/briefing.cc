#include "core/object/briefing.h"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "core/object/hints.h"
#include "core/object/seeds.h"

namespace kerf {
namespace {

// A patch shares the fate of its region, both when the picture has this many and when this few.
constexpr int kFineRegions = 40;
constexpr int kCoarseRegions = 10;

struct Expectations {
  // The frame is background only probably: it stands for a band this wide.
  float frame_width;
  // Nats for any patch; and the price of running along the frame, as of a border.
  float bias;
  float frame_price;
  // Nats for what the marks say of the patch's two regions.
  float fine_region;
  float coarse_region;
  // See Briefing.
  float frame_toll;
  float first_look;
  float stretch;
  Merits merits;
};

constexpr Expectations kInBox = {
    .frame_width = 0.013F,
    .bias = 1.2F,
    .frame_price = 0.019F,
    .fine_region = 2.0F,
    .coarse_region = 0.67F,
    .frame_toll = 3.0F,
    .first_look = 0.96F,
    .stretch = 1.5F,
    .merits = {.size = 3.4F, .distinctness = 15.0F, .dear_outline = 6.5F, .shortfall = 21.0F}};
constexpr Expectations kInFrame = {
    .frame_width = 0.036F,
    .bias = 1.0F,
    .frame_price = 0.0002F,
    .fine_region = 2.3F,
    .coarse_region = 1.6F,
    .frame_toll = 5.9F,
    .first_look = 0.6F,
    .stretch = 0.0F,
    .merits = {.size = 2.0F, .distinctness = 3.8F, .dear_outline = 11.0F, .shortfall = 4.2F}};
constexpr Expectations kByStrokes = {
    .frame_width = 0.05F,
    .bias = -0.28F,
    .frame_price = 0.088F,
    .fine_region = 0.99F,
    .coarse_region = 1.2F,
    .frame_toll = 6.4F,
    .first_look = 1.1F,
    .stretch = 0.0F,
    .merits = {.size = 1.3F, .distinctness = 6.9F, .dear_outline = 18.0F, .shortfall = 0.0F}};

// Nats against a patch for the square of its distance from the middle, where the sides are at 1.
constexpr float kOffBoxCentre = 1.0F;
constexpr float kOffFrameCentre = 1.8F;
// Nats against a patch that lies mostly outside the box.
constexpr float kStraddling = 0.75F;
// Seldom does an object run along its box: the price of that, and the toll.
constexpr float kRimPrice = 0.12F;
constexpr float kRimToll = 48.0F;
// Keeps a region's first few cells outside the box from counting for too much.
constexpr float kLeastOutsideShare = 0.01F;

// Multiplies the strokes' leaning; and the nats for a patch that a stroke crosses.
constexpr float kLeaningWeight = 0.47F;
constexpr float kCrossed = 4.3F;

// The mean over each patch's open cells.
PerPatch OpenMeans(const Patches& patches, const Briefing& briefing, const cv::Mat1b& marks,
                   cv::Mat1f plane) {
  plane.setTo(0, marks == kBackground);
  return patches.Sums(plane) / (briefing.open_area * briefing.side * briefing.side).max(1);
}

// All that does not depend on the kind of hint.
Briefing Brief(const Patches& patches, const cv::Mat1b& marks, const Expectations& expected) {
  const cv::Mat1b open = marks != kBackground;
  const float cells = std::max(1, cv::countNonZero(open));
  Briefing briefing;
  briefing.side = std::sqrt(cells);
  briefing.area = patches.areas / cells;
  briefing.open_area = patches.CellsIn(open) / cells;
  const PerPatch frame = patches.CellsIn(FrameCells(marks.size()) & open) / briefing.side;
  briefing.background = frame * expected.frame_width;
  briefing.first_look = expected.first_look;
  briefing.prior = expected.bias - expected.frame_price * frame / briefing.area;
  briefing.toll = frame * expected.frame_toll;
  briefing.towards = briefing.reaches = Eigen::ArrayX4f::Ones(patches.size(), 4);
  briefing.stretch = expected.stretch;
  briefing.merits = expected.merits;
  return briefing;
}

PerPatch RegionShares(const Patches& patches, const Briefing& briefing, const PerPatch& areas,
                      int regions) {
  return patches.RegionSums(areas, regions) / patches.RegionSums(briefing.area, regions);
}

// Sets `towards` and `reaches`, and returns each patch's mean squared distance from the middle.
PerPatch PlaceInBox(const Patches& patches, const cv::Mat1b& marks, cv::Rect2f box,
                    Briefing& briefing) {
  // Along one axis: the offset, its square, and the reach one way and the other.
  const auto profile = [](int cells, float start, float length) {
    Eigen::Array4Xf terms(4, cells);
    for (int i = 0; i < cells; ++i) {
      const float at = std::clamp(2 * (i + 0.5F - start) / length - 1, -1.0F, 1.0F);
      terms.col(i) << at, at * at, std::exp(kReachSharpness * at), std::exp(-kReachSharpness * at);
    }
    return terms;
  };
  const Eigen::Array4Xf columns = profile(marks.cols, box.x, box.width);
  const Eigen::Array4Xf rows = profile(marks.rows, box.y, box.height);
  Eigen::Array4Xf across = Eigen::Array4Xf::Zero(4, patches.size()), down = across;
  for (int y = 0; y < marks.rows; ++y) {
    for (int x = 0; x < marks.cols; ++x) {
      if (marks(y, x) == kBackground) continue;
      across.col(patches.cells.ids(y, x)) += columns.col(x);
      down.col(patches.cells.ids(y, x)) += rows.col(y);
    }
  }
  const PerPatch cells = (briefing.open_area * briefing.side * briefing.side).max(1);
  const Eigen::ArrayX4f u = across.transpose().colwise() / cells;
  const Eigen::ArrayX4f v = down.transpose().colwise() / cells;
  briefing.towards << u.col(0), -u.col(0), v.col(0), -v.col(0);
  briefing.reaches << u.rightCols(2), v.rightCols(2);
  return u.col(1) + v.col(1);
}

// How many of each patch's open cells touch background within the patch itself. Where the patch
// ends there too, so may the object.
PerPatch RimCells(const Patches& patches, const cv::Mat1b& marks) {
  cv::Mat1b rim(marks.size(), 0);
  const int* ids = patches.cells.ids[0];
  ForEachNeighbourPair(marks.size(), [&](int p, int q) {
    const bool is_open = marks[0][p] != kBackground;
    if (ids[p] == ids[q] && is_open == (marks[0][q] == kBackground)) rim[0][is_open ? p : q] = 255;
  });
  return patches.CellsIn(rim);
}

}  // namespace

Briefing BriefOnBox(const Patches& patches, const cv::Mat1b& marks, cv::Rect2f box, bool is_drawn) {
  const Expectations expected = is_drawn ? kInBox : kInFrame;
  Briefing briefing = Brief(patches, marks, expected);
  const PerPatch outside = briefing.area - briefing.open_area;
  briefing.background += outside;
  briefing.likely_object = briefing.open_area;

  const PerPatch off_centre = PlaceInBox(patches, marks, box, briefing);
  const PerPatch rim = RimCells(patches, marks) / briefing.side;
  const auto spill = [&](int regions) -> PerPatch {
    return (RegionShares(patches, briefing, briefing.background, regions) + kLeastOutsideShare)
        .sqrt();
  };
  briefing.prior -= off_centre * (is_drawn ? kOffBoxCentre : kOffFrameCentre) +
                    (outside * kStraddling + rim * kRimPrice) / briefing.area +
                    spill(kFineRegions) * expected.fine_region +
                    spill(kCoarseRegions) * expected.coarse_region;
  briefing.toll += rim * kRimToll;
  return briefing;
}

Briefing BriefOnStrokes(const Patches& patches, const cv::Mat1b& marks, const cv::Mat1f& leaning) {
  Briefing briefing = Brief(patches, marks, kByStrokes);
  const auto crossed_by = [&](uint8_t mark) -> PerPatch {
    return (patches.CellsIn(marks == mark) > 0).cast<float>();
  };
  const PerPatch object = crossed_by(kObject), background = crossed_by(kBackground);
  briefing.background += background * briefing.area;
  briefing.likely_object = object * briefing.open_area;

  const auto marked = [&](int regions) {
    return RegionShares(patches, briefing, (object - background) * briefing.area, regions);
  };
  briefing.prior += OpenMeans(patches, briefing, marks, leaning.clone()) * kLeaningWeight +
                    (object - background) * kCrossed +
                    marked(kFineRegions) * kByStrokes.fine_region +
                    marked(kCoarseRegions) * kByStrokes.coarse_region;
  return briefing;
}

}  // namespace kerf
