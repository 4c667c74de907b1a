// Alpha-expansion (Boykov, Veksler and Zabih, 2001) for a Potts energy on any sparse graph.
#pragma once

#include <cstdint>
#include <limits>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/context.h"
#include "core/cut/min_cut.h"

namespace kerf {

// Bounds each cost, and the sum of the weights that touch one node.
inline constexpr int32_t kMaxPottsCost = kPinnedGain / 4;

// An edge's weight is paid when its ends have different labels. No weight is negative.
struct PottsGraph {
  struct Edge {
    int32_t from;
    int32_t to;
  };

  std::vector<Edge> edges;
  std::vector<int32_t> weights;
};

struct PottsEnergy {
  int64_t data = 0;
  int64_t pairs = 0;
};

// Lowers the energy of a labelling. Not thread-safe.
class Expansion {
 public:
  // costs(label, node) is not negative. In a graph of more than `reach` nodes, a label is offered
  // to about that many: those fewest steps from the nodes that have it. `graph` must outlive this.
  Expansion(const PottsGraph& graph, cv::Mat1i costs, int reach = std::numeric_limits<int>::max());

  // Makes the best of all moves in which each node in reach keeps its label or takes `alpha`.
  // Returns whether any label changed, which happens only if the energy falls.
  bool Move(int alpha, std::vector<int>& labels, const Context& context = {});

  // Makes one move for each label in turn.
  void Sweep(std::vector<int>& labels, const Context& context = {});

  PottsEnergy Energy(const std::vector<int>& labels) const;

 private:
  // Whether each node may take `alpha`.
  std::vector<uint8_t> InReach(int alpha, const std::vector<int>& labels) const;

  const PottsGraph& graph_;
  cv::Mat1i costs_;
  int reach_;
  // Each node's neighbours, unless every node is in reach.
  std::vector<absl::InlinedVector<int32_t, 8>> neighbours_;
  GraphMinCut cut_;
};

}  // namespace kerf
