#include <algorithm>
#include <opencv2/core.hpp>

#include "core/object/auto_energies.h"
#include "core/object/hints.h"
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

constexpr Finish kBoxFinish = {.border_price = 9.8F,
                               .vote_weight = 1.7F,
                               .prior_weight = 0.47F,
                               .bias = -0.4F,
                               .piece_share = 0.069F};
constexpr Finish kFrameFinish = {.border_price = 6.6F,
                                 .vote_weight = 1.3F,
                                 .prior_weight = 0.47F,
                                 .bias = 0.3F,
                                 .piece_share = 0.098F};

constexpr int kEdgeCells = 2;

// The votes that seed each side.
constexpr float kObjectVoteShare = 0.47F;
constexpr float kBackgroundVoteShare = 0.27F;

// One flat colour has no object in it, however much the prior expects one.
bool IsFeatureless(const Scene& scene) {
  return std::ranges::all_of(
      scene.edges, [](const cv::Mat1f& edges) { return cv::norm(edges, cv::NORM_INF) < 1e-6; });
}

// Shrinking makes background of any cell that holds some, which along a tight box would hand the
// object's own edge to the background's model. The marks return at full resolution.
cv::Mat1b WithBoxEdgeOpen(const cv::Mat1b& marks, cv::Rect2f box) {
  const cv::Rect cells = cv::Rect(box) & cv::Rect({}, marks.size());
  cv::Mat1b opened = marks.clone();
  opened(cells) = cv::max(opened(cells), kUnknown);
  const cv::Rect inner = Grown(cells, -kEdgeCells, marks.size());
  if (!inner.empty()) marks(inner).copyTo(opened(inner));
  return opened;
}

}  // namespace

Energy EnclosedEnergy(const Pyramid& pyramid, const Scene& scene, cv::Rect box,
                      const ObjectOptions& options, const Context& context) {
  const cv::Rect2f cells = pyramid.OnGrid(box.empty() ? pyramid.crop : box);
  const cv::Mat1b marks =
      box.empty() ? pyramid.grid.marks : WithBoxEdgeOpen(pyramid.grid.marks, cells);
  const auto [vote, prior] = SendScouts(scene, marks, cells, !box.empty(), context);

  const Finish finish = box.empty() ? kFrameFinish : kBoxFinish;
  Energy energy;
  energy.marks = marks;
  energy.seeds = ThresholdSeeds(marks, vote, kObjectVoteShare, kBackgroundVoteShare);
  energy.cues = SceneCues(scene, options.components);
  energy.pairs = BorderPrices(scene, finish.border_price * options.smoothness);
  if (IsFeatureless(scene)) {
    energy.prior = cv::Mat1f(marks.size(), -1.0F);
    return energy;
  }
  energy.prior = (vote - 0.5) * finish.vote_weight + prior * finish.prior_weight + finish.bias;
  // The price of its border can shrink a faint object to nothing. The vote is then the best there
  // is.
  energy.tidy = [main_pieces = KeepingMainPieces(marks, finish.piece_share),
                 voted = cv::Mat1b(energy.seeds == kObject)](const cv::Mat1b& labels) {
    return main_pieces(cv::countNonZero(labels) > 0 ? labels : voted);
  };
  return energy;
}

}  // namespace kerf
