// The loop that all three methods share: refit the models, cut, and repeat until nothing moves.
#pragma once

#include <functional>
#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/object/energy.h"

namespace kerf {

// The state after a round.
struct Labelling {
  // kObject or kBackground for each cell.
  cv::Mat1b labels;
  // What each cell gained by being object.
  cv::Mat1f gain;
  double divergence = 0;
  int changed_cells = 0;
  int iterations = 0;
  StopReason stop_reason = StopReason::kMaxIterations;
};

// Enough of each side's cells to fit a mixture to. Unknown and ignored cells are on neither.
Samples SampleSides(const cv::Mat1b& trimap, const cv::Mat1b& ignored = {});

// Calls `watch`, if given, after each round. Leaves the energy's cues fitted to the result.
Labelling Minimise(Energy& energy, int max_iterations, const Context& context,
                   const std::function<void(const Labelling&)>& watch = {});

}  // namespace kerf
