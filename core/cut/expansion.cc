#include "core/cut/expansion.h"

#include <utility>

namespace kerf {

Expansion::Expansion(const PottsGraph& graph, cv::Mat1i costs)
    : graph_(graph),
      costs_(std::move(costs)),
      cut_(costs_.cols, graph.edges),
      gains_(costs_.cols),
      forward_(graph.edges.size()),
      backward_(graph.edges.size()) {}

// The source's side takes alpha. A node that has it already is left with no gain and no arc.
bool Expansion::Move(int alpha, std::vector<int>& labels, const Context& context) {
  context.Checkpoint();
  for (int node = 0; node < costs_.cols; ++node) {
    gains_[node] = costs_(labels[node], node) - costs_(alpha, node);
  }
  for (size_t edge = 0; edge < graph_.edges.size(); ++edge) {
    const auto [from, to] = graph_.edges[edge];
    const int32_t weight = graph_.weights[edge];
    if (labels[from] == labels[to]) {
      forward_[edge] = backward_[edge] = labels[from] == alpha ? 0 : weight;
    } else if (labels[from] == alpha || labels[to] == alpha) {
      gains_[labels[from] == alpha ? to : from] += weight;
      forward_[edge] = backward_[edge] = 0;
    } else {
      // The weight is saved only if both ends switch: `from` gains it, and pays it back if alone.
      gains_[from] += weight;
      forward_[edge] = weight;
      backward_[edge] = 0;
    }
  }
  cut_.SetPairs(forward_, backward_);
  cut_.SetTerminals(gains_);
  const std::vector<uint8_t> switches = cut_.Solve(context);

  bool changed = false;
  for (int node = 0; node < costs_.cols; ++node) {
    if (switches[node] == 0) continue;
    labels[node] = alpha;
    changed = true;
  }
  return changed;
}

void Expansion::Sweep(std::vector<int>& labels, const Context& context) {
  for (int alpha = 0; alpha < costs_.rows; ++alpha) Move(alpha, labels, context);
}

PottsEnergy Expansion::Energy(const std::vector<int>& labels) const {
  PottsEnergy energy;
  for (int node = 0; node < costs_.cols; ++node) energy.data += costs_(labels[node], node);
  for (size_t edge = 0; edge < graph_.edges.size(); ++edge) {
    const auto [from, to] = graph_.edges[edge];
    if (labels[from] != labels[to]) energy.pairs += graph_.weights[edge];
  }
  return energy;
}

}  // namespace kerf
