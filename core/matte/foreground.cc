#include "core/matte/foreground.h"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "core/matte/grid.h"
#include "core/shapes/runs.h"

namespace kerf {
namespace {

// Each side's colour is taken to vary slowly, and is kept on a grid of at most this many cells.
constexpr int kMostCells = 1 << 17;
constexpr int kSmallestCell = 3;
// The weight in a cell of what its wider surroundings say, against 1 for a cell of pure pixels.
constexpr float kSurroundingsWeight = 0.02F;
constexpr float kLeastPure = 0.9F;
// For an object that is translucent all over.
constexpr float kLastResortWeight = 1e-4F;

// How much of a pixel is the object's, as opposed to how opaque the picture is there.
float Share(const Picture& picture, const cv::Mat1b& matte, cv::Point at) {
  const int whole = picture.alpha.empty() ? 255 : picture.alpha(at);
  return matte(at) >= whole ? 1 : static_cast<float>(matte(at)) / whole;
}

// Only nearly pure pixels say much about a side's colour.
float Purity(float share) {
  const float excess = std::max(0.0F, share - kLeastPure) / (1 - kLeastPure);
  return excess * excess + kLastResortWeight * share * share;
}

// Turns weighted sums (R, G, B, weight) into colours, filling gaps from ever coarser grids.
cv::Mat4f FillGaps(const cv::Mat4f& sums) {
  cv::Mat4f colours(sums.size(), cv::Vec4f(0, 0, 0, 0));
  if (sums.total() > 1) {
    cv::Mat4f coarser;
    const cv::Size half((sums.cols + 1) / 2, (sums.rows + 1) / 2);
    cv::pyrDown(sums, coarser, half, cv::BORDER_REPLICATE);
    cv::resize(FillGaps(coarser * 4), colours, sums.size());
  }
  const float surroundings = sums.total() > 1 ? kSurroundingsWeight : 1e-20F;
  std::transform(sums.begin(), sums.end(), colours.begin(), colours.begin(),
                 [&](const cv::Vec4f& sum, const cv::Vec4f& around) {
                   return (sum + surroundings * around) / (sum[3] + surroundings);
                 });
  return colours;
}

struct SideColours {
  cv::Mat4f object;
  cv::Mat4f background;
};

SideColours AverageSides(const Picture& picture, const cv::Mat1b& matte, const Grid& grid,
                         const Context& context) {
  SideColours sums{cv::Mat4f::zeros(grid.Size()), cv::Mat4f::zeros(grid.Size())};
  // Nine or so pixels of a cell are enough.
  const int step = std::max(1, grid.cell / 3);
  const int per_side = grid.cell / step;
  const float weight = 1.0F / (per_side * per_side);
  grid.ForEachStrip(context, [&](cv::Range rows) {
    for (int row = rows.start; row < rows.end; ++row) {
      for (int column = 0; column < sums.object.cols; ++column) {
        const cv::Rect cell = grid.Pixels({column, row, 1, 1});
        cv::Vec4f object;
        cv::Vec4f background;
        for (int y = cell.y; y < cell.br().y; y += step) {
          for (int x = cell.x; x < cell.br().x; x += step) {
            if (!picture.alpha.empty() && picture.alpha(y, x) == 0) continue;
            const cv::Vec3b& rgb = picture.rgb(y, x);
            const cv::Vec4f colour(rgb[0], rgb[1], rgb[2], 1);
            const float share = Share(picture, matte, {x, y});
            object += Purity(share) * colour;
            background += Purity(1 - share) * colour;
          }
        }
        sums.object(row, column) = weight * object;
        sums.background(row, column) = weight * background;
      }
    }
  });
  return {FillGaps(sums.object), FillGaps(sums.background)};
}

// Moves both sides' local colours as little as will make their mixture the pixel's colour.
cv::Vec3b Unmix(cv::Vec3b mixed, float share, const cv::Vec4f& object,
                const cv::Vec4f& background) {
  const float rest = 1 - share;
  const float gain = share / (share * share + rest * rest);
  cv::Vec3b colour;
  for (int c = 0; c < 3; ++c) {
    const float unexplained = mixed[c] - share * object[c] - rest * background[c];
    colour[c] = cv::saturate_cast<uint8_t>(object[c] + gain * unexplained);
  }
  return colour;
}

}  // namespace

void EstimateForeground(const Picture& picture, const cv::Mat1b& matte, cv::Rect area,
                        cv::Mat3b foreground, const Context& context) {
  const int cell = std::max(kSmallestCell, CellSize(area.size(), kMostCells));
  const Grid grid{Grown(area, 2 * cell, matte.size()), cell};
  const SideColours sides = AverageSides(picture, matte, grid, context);
  context.ForEachStrip(area.size(), [&](cv::Range rows) {
    for (int row = rows.start; row < rows.end; ++row) {
      const int y = area.y + row;
      cv::Vec3b* const out = foreground[row];
      ForEachRun(matte[y] + area.x, area.width, [&](int begin, int end, int visible) {
        if (visible == 0) {
          std::fill(out[begin].val, out[end - 1].val + 3, 0);
          return;
        }
        std::copy_n(picture.rgb.ptr(y, area.x + begin), 3 * (end - begin), out[begin].val);
        const uint8_t* const opacity = matte[y] + area.x;
        for (int column = begin; column < end; ++column) {
          if (opacity[column] == 255) continue;
          const cv::Point at(area.x + column, y);
          out[column] =
              Unmix(out[column], Share(picture, matte, at), grid.Interpolate(sides.object, at),
                    grid.Interpolate(sides.background, at));
        }
      });
    }
  });
}

int64_t ForegroundMemoryBytes(cv::Size size) {
  constexpr int kBytesPerCell = 128;
  return kBytesPerCell *
         std::min<int64_t>(2 * kMostCells, (size.width / kSmallestCell + 1) *
                                               int64_t{size.height / kSmallestCell + 1});
}

}  // namespace kerf
