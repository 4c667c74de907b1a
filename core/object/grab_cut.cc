#include "core/object/grab_cut.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "core/cut/min_cut.h"
#include "core/object/hints.h"

namespace kerf {
namespace {

// A side is sampled in proportion to the grid's width: some 800 cells of 128 x 128.
constexpr float kSamplesPerRoot = 6.0F;
// Zhang et al.'s sigma: stop once a round's squared change in KL is this share of the first's.
constexpr float kKlSettled = 0.0001F;
// After a good start the first change is itself tiny, so also stop when this share of the
// object's cells, or fewer, has moved.
constexpr float kFewCells = 0.004F;

// Within this of a perfect separation, a cue makes the later ones fade. Texture is blurred across
// every outline, and would put a halo on an object that colour alone cuts exactly.
constexpr float kDecisiveShortfall = 0.05F;

GridMinCut::Weights Capacities(const Contrasts& pairs) {
  GridMinCut::Weights capacities;
  for (int d = 0; d < 4; ++d) pairs[d].convertTo(capacities[d], CV_32S, kCapacityPerNat);
  return capacities;
}

cv::Mat1i Terminals(const cv::Mat1f& gain, const cv::Mat1b& marks) {
  cv::Mat1i terminals;
  gain.convertTo(terminals, CV_32S, kCapacityPerNat);
  std::transform(marks[0], marks[0] + marks.total(), terminals[0], terminals[0],
                 [](uint8_t mark, int32_t free) {
                   return mark == kUnknown ? free : mark == kObject ? kPinnedGain : -kPinnedGain;
                 });
  return terminals;
}

cv::Mat1f RefitModels(Energy& energy, const cv::Mat1b& sides, const Context& context) {
  const Samples samples = SampleSides(sides, energy.ignored);
  context.ForEach(std::ssize(energy.cues), [&](int cue) { energy.cues[cue].Refit(samples); });
  cv::Mat1f gain = energy.prior.clone();
  float need = 1;
  for (const Cue& cue : energy.cues) {
    cv::scaleAdd(cue.gain(), need, gain, gain);
    need *= std::min(1.0F, (1 - cue.separation()) / kDecisiveShortfall);
  }
  return gain;
}

double Divergence(const Energy& energy) {
  double divergence = 0;
  for (const Cue& cue : energy.cues) divergence += cue.Divergence();
  return divergence;
}

bool HasSettled(const std::vector<double>& divergences) {
  const size_t k = divergences.size() - 1;
  return k >= 2 && std::pow(divergences[k] - divergences[k - 1], 2) <=
                       kKlSettled * std::pow(divergences[1] - divergences[0], 2);
}

}  // namespace

Samples SampleSides(const cv::Mat1b& trimap, const cv::Mat1b& ignored) {
  const auto sample = [&](uint8_t side) {
    cv::Mat1b cells = trimap == side;
    if (!ignored.empty()) cells -= ignored;
    return SamplePixels(cells, cvRound(kSamplesPerRoot * std::sqrt(cells.total())));
  };
  return {sample(kObject), sample(kBackground)};
}

Labelling Minimise(Energy& energy, int max_iterations, const Context& context,
                   const std::function<void(const Labelling&)>& watch) {
  GridMinCut solver(energy.marks.size());
  solver.SetPairs(Capacities(energy.pairs));

  Labelling state = {.labels = energy.seeds, .gain = {}};
  std::vector<double> divergences;
  while (state.iterations < max_iterations) {
    state.gain = RefitModels(energy, state.labels, context);
    state.divergence = divergences.emplace_back(Divergence(energy));

    solver.SetTerminals(Terminals(state.gain, energy.marks));
    cv::Mat1b labels = solver.Solve(context);
    if (energy.tidy) labels = energy.tidy(labels);

    state.changed_cells = cv::countNonZero(labels != state.labels);
    state.labels = labels;
    ++state.iterations;
    if (watch) watch(state);

    if (state.changed_cells <= kFewCells * cv::countNonZero(labels)) {
      state.stop_reason = StopReason::kConverged;
      break;
    }
    if (HasSettled(divergences)) {
      state.stop_reason = StopReason::kKlSettled;
      break;
    }
  }
  return state;
}

}  // namespace kerf
