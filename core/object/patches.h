// The grid as a few hundred patches of even colour, which are cheap enough to cut many times over.
#pragma once

#include <Eigen/Core>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "core/context.h"
#include "core/object/pyramid.h"
#include "core/object/scene.h"
#include "core/regions/partition.h"

namespace kerf {

inline constexpr int kMostPatches = 320;

// A number for each patch.
using PerPatch = Eigen::ArrayXf;

struct Patches {
  struct Border {
    int first;
    int second;
    // In cells.
    float length;
    // The log odds that an outline runs here, against the picture's usual border.
    float odds;
  };
  struct Merge {
    int kept;
    int absorbed;
  };

  Partition cells;
  PerPatch areas;
  // A row a patch: the means of the scene's planes, and the roots of the shares of each kind of
  // texture.
  Eigen::ArrayXXf colours;
  Eigen::ArrayXXf textures;
  Eigen::ArrayXXf texture_kinds;
  std::vector<Border> borders;
  // The order in which the patches would join up into regions, and at last into one.
  std::vector<Merge> merges;

  int size() const { return cells.count; }
  // Of a continuous plane, over each patch.
  PerPatch Sums(const cv::Mat1f& plane) const;
  PerPatch CellsIn(const cv::Mat1b& mask) const { return Sums(cv::Mat1f(mask)) / 255; }
  // For each patch, the sum over its region, once merging has left `regions` of them.
  PerPatch RegionSums(const PerPatch& values, int regions) const;
  cv::Mat1f Paint(const PerPatch& values) const { return kerf::Paint(cells, values); }
};

Patches FindPatches(const Pyramid& pyramid, const Scene& scene, const Context& context);

}  // namespace kerf
