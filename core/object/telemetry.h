#pragma once

#include "core/context.h"
#include "core/object/energy.h"
#include "core/object/grab_cut.h"
#include "core/object/pyramid.h"

namespace kerf {

// What a watcher is told of one round. Its preview refers to `state` and `pyramid`.
Iteration Describe(const Labelling& state, const Energy& energy, const Pyramid& pyramid,
                   double divergence, int changed_cells);

// The sum of `pairs` over the neighbours whose labels differ.
double BorderPrice(const cv::Mat1b& labels, const Contrasts& pairs);

}  // namespace kerf
