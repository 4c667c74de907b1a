#include "server/codec/overlay.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "core/shapes/runs.h"

namespace kerf {
namespace {

// Bright against a dimmed picture, and far apart for colour-blind eyes too.
const std::array<cv::Vec3b, 8> kPalette = {{{0, 229, 255},
                                            {255, 196, 0},
                                            {255, 82, 160},
                                            {118, 255, 122},
                                            {179, 148, 255},
                                            {255, 128, 64},
                                            {240, 240, 240},
                                            {64, 150, 255}}};
const cv::Vec3b kWhite(255, 255, 255);
const cv::Vec3b kShadow(16, 18, 28);

// Out of 256.
constexpr int kDimming = 150;
constexpr int kTint = 40;
constexpr int kWash = 150;
constexpr int kHalo = 90;

// Lines keep their look when a large picture is shown at about this size.
constexpr int kScreenSide = 900;
constexpr int kWidestLine = 15;

void Blend(uint8_t* pixel, cv::Vec3b colour, int weight) {
  for (int c = 0; c < 3; ++c)
    pixel[c] = (pixel[c] * (256 - weight) + colour[c] * weight + 128) >> 8;
}

// Sets `count` pixels to the source's, blended towards a colour.
void Wash(const uint8_t* source, int count, cv::Vec3b colour, int weight, uint8_t* out) {
  // Sixteen pixels fill whole vectors, so that the compiler can use them.
  constexpr int kGroup = 48;
  std::array<uint16_t, kGroup> added;
  for (int i = 0; i < std::min(kGroup, 3 * count); ++i) added[i] = colour[i % 3] * weight + 128;
  const uint16_t kept = 256 - weight;
  for (int rest = 3 * count; rest > 0; rest -= kGroup, source += kGroup, out += kGroup) {
    for (int i = 0; i < std::min(kGroup, rest); ++i)
      out[i] = static_cast<uint16_t>(source[i] * kept + added[i]) >> 8;
  }
}

// Shows transparency as a chequerboard.
cv::Mat3b Flatten(const Picture& picture, const Context& context) {
  if (picture.alpha.empty()) return picture.rgb;
  const int square = std::max(8, std::max(picture.rgb.cols, picture.rgb.rows) / 100);
  cv::Mat3b flat(picture.rgb.size());
  context.ForEachStrip(flat.size(), [&](cv::Range rows) {
    picture.rgb.rowRange(rows).copyTo(flat.rowRange(rows));
    for (int y = rows.start; y < rows.end; ++y) {
      for (int x = 0; x < flat.cols; ++x) {
        const int opacity = picture.alpha(y, x);
        if (opacity == 255) continue;
        Blend(flat.ptr(y, x), cv::Vec3b::all((x / square + y / square) % 2 == 0 ? 255 : 204),
              256 - opacity);
      }
    }
  });
  return flat;
}

bool IsUniform(const cv::Mat& labels) {
  const size_t step = labels.elemSize();
  const size_t bytes = step * labels.cols;
  for (int y = 1; y < labels.rows; ++y) {
    if (std::memcmp(labels.ptr(y), labels.data, bytes) != 0) return false;
  }
  return std::memcmp(labels.data, labels.data + step, bytes - step) == 0;
}

// Draws smooth lines along the borders between labels, with a shadow that sets them off.
class Pen {
 public:
  explicit Pen(cv::Size picture)
      : reach_(std::clamp(std::max(picture.width, picture.height) / kScreenSide, 1, kWidestLine)) {}

  // How far ink spreads from a border.
  int Margin() const { return reach_ + 1; }

  // Most tiles of a large picture have no border, and are passed over.
  void Draw(const cv::Mat& labels, cv::Rect area, const cv::Vec3b& colour,
            cv::Mat3b& canvas) const {
    constexpr int kTileWidth = 256;
    for (int x = area.x; x < area.br().x; x += kTileWidth) {
      DrawTile(labels, area & cv::Rect(x, area.y, kTileWidth, area.height), colour, canvas);
    }
  }

