// What the main loop minimises, over the cells of a pyramid's grid. Costs are in nats.
#pragma once

#include <functional>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "core/features/contrast.h"
#include "core/object/cue.h"

namespace kerf {

struct Energy {
  // A trimap of the cells that keep their label.
  cv::Mat1b marks;
  // A trimap of the cells that the first models are fitted to.
  cv::Mat1b seeds;
  // Cells that no model learns from; or empty.
  cv::Mat1b ignored;
  // What each cell gains by being object, whatever it looks like.
  cv::Mat1f prior;
  // The sharpest first.
  std::vector<Cue> cues;
  // The price of a border between neighbours, laid out like contrasts.
  Contrasts pairs;
  // Optional: drops from each round's labels the pieces that cannot be the object.
  std::function<cv::Mat1b(const cv::Mat1b& labels)> tidy;
};

// Integer capacities to a nat. Flow is reused between rounds, which only integers keep exact.
inline constexpr float kCapacityPerNat = 32;

}  // namespace kerf
