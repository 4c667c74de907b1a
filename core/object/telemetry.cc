#include "core/object/telemetry.h"

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/object/outline.h"

namespace kerf {
namespace {

// Each cell pays its cheaper side's cost, and the difference as well if it took the other side.
double DataEnergy(const Labelling& state, const Energy& energy) {
  double sum = (cv::norm(state.gain, cv::NORM_L1) + cv::sum(state.gain)[0]) / 2 -
               cv::mean(state.gain, state.labels)[0] * cv::countNonZero(state.labels);
  for (const Cue& cue : energy.cues) sum += cue.LowestCost();
  return sum;
}

cv::Mat1b Preview(const cv::Mat1b& labels, const Pyramid& pyramid, cv::Size size) {
  const cv::Rect2f frame = pyramid.OnGrid(cv::Rect(cv::Point(), pyramid.picture));
  const float across = frame.width / size.width;
  const float down = frame.height / size.height;
  const cv::Matx23f to_grid(across, 0, frame.x + (across - 1) / 2, 0, down,
                            frame.y + (down - 1) / 2);
  cv::Mat1b preview;
  cv::warpAffine(labels, preview, to_grid, size, cv::INTER_NEAREST | cv::WARP_INVERSE_MAP);
  return preview;
}

}  // namespace

Labelling MinimiseInView(Energy& energy, const Pyramid& pyramid, int max_iterations,
                         const Context& context) {
  return Minimise(energy, max_iterations, context, [&](const Labelling& state) {
    if (!context.on_iteration) return;
    Iteration iteration;
    iteration.index = state.iterations;
    iteration.data_energy = DataEnergy(state, energy);
    iteration.pair_energy = Outline(state.labels).Sum(energy.pairs);
    iteration.kl_divergence = state.divergence;
    iteration.changed_pixels = std::llround(state.changed_cells * std::pow(pyramid.CellSide(), 2));
    iteration.labels = 2;
    for (const Cue& cue : energy.cues) iteration.components += cue.components();
    iteration.preview = [&](cv::Size size) { return Preview(state.labels, pyramid, size); };
    context.on_iteration(iteration);
  });
}

}  // namespace kerf
