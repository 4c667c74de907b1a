#include "core/object/backdrop.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "core/cut/min_cut.h"
#include "core/features/geodesic.h"
#include "core/features/opponent_colour.h"
#include "core/models/mixture.h"
#include "core/object/grab_cut.h"
#include "core/object/hints.h"
#include "core/object/pieces.h"
#include "core/object/seeds.h"

namespace kerf {
namespace {

// A backdrop is plain if this share of the rim is within this many grey levels of the surface.
constexpr float kPlainShare = 0.8F;
constexpr float kPlainLevels = 4.0F;

// A step is soft where the steps this far to either side are 1 / kSoftness of it or more.
constexpr int kSideCells = 2;
constexpr float kSoftness = 1.6F;
// An edge must stand out from the grain: this many times the rim's usual step, plus these levels.
constexpr float kGrains = 1.5F;
constexpr float kLeastEdge = 0.5F;
// Compression leaves ripples of this share of a contrast, up to a block away from it; they
// may add up to kRippleTolerance times that.
constexpr float kRippleShare = 0.02F;
constexpr float kRippleTolerance = 4.5F;
constexpr int kRippleCells = 21;

// Nats. A border costs kSmoothPrice on smooth ground, and little along an edge.
constexpr float kSmoothPrice = 22.0F;
constexpr float kEdgePrice = 0.4F;
// A cell that matches the backdrop within kMatchLevels counts against the object. One that might
// be shadow counts for it only faintly: enough to fill an outline, too little to pay for a border
// of its own. One that no shadow explains, or that edges wall off, counts in full.
constexpr float kMatchLevels = 2.5F;
constexpr float kMatchGain = 1.0F;
constexpr float kShadowGain = 0.4F;
constexpr float kUnexplainedGain = 4.0F;
constexpr float kWalledGain = 1.0F;
constexpr float kWallHeight = 2.0F;
// A shadow takes at most this many grey levels, and shifts the hue by this share of what it takes.
constexpr float kDeepestShadow = 130.0F;
constexpr float kShadowTint = 0.15F;
constexpr float kBackdropPieceShare = 0.02F;

using Basis = cv::Vec<float, 6>;
using Surface = cv::Matx<float, 3, 6>;

Basis QuadraticBasis(int cell, cv::Size size) {
  const int row = cell / size.width;
  const float x = 2 * (cell % size.width + 0.5F) / size.width - 1;
  const float y = 2 * (row + 0.5F) / size.height - 1;
  return {1, x, y, x * x, x * y, y * y};
}

cv::Vec3f ColourAt(const Planes& colour, int cell) {
  return {colour[0][0][cell], colour[1][0][cell], colour[2][0][cell]};
}

// Least squares, reweighted so that an object which touches the rim drops out.
Surface FitSurface(const Planes& colour, const std::vector<int>& cells) {
  Surface surface;
  for (const float tolerance : {1e4F, 16.0F, 8.0F, 4.0F, 2.0F, 2.0F}) {
    auto normal = cv::Matx66d::eye() * 1e-6;
    cv::Matx<double, 6, 3> moments;
    for (const int cell : cells) {
      const Basis basis = QuadraticBasis(cell, colour[0].size());
      const cv::Vec3f miss = (ColourAt(colour, cell) - surface * basis) / tolerance;
      const cv::Vec6d weighted = basis / (1 + miss.dot(miss));
      normal += weighted * cv::Vec6d(basis).t();
      moments += weighted * cv::Vec3d(ColourAt(colour, cell)).t();
    }
    surface = normal.solve(moments, cv::DECOMP_CHOLESKY).t();
  }
  return surface;
}

std::vector<int> RimCells(cv::Size size) {
  constexpr int kSamples = 200;
  return SamplePixels(FrameCells(size), kSamples);
}

// How much of each step between neighbours is not part of a wider slope.
cv::Mat1f SharpSteps(const Planes& colour, int direction) {
  const cv::Point move(kNeighbourDx[direction], kNeighbourDy[direction]);
  const cv::Rect grid({}, colour[0].size());
  const int pad = kSideCells + 1;
  cv::Mat1f squares(grid.size(), 0.0F), shared(grid.size(), 0.0F);
  cv::Mat1f padded, step, sides;
  for (const cv::Mat1f& plane : colour) {
    cv::copyMakeBorder(plane, padded, pad, pad, pad, pad, cv::BORDER_REPLICATE);
    const auto at = [&](int moves) { return padded(grid + cv::Point(pad, pad) + move * moves); };
    step = at(1) - at(0);
    sides = (at(kSideCells + 1) - at(kSideCells)) + (at(1 - kSideCells) - at(-kSideCells));
    cv::accumulateSquare(step, squares);
    cv::accumulateProduct(step, sides, shared);
  }
  cv::Mat1f lengths;
  cv::sqrt(squares + 1e-3, lengths);
  return cv::Mat1f(cv::max(squares - cv::max(shared, 0) * (kSoftness / 2), 0) / lengths);
}

// With the grain evened out.
Planes EvenColour(const cv::Mat3b& rgb) {
  cv::Mat3b even;
  cv::blur(rgb, even, {3, 3});
  return OpponentColour(even);
}

// How far a cell's colour is from the backdrop's.
cv::Vec3f Miss(const Planes& colour, const Surface& surface, int cell) {
  return ColourAt(colour, cell) - surface * QuadraticBasis(cell, colour[0].size());
}

// Evening out hides grain but smears edges, so each cell takes the smaller of its two misses.
cv::Mat3f Misses(const Planes& colour, const Planes& even, const std::vector<int>& rim) {
  const Surface surface = FitSurface(even, rim);
  cv::Mat3f misses(colour[0].size());
  for (int cell = 0; cell < misses.size().area(); ++cell) {
    const cv::Vec3f evened = Miss(even, surface, cell);
    const cv::Vec3f own = evened + ColourAt(colour, cell) - ColourAt(even, cell);
    misses[0][cell] = own.dot(own) < evened.dot(evened) ? own : evened;
  }
  return misses;
}

cv::Mat1f Ripples(const cv::Mat3f& misses) {
  cv::Mat1f ripples(misses.size());
  std::transform(misses[0], misses[0] + misses.total(), ripples[0],
                 [](const cv::Vec3f& miss) { return kRippleShare * std::sqrt(miss.dot(miss)); });
  cv::dilate(ripples, ripples, cv::Mat1b(kRippleCells, kRippleCells, 1));
  return ripples;
}

// In units of the faintest edge that counts.
Contrasts SharpEdges(const Planes& colour, const std::vector<int>& rim, const cv::Mat1f& ripples) {
  Contrasts edges;
  for (int d = 0; d < 4; ++d) edges[d] = SharpSteps(colour, d);
  cv::Mat1f on_rim = Gather({edges[0] + edges[2]}, rim)[0];
  float* grain = on_rim[0] + on_rim.cols * 3 / 4;
  std::nth_element(on_rim[0], grain, on_rim[0] + on_rim.cols);
  const cv::Mat1f faintest = cv::max(ripples, kGrains * *grain + kLeastEdge);
  for (cv::Mat1f& edge : edges) edge /= faintest;
  return edges;
}

float Ramp(float value, float from) { return std::clamp(value / from - 1, 0.0F, 1.0F); }

float CellGain(cv::Vec3f miss, float ripple, float walls) {
  const float tolerance = std::max(kMatchLevels, kRippleTolerance * ripple);
  const float shade = std::clamp(-miss[0], 0.0F, kDeepestShadow);
  const float unexplained = cv::norm(cv::Vec3f(miss[0] + shade, miss[1], miss[2]));
  const float differs = Ramp(cv::norm(miss), tolerance);
  return differs * (kShadowGain + kWalledGain * std::min(1.0F, walls / kWallHeight)) -
         (1 - differs) * kMatchGain +
         kUnexplainedGain * Ramp(unexplained, 2 * tolerance + kShadowTint * shade);
}

}  // namespace

bool HasPlainBackdrop(const Level& grid) {
  const std::vector<int> rim = RimCells(grid.rgb.size());
  const Planes colour = EvenColour(grid.rgb);
  const Surface surface = FitSurface(colour, rim);
  const auto fits = [&](int cell) { return cv::norm(Miss(colour, surface, cell)) < kPlainLevels; };
  return std::ranges::count_if(rim, fits) >= kPlainShare * rim.size();
}

std::optional<Energy> BackdropEnergy(const Level& grid, float smoothness, const Context& context) {
  const cv::Size size = grid.rgb.size();
  const Planes colour = OpponentColour(grid.rgb);
  const std::vector<int> rim = RimCells(size);
  const cv::Mat3f misses = Misses(colour, EvenColour(grid.rgb), rim);
  const cv::Mat1f ripples = Ripples(misses);
  const Contrasts edges = SharpEdges(colour, rim, ripples);

  Energy energy;
  energy.marks = energy.seeds = grid.marks;
  Contrasts walls;
  for (int d = 0; d < 4; ++d) {
    walls[d] = cv::max(edges[d] - 1, 0);
    const cv::Mat1f squares = edges[d].mul(edges[d]);
    energy.pairs[d] =
        (kSmoothPrice / (squares.mul(squares) + 1) + kEdgePrice) * (smoothness / StepLength(d));
  }
  const cv::Mat1f walled =
      GeodesicDistance(cv::Mat1f(size, kFar).setTo(0, FrameCells(size)), walls);
  energy.prior.create(size);
  for (int cell = 0; cell < size.area(); ++cell) {
    energy.prior[0][cell] = CellGain(misses[0][cell], ripples[0][cell], walled[0][cell]);
  }
  energy.tidy = KeepingMainPieces(grid.marks, kBackdropPieceShare);
  energy.seeds = Minimise(energy, 1, context).labels;
  if (cv::countNonZero(energy.seeds) == 0) return std::nullopt;
  // With no model to refit that is the answer, and pinned it costs nothing to find again.
  energy.marks = energy.seeds;
  return energy;
}

}  // namespace kerf