 private:
  void DrawTile(const cv::Mat& labels, cv::Rect area, cv::Vec3b colour, cv::Mat3b& canvas) const {
    const cv::Rect padded = Grown(area, Margin(), labels.size());
    if (IsUniform(labels(padded))) return;
    cv::Mat least;
    cv::Mat most;
    const cv::Mat cross = cv::getStructuringElement(cv::MORPH_CROSS, {3, 3});
    cv::erode(labels(padded), least, cross);
    cv::dilate(labels(padded), most, cross);
    // Blurring a border two pixels wide turns its steps into a smooth ridge.
    const int width = 2 * reach_ + 1;
    cv::Mat1b ridge;
    cv::blur(least != most, ridge, {width, width});
    const cv::Point offset = area.tl() - padded.tl();
    for (int y = 0; y < area.height; ++y) {
      const uint8_t* const heights = &ridge(y + offset.y, offset.x);
      ForEachRun(heights, area.width, [&](int begin, int end, int inked) {
        for (int x = begin; inked != 0 && x < end; ++x) {
          const int height = heights[x] * width / 2;  // 255 on a straight border.
          uint8_t* const pixel = canvas.ptr(area.y + y, area.x + x);
          Blend(pixel, kShadow, std::min(height, kHalo));
          Blend(pixel, colour, std::clamp(2 * height - 256, 0, 256));
        }
      });
    }
  }

  const int reach_;
};

}  // namespace

Picture DrawObjects(const Picture& picture, const std::vector<cv::Mat1b>& masks,
                    const Context& context) {
  const cv::Mat3b source = Flatten(picture, context);
  const Pen pen(source.size());
  std::vector<cv::Rect> boxes;
  boxes.reserve(masks.size());
  for (const cv::Mat1b& mask : masks) {
    boxes.push_back(Grown(BoundingBox(mask, context), pen.Margin(), source.size()));
  }
  // One object needs no colour to tell it from another.
  const int tint = masks.size() > 1 ? kTint : 0;
  cv::Mat3b canvas(source.size());
  context.ForEachStrip(canvas.size(), [&](cv::Range rows) {
    for (int y = rows.start; y < rows.end; ++y) {
      Wash(source.ptr(y), source.cols, kShadow, kDimming, canvas.ptr(y));
      for (size_t object = 0; object < masks.size(); ++object) {
        ForEachRun(masks[object][y], source.cols, [&](int begin, int end, int inside) {
          if (inside == 0) return;
          Wash(source.ptr(y, begin), end - begin, kPalette[object % kPalette.size()], tint,
               canvas.ptr(y, begin));
        });
      }
    }
    for (size_t object = 0; object < masks.size(); ++object) {
      context.Checkpoint();
      const cv::Rect area = boxes[object] & cv::Rect(0, rows.start, source.cols, rows.size());
      if (!area.empty()) pen.Draw(masks[object], area, kPalette[object % kPalette.size()], canvas);
    }
  });
  return {canvas, {}};
}

Picture DrawRegions(const Picture& picture, const cv::Mat1w& labels,
                    std::vector<SegmentStatistics> regions, const Context& context) {
  const cv::Mat3b source = Flatten(picture, context);
  if (!picture.alpha.empty()) {
    regions = MeasureRegions({source, {}}, labels, static_cast<int>(regions.size()), context);
  }
  const Pen pen(source.size());
  cv::Mat3b canvas(source.size());
  context.ForEachStrip(canvas.size(), [&](cv::Range rows) {
    for (int y = rows.start; y < rows.end; ++y) {
      ForEachRun(labels[y], labels.cols, [&](int begin, int end, int label) {
        Wash(source.ptr(y, begin), end - begin, regions[label].mean_colour, kWash,
             canvas.ptr(y, begin));
      });
    }
    pen.Draw(labels, {0, rows.start, source.cols, rows.size()}, kWhite, canvas);
  });
  return {canvas, {}};
}

int64_t OverlayMemoryBytes(cv::Size size) {
  constexpr int64_t kMostWorkingBytes = 16 << 20;  // The strips in hand, and the statistics.
  const int64_t pixels = int64_t{size.width} * size.height;
  return 6 * pixels + std::min(kMostWorkingBytes, 200 * pixels + (1 << 16));
}

}  // namespace kerf
