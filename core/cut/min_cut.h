// Exact minimum s-t cuts with integer capacities: three front ends to the algorithm in max_flow.h.
//
// A node's gain is its cost on the sink's side minus its cost on the source's side. An arc's weight
// is paid when its tail is on the source's side and its head is not. Of all the cheapest cuts,
// Solve returns the one with the fewest source-side nodes, which is unique: a result never depends
// on earlier solves.
//
// Weights are not negative, and those that touch one node sum to less than kPinnedGain. Gains lie
// within +-kPinnedGain. No class here is thread-safe. Solve throws Interrupted when the context
// asks to stop, and may then be called again.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "core/context.h"

namespace kerf {

// Holds a node on the source's side; its negative, on the sink's.
inline constexpr int32_t kPinnedGain = 1 << 29;

// The steps to a pixel's neighbours. Direction d + 4 is the reverse of d.
inline constexpr std::array<int, 8> kNeighbourDx = {1, -1, 0, 1, -1, 1, 0, -1};
inline constexpr std::array<int, 8> kNeighbourDy = {0, 1, 1, 1, 0, -1, -1, -1};

// An 8-connected grid. Weights and gains start at zero.
class GridMinCut {
 public:
  // One plane for each of directions 0 to 3. Entries that point off the grid are ignored.
  using Weights = std::array<cv::Mat1i, 4>;

  explicit GridMinCut(cv::Size size);
  ~GridMinCut();

  // Each weight is for the arcs both ways. Discards the flow and keeps the gains.
  void SetPairs(const Weights& weights);

  // Keeps the flow, so that solving again after a small change is cheap.
  void SetTerminals(const cv::Mat1i& gain);

  // 255 on the source's side, 0 on the sink's.
  cv::Mat1b Solve(const Context& context = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Any subset of an 8-connected grid, such as a narrow band along a border.
struct BandMinCut {
  // Each node's neighbour in each direction, or -1. If j is i's neighbour in direction d, then i is
  // j's in direction d ^ 4.
  std::vector<std::array<int32_t, 8>> neighbours;
  // Symmetric weights for directions 0 to 3, ignored where there is no neighbour.
  std::vector<std::array<int32_t, 4>> weights;
  std::vector<int32_t> gains;

  // For each node, 255 on the source's side and 0 on the sink's.
  std::vector<uint8_t> Solve(const Context& context = {}) const;
};

// Any sparse graph.
struct GraphMinCut {
  // Joins two different nodes, with an arc each way.
  struct Edge {
    int32_t from;
    int32_t to;
    int32_t forward;  // The weight of the arc from -> to.
    int32_t backward;
  };

  std::vector<Edge> edges;
  std::vector<int32_t> gains;

  // For each node, 255 on the source's side and 0 on the sink's. Leaves weights and gains that
  // have the same cut.
  std::vector<uint8_t> Solve(const Context& context = {});
};

}  // namespace kerf
