#include "core/matte/matte.h"

#include <algorithm>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "core/matte/laplacian.h"
#include "core/matte/sampling.h"
#include "core/matte/zone.h"

namespace kerf {
namespace {

// Against the Laplacian, whose diagonal is about 5: the weight of a fully trusted pair of samples,
// and of the cut. In a band the cut counts for more, since most edges there are hard.
constexpr float kSampleWeight = 0.15F;
constexpr float kCutWeight = 0.0003F;
constexpr float kBandCutWeight = 0.06F;
// Opacity this near to 0 or 1 is taken for noise.
constexpr float kSnap = 0.05F;
// In squared colour levels. Keeps a cell's model from amplifying the noise among its pixels.
constexpr float kSlopeRegularisation = 100;

// Stretches the range a little, so that noise leaves no haze over either side.
uint8_t ToOpacity(float alpha) {
  return cv::saturate_cast<uint8_t>(255 * (alpha - kSnap) / (1 - 2 * kSnap));
}

cv::Mat1f SolveCells(const Zone& zone, const Context& context) {
  const cv::Mat3b& rgb = zone.rgb;
  AlphaEstimate estimate = SampleAlpha(rgb, zone.trimap, context);
  // Where no pair of samples fits, the cut is the best guess.
  const float cut_weight = zone.is_band ? kBandCutWeight : kCutWeight;
  cv::Mat1f& weight = estimate.confidence;
  for (int y = 0; y < rgb.rows; ++y) {
    for (int x = 0; x < rgb.cols; ++x) {
      if (zone.trimap(y, x) != kUnknown) continue;
      const float sample_weight = kSampleWeight * weight(y, x);
      weight(y, x) = sample_weight + cut_weight;
      estimate.alpha(y, x) =
          (sample_weight * estimate.alpha(y, x) + cut_weight * zone.mask(y, x) / 255) /
          weight(y, x);
    }
  }
  return SmoothAlpha(rgb, zone.trimap, estimate.alpha, weight, context);
}

// Opacity as a linear function of (R, G, B, 1): exact at a cell, and fitted to its neighbours.
cv::Vec4f FitModel(const cv::Mat3b& rgb, const cv::Mat1f& alpha, cv::Point cell) {
  const cv::Vec3d colour = rgb(cell);
  const double opacity = std::clamp(alpha(cell), 0.0F, 1.0F);
  cv::Matx33d scatter = cv::Matx33d::eye() * kSlopeRegularisation;
  cv::Vec3d covariance;
  const cv::Rect window = Grown({cell, cv::Size(1, 1)}, 1, rgb.size());
  for (int y = window.y; y < window.br().y; ++y) {
    for (int x = window.x; x < window.br().x; ++x) {
      const cv::Vec3d difference = cv::Vec3d(rgb(y, x)) - colour;
      scatter += difference * difference.t();
      covariance += difference * (std::clamp(alpha(y, x), 0.0F, 1.0F) - opacity);
    }
  }
  const cv::Vec3d slope = scatter.solve(covariance, cv::DECOMP_LU);
  return cv::Vec4d(slope[0], slope[1], slope[2], opacity - slope.dot(colour));
}

// Calls visit(cell) for each non-zero one.
template <class Visit>
void ForEachCell(const Grid& grid, const cv::Mat1b& chosen, const Context& context, Visit visit) {
  grid.ForEachStrip(context, [&](cv::Range rows) {
    for (int y = rows.start; y < rows.end; ++y) {
      for (int x = 0; x < chosen.cols; ++x) {
        if (chosen(y, x) != 0) visit(cv::Point(x, y));
      }
    }
  });
}

// Carries the cells' solution to their pixels by way of colour, which restores the detail.
void Enlarge(const Picture& picture, const Zone& zone, const cv::Mat1f& alpha, cv::Mat1b& matte,
             const Context& context) {
  const Grid& grid = zone.grid;
  const cv::Mat1b unknown = zone.trimap == kUnknown;
  if (grid.cell == 1) {
    ForEachCell(grid, unknown, context,
                [&](cv::Point at) { matte(at + grid.area.tl()) = ToOpacity(alpha(at)); });
    return;
  }
  cv::Mat1b consulted;
  cv::dilate(unknown, consulted, cv::Mat());
  cv::Mat4f models(grid.Size());
  ForEachCell(grid, consulted, context,
              [&](cv::Point cell) { models(cell) = FitModel(zone.rgb, alpha, cell); });
  ForEachCell(grid, unknown, context, [&](cv::Point cell) {
    const cv::Rect pixels = grid.Pixels({cell, cv::Size(1, 1)});
    for (int y = pixels.y; y < pixels.br().y; ++y) {
      for (int x = pixels.x; x < pixels.br().x; ++x) {
        if (zone.pinned(y, x) != 0) continue;
        const cv::Vec3b& rgb = picture.rgb(y, x);
        matte(y, x) =
            ToOpacity(grid.Interpolate(models, {x, y}).dot(cv::Vec4f(rgb[0], rgb[1], rgb[2], 1)));
      }
    }
  });
}

bool HasAllThreeValues(const cv::Mat1b& trimap) {
  return !trimap.empty() &&
         std::ranges::all_of(std::array{kBackground, kUnknown, kObject},
                             [&](uint8_t value) { return cv::countNonZero(trimap == value) > 0; });
}

}  // namespace

cv::Mat1b SolveMatte(const Picture& picture, const cv::Mat1b& mask, const Hints& hints,
                     const Context& context) {
  cv::Mat1b matte(mask.size());
  context.ForEachStrip(mask.size(),
                       [&](cv::Range rows) { mask.rowRange(rows).copyTo(matte.rowRange(rows)); });
  const Zone zone = FindZone(picture, mask, hints, context);
  if (HasAllThreeValues(zone.trimap)) {
    Enlarge(picture, zone, SolveCells(zone, context), matte, context);
  }
  if (picture.alpha.empty()) return matte;
  context.ForEachStrip(mask.size(), [&](cv::Range rows) {
    cv::Mat strip = matte.rowRange(rows);
    cv::min(strip, cv::Mat(picture.alpha.rowRange(rows)), strip);
  });
  return matte;
}

int64_t MatteMemoryBytes(cv::Size size) {
  const int64_t pixels = int64_t{size.width} * size.height;
  // The solver's planes, and a stencil for each cell; each row pads both.
  constexpr int64_t kCellBytes = 180;
  constexpr int64_t kRowBytes = 700;
  return 2 * pixels + kCellBytes * std::min<int64_t>(pixels, kMostZoneCells) +
         kRowBytes * size.height + (1 << 20);
}

}  // namespace kerf
