#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "core/features/resample.h"
#include "core/object/auto_energies.h"
#include "core/object/enclosure.h"
#include "core/object/marks.h"
#include "core/object/pieces.h"
#include "core/object/scouts.h"
#include "core/object/seeds.h"

namespace kerf {
namespace {

struct Finish {
  float border_price;
  // Nats a cell between a unanimous vote for it and one against.
  float vote_weight;
  // Multiplies the enclosure's prior, which the vote has had its share of.
  float prior_weight;
  float bias;
  // A piece under this share of the largest is clutter.
  float piece_share;
};

constexpr Finish kBoxFinish = {.border_price = 9.4F,
                               .vote_weight = 1.3F,
                               .prior_weight = 0.64F,
                               .bias = -0.17F,
                               .piece_share = 0.085F};
constexpr Finish kFrameFinish = {.border_price = 6.8F,
                                 .vote_weight = 1.6F,
                                 .prior_weight = 0.5F,
                                 .bias = 0.1F,
                                 .piece_share = 0.1F};

// The votes that seed each side.
constexpr float kObjectVoteShare = 0.48F;
constexpr float kBackgroundVoteShare = 0.29F;

// One flat colour has no object in it, however much the prior expects one.
bool IsFeatureless(const Scene& scene) {
  return std::ranges::all_of(
      scene.edges, [](const cv::Mat1f& edges) { return cv::norm(edges, cv::NORM_INF) < 1e-6; });
}

cv::Rect2f Scaled(cv::Rect2f box, cv::Size from, cv::Size to) {
  const float across = static_cast<float>(to.width) / from.width;
  const float down = static_cast<float>(to.height) / from.height;
  return {box.x * across, box.y * down, box.width * across, box.height * down};
}

}  // namespace

Energy EnclosedEnergy(const Pyramid& pyramid, const Scene& scene, cv::Rect box,
                      const ObjectOptions& options, const Context& context) {
  const cv::Mat1b& marks = pyramid.grid.marks;
  const cv::Size size = marks.size();
  const Scene coarse = Halved(scene);
  const cv::Rect2f cells = pyramid.OnGrid(box.empty() ? pyramid.crop : box);
  const Enclosure enclosure =
      Enclose(coarse, HalveMarks(marks, context), Scaled(cells, size, HalfOf(size)), !box.empty());
  const cv::Mat1f vote = Resized(ScoutsVote(coarse, enclosure, context), size);

  const Finish finish = box.empty() ? kFrameFinish : kBoxFinish;
  Energy energy;
  energy.marks = marks;
  energy.seeds = ThresholdSeeds(marks, vote, kObjectVoteShare, kBackgroundVoteShare);
  energy.prior = (vote - 0.5) * finish.vote_weight +
                 Resized(enclosure.prior, size) * finish.prior_weight + finish.bias;
  if (IsFeatureless(scene)) energy.prior = -1;
  energy.cues = Cues(scene, options.components);
  energy.pairs = BorderPrices(scene, finish.border_price * options.smoothness);
  energy.tidy = KeepingMainPieces(marks, finish.piece_share);
  return energy;
}

}  // namespace kerf
