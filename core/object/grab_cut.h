// The loop that all three methods share: refit the models, cut, and repeat until nothing moves.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/object/energy.h"
#include "core/object/pyramid.h"

namespace kerf {

struct Labelling {
  // kObject or kBackground for each cell.
  cv::Mat1b labels;
  // What each cell gained by being object, in the last round.
  cv::Mat1f gain;
  StopReason stop_reason = StopReason::kMaxIterations;
  int iterations = 0;
};

// Leaves the energy's cues fitted to the result.
Labelling Minimise(Energy& energy, const Pyramid& pyramid, int max_iterations,
                   const Context& context);

// Enough of each side's cells to fit a mixture to. Unknown and ignored cells are on neither.
Samples SampleSides(const cv::Mat1b& trimap, const cv::Mat1b& ignored = {});

}  // namespace kerf
