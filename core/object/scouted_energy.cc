#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "core/object/auto_energies.h"
#include "core/object/briefing.h"
#include "core/object/hints.h"
#include "core/object/patches.h"
#include "core/object/pieces.h"
#include "core/object/scouts.h"
#include "core/object/seeds.h"

namespace kerf {
namespace {

// How the main loop takes up the scouts' vote.
struct Finish {
  float border_price;
  // Nats a cell between a unanimous vote for it and one against.
  float vote_weight;
  float bias;
  // The votes that seed each side.
  float object_seed;
  float background_seed;
};

constexpr Finish kBoxFinish = {.border_price = 9.0F,
                               .vote_weight = 3.8F,
                               .bias = -0.14F,
                               .object_seed = 0.57F,
                               .background_seed = 0.44F};
constexpr Finish kStrokesFinish = {.border_price = 8.0F,
                                   .vote_weight = 2.5F,
                                   .bias = 0.1F,
                                   .object_seed = 0.55F,
                                   .background_seed = 0.3F};

// In cells: a patch's border is only roughly the object's.
constexpr float kVoteBlur = 1.8F;
// A piece under this share of the largest is clutter.
constexpr float kPieceShare = 0.058F;
// Multiplies the strokes' leaning, which the vote has had its share of.
constexpr float kLeaningLeft = 0.4F;

constexpr int kEdgeCells = 2;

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

Energy VotedEnergy(const Scene& scene, const cv::Mat1b& marks, cv::Mat1f vote, const Finish& finish,
                   const ObjectOptions& options) {
  cv::GaussianBlur(vote, vote, {}, kVoteBlur);
  Energy energy;
  energy.marks = marks;
  energy.seeds = ThresholdSeeds(marks, vote, finish.object_seed, finish.background_seed);
  energy.prior = (vote - 0.5) * finish.vote_weight + finish.bias;
  energy.cues = SceneCues(scene, options.components);
  energy.pairs = BorderPrices(scene, finish.border_price * options.smoothness);
  return energy;
}

}  // namespace

Energy EnclosedEnergy(const Pyramid& pyramid, const Scene& scene, cv::Rect box,
                      const ObjectOptions& options, const Context& context) {
  const bool is_drawn = !box.empty();
  const cv::Rect2f cells = pyramid.OnGrid(is_drawn ? box : pyramid.crop);
  const cv::Mat1b marks =
      is_drawn ? WithBoxEdgeOpen(pyramid.grid.marks, cells) : pyramid.grid.marks;
  const Patches patches = FindPatches(pyramid, scene, context);
  const cv::Mat1f vote = SendScouts(patches, BriefOnBox(patches, marks, cells, is_drawn), context);

  Energy energy = VotedEnergy(scene, marks, vote, kBoxFinish, options);
  if (IsFeatureless(scene)) {
    energy.prior = -1;
    return energy;
  }
  // The price of its border can shrink a faint object to nothing. The vote is then the best there
  // is.
  energy.tidy = [main_pieces = KeepingMainPieces(marks, kPieceShare),
                 voted = cv::Mat1b(energy.seeds == kObject)](const cv::Mat1b& labels) {
    return main_pieces(cv::countNonZero(labels) > 0 ? labels : voted);
  };
  return energy;
}

Energy StrokedEnergy(const Pyramid& pyramid, const Scene& scene, const ObjectOptions& options,
                     const Context& context) {
  const cv::Mat1b& marks = pyramid.grid.marks;
  const cv::Mat1f leaning = LeanToStrokes(scene, marks);
  const Patches patches = FindPatches(pyramid, scene, context);
  const cv::Mat1f vote = SendScouts(patches, BriefOnStrokes(patches, marks, leaning), context);

  Energy energy = VotedEnergy(scene, marks, vote, kStrokesFinish, options);
  energy.prior += leaning * kLeaningLeft;
  energy.tidy = KeepingMarkedPieces(marks);
  return energy;
}

}  // namespace kerf
