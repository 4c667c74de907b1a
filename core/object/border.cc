#include "core/object/border.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/cut/band.h"
#include "core/features/contrast.h"
#include "core/features/opponent_colour.h"
#include "core/features/resample.h"
#include "core/models/mixture.h"
#include "core/object/energy.h"
#include "core/object/hints.h"

namespace kerf {
namespace {

// Rows beyond its own that a strip's cut takes in, so that strips agree where they meet.
constexpr int kHalo = 6;
constexpr float kBandPrice = 3.0F;
constexpr float kBandHalfPrice = 0.3F;
constexpr float kBandGrain = 10.0F;
constexpr float kBandFloor = 0.05F;
constexpr float kBandPull = 2.0F;
constexpr float kBandColour = 0.6F;
constexpr float kBandTrust = 1.0F;
constexpr float kBandBias = 0.5F;

Planes BandColours(const cv::Mat3b& rgb, const std::vector<cv::Point>& pixels) {
  cv::Mat3b row(1, static_cast<int>(pixels.size()));
  std::ranges::transform(pixels, row[0], [&](cv::Point pixel) { return rgb(pixel); });
  return OpponentColour(row);
}

inline float SquaredDistance(const cv::Vec3b& first, const cv::Vec3b& second) {
  const int red = first[0] - second[0], green = first[1] - second[1], blue = first[2] - second[2];
  return static_cast<float>(red * red + green * green + blue * blue);
}

// `belief` runs from 0, surely background, to 255, surely object. Cuts the pixels in between.
cv::Mat1b CutBand(const Level& level, const cv::Mat1b& belief, const Cue* colour, float smoothness,
                  const Context& context) {
  cv::Mat1b labels(belief.size());
  cv::Mat1b open(belief.size());
  for (int y = 0; y < belief.rows; ++y) {
    const uint8_t* marks = level.marks[y];
    const uint8_t* beliefs = belief[y];
    uint8_t* label = labels[y];
    uint8_t* is_open = open[y];
    for (int x = 0, width = belief.cols; x < width; ++x) {
      const uint8_t value = marks[x] == kUnknown ? beliefs[x] : marks[x];
      label[x] = value > 127 ? kObject : kBackground;
      is_open[x] = static_cast<uint8_t>(value + 1) > 1;
    }
  }
  Band band(open);
  if (band.pixels().empty()) return labels;

  const int count = static_cast<int>(band.pixels().size());
  cv::Mat1f gains(1, count, 0.0F);
  if (colour != nullptr) {
    gains = colour->EvidenceFor(BandColours(level.rgb, band.pixels())) *
            (kBandColour * std::pow(colour->separation(), kBandTrust));
  }
  double mean = 0;
  for (int i = 0; i < count; ++i) {
    const cv::Point pixel = band.pixels()[i];
    gains(0, i) += kBandPull * (belief(pixel) / 127.5F - 1) + (kBandBias - 0.5F);
    const cv::Point next(std::min(pixel.x + 1, belief.cols - 1),
                         std::min(pixel.y + 1, belief.rows - 1));
    mean += SquaredDistance(level.rgb(pixel), level.rgb(next));
  }
  const float half_price = kBandHalfPrice * (mean / count + kBandGrain);
  const float full = kBandPrice * smoothness * kCapacityPerNat;
  gains *= kCapacityPerNat;
  band.Cut(
      gains,
      [&](cv::Point from, cv::Point to, int direction) {
        const float contrast = SquaredDistance(level.rgb(from), level.rgb(to));
        return full / StepLength(direction) * (half_price / (half_price + contrast) + kBandFloor);
      },
      labels, context);
  return labels;
}

void SettleLevel(Level& level, const cv::Mat1b& belief, const Cue* colour, float smoothness,
                 const Context& context) {
  cv::Mat1b settled(belief.size());
  context.ForEachStrip(belief.size(), [&](cv::Range rows) {
    const cv::Range wider(std::max(0, rows.start - kHalo), std::min(belief.rows, rows.end + kHalo));
    const Level strip = {level.rgb.rowRange(wider), level.marks.rowRange(wider)};
    CutBand(strip, belief.rowRange(wider), colour, smoothness, context)
        .rowRange(rows - wider.start)
        .copyTo(settled.rowRange(rows));
  });
  settled.copyTo(level.marks);
}

cv::Mat1b Softened(const cv::Mat1b& labels) {
  cv::Mat1b soft;
  cv::GaussianBlur(labels, soft, {3, 3}, 0);
  return soft;
}

}  // namespace

void SettleBorder(const cv::Mat1b& labels, const Cue* colour, float smoothness, Pyramid& pyramid,
                  const Context& context) {
  cv::Mat1b belief = Resized(Softened(labels), pyramid.levels.back().rgb.size());
  for (size_t i = pyramid.levels.size(); i-- > 0;) {
    SettleLevel(pyramid.levels[i], belief, colour, smoothness, context);
    if (i == 0) break;
    belief = Double(Softened(pyramid.levels[i].marks), pyramid.levels[i - 1].rgb.size(), context);
  }
}

}  // namespace kerf
