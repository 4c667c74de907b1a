#include "core/object/border.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <utility>

#include "core/cut/band.h"
#include "core/features/contrast.h"
#include "core/features/opponent_colour.h"
#include "core/features/resample.h"
#include "core/object/energy.h"
#include "core/object/grab_cut.h"
#include "core/object/hints.h"
#include "core/object/pieces.h"
#include "core/object/scene.h"

namespace kerf {
namespace {

// Rows beyond its own that a strip's cut takes in, so that strips agree where they meet.
constexpr int kHalo = 6;

// Nats between neighbours of one colour. The price halves at kBandHalfPrice times the band's mean
// contrast (to which the grain is added), and never falls below the floor's share.
constexpr float kBandPrice = 3.3F;
constexpr float kBandHalfPrice = 0.33F;
constexpr float kBandGrain = 11.0F;
constexpr float kBandFloor = 0.048F;
// Nats that hold a pixel at the band's edge to its coarser label.
constexpr float kBandPull = 1.2F;
// The weight of colour, which falls with the cue's separation raised to kBandTrust.
constexpr float kBandColour = 0.49F;
constexpr float kBandTrust = 0.78F;
// Colours are learnt from cells within this distance of the border.
constexpr int kNearCells = 8;

// Thin parts are sought in levels of up to this many pixels, where colour separates the sides this
// well, among pixels with this much evidence.
constexpr int kMostPixelsForThinParts = 400000;
constexpr int kThinRadius = 2;
constexpr float kThinSeparationShare = 0.8F;
constexpr float kThinEvidence = 4.0F;

cv::Mat1b Morphed(const cv::Mat1b& mask, cv::MorphTypes operation, int radius) {
  cv::Mat1b result;
  cv::morphologyEx(mask, result, operation, cv::Mat1b(2 * radius + 1, 2 * radius + 1, 1));
  return result;
}

cv::Mat1b Softened(const cv::Mat1b& labels) {
  cv::Mat1b soft;
  cv::GaussianBlur(labels, soft, {3, 3}, 0);
  return soft;
}

// The colours on either side of the border. The cells right on it are blends, and teach nothing.
Cue BorderColours(const Level& grid, const cv::Mat1b& labels) {
  const cv::Mat1b far = ~Morphed(labels, cv::MORPH_GRADIENT, kNearCells);
  Samples samples = SampleSides(labels, far | Morphed(labels, cv::MORPH_GRADIENT, 1));
  if (samples.object.empty() || samples.background.empty()) samples = SampleSides(labels);
  Cue colour = ColourCue(OpponentColour(grid.rgb), kUsualComponents);
  colour.Refit(samples);
  return colour;
}

// Puts in doubt the stalks and whiskers that were too thin for the coarser level: pixels of the
// object's colour, joined to it, in strands that a square of kThinRadius does not fit.
void DoubtThinParts(const Level& level, const Cue& colour, cv::Mat1b& belief) {
  const cv::Mat1b object = belief > kUnknown;
  cv::Mat1b alike = colour.EvidenceFor(OpponentColour(level.rgb)) > kThinEvidence;
  alike &= (level.marks == kUnknown) & ~object;
  const cv::Mat1b thin =
      alike - Morphed(Morphed(alike, cv::MORPH_OPEN, kThinRadius), cv::MORPH_DILATE, kThinRadius);
  const cv::Mat1b joined = PiecesTouching(thin, Morphed(object, cv::MORPH_DILATE, 1));
  belief = cv::max(belief, Softened(joined) * 0.9);
}

float SquaredDistance(const cv::Vec3b& first, const cv::Vec3b& second) {
  const int red = first[0] - second[0], green = first[1] - second[1], blue = first[2] - second[2];
  return static_cast<float>(red * red + green * green + blue * blue);
}

// The labels that `belief` and the marks give, and which of them are still in doubt.
std::pair<cv::Mat1b, cv::Mat1b> LabelsAndDoubts(const cv::Mat1b& belief, const cv::Mat1b& marks) {
  cv::Mat1b labels(belief.size()), doubts(belief.size());
  for (int y = 0; y < belief.rows; ++y) {
    const uint8_t* marked = marks[y];
    const uint8_t* believed = belief[y];
    uint8_t* label = labels[y];
    uint8_t* doubt = doubts[y];
    for (int x = 0, width = belief.cols; x < width; ++x) {
      const uint8_t mark = marked[x], guess = believed[x];
      const uint8_t value = mark == kUnknown ? guess : mark;
      label[x] = value >= kUnknown ? kObject : kBackground;
      doubt[x] = value != kObject && value != kBackground;
    }
  }
  return {labels, doubts};
}

// `belief` runs from 0, surely background, to 255, surely object. Cuts the pixels in between.
cv::Mat1b CutBand(const Level& level, const cv::Mat1b& belief, const Cue& colour, float smoothness,
                  const Context& context) {
  auto [labels, doubts] = LabelsAndDoubts(belief, level.marks);
  Band band(doubts);
  const int count = static_cast<int>(band.pixels().size());
  if (count == 0) return labels;

  cv::Mat3b colours(1, count);
  cv::Mat1f pull(1, count);
  double contrast_sum = 0;
  for (int i = 0; i < count; ++i) {
    const auto [x, y] = band.pixels()[i];
    colours(0, i) = level.rgb(y, x);
    pull(0, i) = kBandPull * (belief(y, x) / 127.5F - 1);
    contrast_sum += SquaredDistance(colours(0, i), level.rgb(std::min(y + 1, belief.rows - 1),
                                                             std::min(x + 1, belief.cols - 1)));
  }
  const float trust = kBandColour * std::pow(colour.separation(), kBandTrust);
  const cv::Mat1f gains =
      (colour.EvidenceFor(OpponentColour(colours)) * trust + pull) * kCapacityPerNat;
  const float half_price = kBandHalfPrice * (contrast_sum / count + kBandGrain);
  const float full_price = kBandPrice * smoothness * kCapacityPerNat;
  const auto price = [&](cv::Point from, cv::Point to, int direction) {
    const float contrast = SquaredDistance(level.rgb(from), level.rgb(to));
    return full_price / StepLength(direction) * (half_price / (half_price + contrast) + kBandFloor);
  };
  band.Cut(gains, price, labels, context);
  return labels;
}

void SettleLevel(Level& level, const cv::Mat1b& belief, const Cue& colour, float smoothness,
                 const Context& context) {
  cv::Mat1b settled(belief.size());
  context.ForEachStrip(belief.size(), [&](cv::Range rows) {
    const cv::Range wider(std::max(0, rows.start - kHalo), std::min(belief.rows, rows.end + kHalo));
    const Level strip = {level.rgb.rowRange(wider), level.marks.rowRange(wider)};
    CutBand(strip, belief.rowRange(wider), colour, smoothness, context)
        .rowRange(rows - wider.start)
        .copyTo(settled.rowRange(rows));
  });
  // Only now, since each strip reads its neighbours' marks.
  context.ForEachStrip(belief.size(), [&](cv::Range rows) {
    settled.rowRange(rows).copyTo(level.marks.rowRange(rows));
  });
}

}  // namespace

void SettleBorder(const cv::Mat1b& labels, float smoothness, Pyramid& pyramid,
                  const Context& context) {
  const Cue colour = BorderColours(pyramid.grid, labels);
  cv::Mat1b belief = Resized(Softened(labels), pyramid.levels.back().rgb.size());
  for (size_t i = pyramid.levels.size(); i-- > 0;) {
    Level& level = pyramid.levels[i];
    if (belief.total() <= kMostPixelsForThinParts && colour.separation() >= kThinSeparationShare) {
      DoubtThinParts(level, colour, belief);
    }
    SettleLevel(level, belief, colour, smoothness, context);
    if (i > 0) belief = Double(Softened(level.marks), pyramid.levels[i - 1].rgb.size(), context);
  }
}

}  // namespace kerf
