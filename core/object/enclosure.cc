#include "core/object/enclosure.h"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>
#include <vector>

#include "core/features/geodesic.h"
#include "core/object/hints.h"
#include "core/object/seeds.h"

namespace kerf {
namespace {

struct Expectations {
  // Nats a cell for being central, counted from the centrality `centre_level`.
  float centre_weight;
  float centre_level;
  // Nats a cell for each factor of e in distance from the outside, counted from `seclusion_level`
  // times the usual distance.
  float seclusion_weight;
  float seclusion_level;
  // The frame is background only probably, so paths from it start this far behind.
  float frame_doubt;
  // Unlikeness to the outside, against the prior, in ranking cells.
  float colour_promise;
  float texture_promise;
  // Nats a cell for a colour that the outside has nothing like.
  float foreign_weight;
  // Nats for each cell of the frame that the object takes, in place of the border that it is
  // spared.
  float frame_price;
  float bias;
};

constexpr Expectations kInBox = {.centre_weight = 0.85F,
                                 .centre_level = 0.41F,
                                 .seclusion_weight = 0.41F,
                                 .seclusion_level = 1.3F,
                                 .frame_doubt = 4.0F,
                                 .colour_promise = 0.11F,
                                 .texture_promise = 0.27F,
                                 .foreign_weight = 0.75F,
                                 .frame_price = 1.3F,
                                 .bias = -0.28F};
constexpr Expectations kInFrame = {.centre_weight = 1.6F,
                                   .centre_level = 0.53F,
                                   .seclusion_weight = 0.52F,
                                   .seclusion_level = 0.97F,
                                   .frame_doubt = 0.41F,
                                   .colour_promise = 0.09F,
                                   .texture_promise = 0.24F,
                                   .foreign_weight = 0.79F,
                                   .frame_price = 8.5F,
                                   .bias = -1.24F};

// Objects reach into corners more often than an ellipse does.
constexpr float kCornerRelief = 0.88F;
// The cost of a step over smooth ground.
constexpr float kSeclusionPerCell = 0.0044F;
// Of the usual distance: keeps the logarithm finite at the outside.
constexpr float kSeclusionFloor = 0.12F;
// With less of the frame than this marked as background, all of it has to stand for the outside.
constexpr float kEnoughOutside = 0.18F;
// The misfit at which a colour starts to count as foreign; at twice this it fully does.
constexpr float kForeignMisfit = 8.2F;
constexpr int kOutsideSamples = 600;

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
      return 1 - along - down + kCornerRelief * along * down;
    });
  }
  return centrality;
}

cv::Mat1f Seclusion(const Scene& scene, const cv::Mat1b& marks, const Expectations& expected) {
  cv::Mat1f start(marks.size(), kFar);
  start.setTo(expected.frame_doubt, FrameCells(marks.size()));
  start.setTo(0, marks == kBackground);
  const cv::Mat1f distance = GeodesicDistance(start, CrossingCosts(scene, kSeclusionPerCell));
  const double usual = cv::mean(distance, marks == kUnknown)[0] + kSeclusionPerCell;
  cv::Mat1f seclusion;
  cv::log((distance / usual + kSeclusionFloor) / (expected.seclusion_level + kSeclusionFloor),
          seclusion);
  return seclusion;
}

std::vector<int> OutsideCells(const cv::Mat1b& marks) {
  cv::Mat1b outside = marks == kBackground;
  const cv::Mat1b frame = FrameCells(marks.size());
  if (cv::countNonZero(outside & frame) <= kEnoughOutside * cv::countNonZero(frame))
    outside |= frame;
  return SamplePixels(outside, kOutsideSamples);
}

}  // namespace

Enclosure Enclose(const Scene& scene, const cv::Mat1b& marks, cv::Rect2f box, bool is_drawn) {
  const Expectations expected = is_drawn ? kInBox : kInFrame;
  const cv::Mat1f centrality = Centrality(marks.size(), box);
  const std::vector<Cue> cues = SceneCues(scene, kUsualComponents);
  const std::vector<int> outside = OutsideCells(marks);
  const cv::Mat1f misfit = cues[kColourCue].Misfit(outside);
  const cv::Mat1f foreign = cv::Mat1f(cv::min(cv::max(misfit / kForeignMisfit - 1, 0), 1));
  cv::Mat1f prior = (centrality - expected.centre_level) * expected.centre_weight +
                    Seclusion(scene, marks, expected) * expected.seclusion_weight +
                    foreign * expected.foreign_weight + expected.bias;
  const cv::Mat1f promise = prior + misfit * expected.colour_promise +
                            cues[kTextureCue].Misfit(outside) * expected.texture_promise;
  cv::subtract(prior, expected.frame_price, prior, FrameCells(marks.size()));
  return {marks, box, is_drawn, centrality, foreign, prior, promise};
}

}  // namespace kerf
