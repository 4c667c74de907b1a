// Alpha-expansion (Boykov, Veksler and Zabih, 2001) for a Potts energy on any sparse graph.
#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "core/context.h"
#include "core/cut/min_cut.h"

namespace kerf {

// Bounds each cost, and the sum of the weights that touch one node.
inline constexpr int32_t kMaxPottsCost = kPinnedGain / 4;

// An edge's weight is paid when its ends have different labels. No weight is negative.
struct PottsGraph {
  std::vector<GraphMinCut::Edge> edges;
  std::vector<int32_t> weights;
};

struct PottsEnergy {
  int64_t data = 0;
  int64_t pairs = 0;
};

// Lowers the energy of a labelling. Not thread-safe.
class Expansion {
 public:
  // costs(label, node) is not negative. `graph` must outlive this object.
  Expansion(const PottsGraph& graph, cv::Mat1i costs);

  // Makes the best of all moves in which each node keeps its label or takes `alpha`. Returns
  // whether any label changed, which happens only if the energy falls.
  bool Move(int alpha, std::vector<int>& labels, const Context& context = {});

  // Makes one move for each label in turn.
  void Sweep(std::vector<int>& labels, const Context& context = {});

  PottsEnergy Energy(const std::vector<int>& labels) const;

 private:
  const PottsGraph& graph_;
  cv::Mat1i costs_;
  GraphMinCut cut_;
  std::vector<int32_t> gains_;
  std::vector<int32_t> forward_;
  std::vector<int32_t> backward_;
};

}  // namespace kerf
