// A vectorised head start for MaxFlow on grids and bands.
//
// A sweep lets excess run along every arc from the higher end to the lower, as far as the capacity
// allows. That is coordinate descent on the dual of total-variation denoising, whose solution is
// positive exactly on the minimum cut's source side (Chambolle, 2005). A few sweeps cancel the
// noise and saturate most of the border, and they leave the other nodes a margin that the next
// change of gains seldom uses up. Any flow is a valid start, so they cannot change the result.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/context.h"

namespace kerf {

// Nodes are handled this many at a time, and every plane can be read that far past its last one.
inline constexpr int kBlockNodes = 16;

// This many sweeps follow one another down a grid, two rows apart, while the rows are in cache.
inline constexpr int kSweepsPerPass = 4;

// One plane of residual capacities for each of the eight directions, indexed by an arc's tail.
using ResidualPlanes = std::array<int32_t*, 8>;

// Row-major, and padded on every side with nodes whose arcs have no capacity.
struct GridLayout {
  int first;   // The top left pixel's node.
  int stride;  // A multiple of kBlockNodes.
  int rows;
  std::array<int, 8> steps;
  ResidualPlanes residuals;
};

// Makes whole passes. Skips the blocks in which every node is pinned.
void LevelGrid(const GridLayout& grid, int32_t* excess, int sweeps, const Context& context);

// `neighbours` is BandMinCut's table. Fastest when its nodes are numbered row by row.
void LevelBand(std::span<const std::array<int32_t, 8>> neighbours, const ResidualPlanes& residuals,
               int32_t* excess, int sweeps, const Context& context);

// Appends the positive nodes that have an unsaturated arc to a node that is not positive.
void AppendGridFrontier(const GridLayout& grid, const int32_t* excess, std::vector<int32_t>& nodes);

}  // namespace kerf
