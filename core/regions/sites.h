// The pixel energy of the MAP-ML loop, summed over groups of pixels that take their label together.
#pragma once

#include <array>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "core/cut/expansion.h"
#include "core/regions/partition.h"

namespace kerf {

// The terms of Li and Dong's eq. 1, pixel by pixel. All images are continuous.
struct PixelField {
  // Float, with one channel a dimension.
  cv::Mat features;
  // The price of a border between a pixel and its neighbour in each of directions 0 to 3.
  std::array<cv::Mat1f, 4> pair_weights;
};

// Eq. 2: gamma exp(-|difference|^2 / eta), with eta twice the mean of |difference|^2.
std::array<cv::Mat1f, 4> ContrastWeights(const cv::Mat3f& colours, double gamma);

struct Sites {
  Partition partition;
  std::vector<int> areas;
  cv::Mat1f means;  // One row a feature, one column a site.
  PottsGraph graph;
  // The pixels' squared distances from their sites' means: the part of the data energy that no
  // choice of labels changes.
  double scatter = 0;
};

Sites GatherSites(const PixelField& field, Partition partition, const Context& context);

}  // namespace kerf
