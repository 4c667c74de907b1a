#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/features/geodesic.h"
#include "core/models/costs.h"
#include "core/object/auto_energies.h"
#include "core/object/grab_cut.h"
#include "core/object/hints.h"
#include "core/object/pieces.h"
#include "core/object/seeds.h"

namespace kerf {
namespace {

constexpr float kBoxPrice = 6.0F;
constexpr float kBoxPerCell = 0.005F;
constexpr float kFrameDoubt = 2.0F;
constexpr float kSeclusionWeight = 0.8F;
constexpr float kSeclusionFloor = 0.15F;
constexpr float kSeclusionLevel = 0.6F;
constexpr float kCentreWeight = 1.5F;
constexpr float kCentreLevel = 0.7F;
constexpr float kCornerWeight = 0.5F;
constexpr float kStartColour = 0.5F;
constexpr float kStartLocal = 0.3F;
constexpr float kStartTexture = 0.4F;
constexpr float kStartPrior = 1.0F;
constexpr float kObjectShare = 0.4F;
constexpr float kBackgroundShare = 0.3F;
constexpr float kMisfitPrior = 0.1F;
constexpr float kMisfitLevel = 1.5F;
constexpr float kPieceShare = 0.2F;
constexpr float kFrameOpen = 0.3F;

cv::Mat1f Centrality(cv::Size size, cv::Rect2f box) {
  const auto squared_offset = [](int cell, float start, float length) {
    const float offset = (2 * (cell + 0.5F - start) - length) / length;
    return std::min(1.0F, offset * offset);
  };
  std::vector<float> across(size.width);
  for (int x = 0; x < size.width; ++x) across[x] = squared_offset(x, box.x, box.width);
  cv::Mat1f centrality(size);
  for (int y = 0; y < size.height; ++y) {
    const float down = squared_offset(y, box.y, box.height);
    std::ranges::transform(across, centrality[y], [down](float along) {
      return kCentreWeight * (kCentreLevel - along - down) + kCornerWeight * along * down;
    });
  }
  return centrality;
}

cv::Mat1f Seclusion(const Scene& scene, const cv::Mat1b& marks) {
  cv::Mat1f start(marks.size(), kFar);
  start.setTo(kFrameDoubt, FrameCells(marks.size()));
  start.setTo(0, marks == kBackground);
  const cv::Mat1f distance = GeodesicDistance(start, CrossingCosts(scene, kBoxPerCell));
  const double usual = cv::mean(distance, marks == kUnknown)[0] + 1e-3;
  cv::Mat1f seclusion;
  cv::log((distance / usual + kSeclusionFloor) / (kSeclusionLevel + kSeclusionFloor), seclusion);
  return seclusion * kSeclusionWeight;
}

}  // namespace

Energy EnclosedEnergy(const Pyramid& pyramid, const Scene& scene, cv::Rect box,
                      const ObjectOptions& options) {
  const cv::Mat1b& marks = pyramid.grid.marks;
  Energy energy;
  energy.marks = marks;
  energy.cues = Cues(scene, options.components);
  energy.pairs = BorderPrices(scene, kBoxPrice * options.smoothness);
  energy.prior = Centrality(marks.size(), pyramid.OnGrid(box.empty() ? pyramid.crop : box)) +
                 Seclusion(scene, marks);

  cv::Mat1b outside = marks == kBackground;
  const cv::Mat1b frame = FrameCells(marks.size());
  if (cv::countNonZero(outside & frame) <= kFrameOpen * cv::countNonZero(frame)) outside |= frame;
  const std::vector<int> cells = SamplePixels(outside, 1000);
  const cv::Mat1f misfit = energy.cues[kColourCue].Misfit(cells) * kStartColour +
                           energy.cues[kLocalColourCue].Misfit(cells) * kStartLocal +
                           energy.cues[kTextureCue].Misfit(cells) * kStartTexture;
  cv::Mat1f score = misfit + energy.prior * kStartPrior;
  cv::blur(score, score, {3, 3});
  energy.seeds = RankedSeeds(marks, score, kObjectShare, kBackgroundShare);
  energy.prior += (misfit - kMisfitLevel) * kMisfitPrior;
  energy.review = [score](cv::Mat1b& labels, Energy& reviewed) {
    labels =
        MainPieces(labels, cv::Mat1f(labels.size(), 1.0F), kPieceShare, reviewed.marks == kObject);
  };
  return energy;
}

}  // namespace kerf
