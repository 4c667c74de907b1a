// A cell belongs with the nearer marks, by two measures: the path that crosses the fewest edges,
// and the straight line.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/object/energy.h"
#include "core/object/scene.h"
#include "core/object/segment_object.h"

namespace kerf {

struct Nearness {
  // The cost of a path's step over smooth ground.
  float per_cell;
  // Nats a cell for each factor of e between the two sides' distances, to each of which the floor
  // is added first.
  float path_weight;
  float path_floor;
  float line_weight;
  float line_floor;
  // The frame is background only probably, so paths and lines from it start this far behind.
  float frame_path;
  float frame_line;
  float bias;
  // The prior, in nats, that makes a cell a seed.
  float object_seed;
  float background_seed;
  // A cell is in the marks' own patch if its path to the background is this many factors of e
  // longer.
  float own_patch;
  float border_price;
};

struct Leaning {
  cv::Mat1f prior;
  // The logarithm of the background's path over the object's.
  cv::Mat1f by_path;
};

Leaning Lean(const Scene& scene, const cv::Mat1b& object, const cv::Mat1b& background,
             const Nearness& nearness);

// Every piece of the object that it cuts out holds a mark.
Energy LeaningEnergy(const Scene& scene, const cv::Mat1b& marks, const Leaning& leaning,
                     const Nearness& nearness, const ObjectOptions& options);

}  // namespace kerf
