#include "core/cut/expansion.h"

#include <utility>

namespace kerf {

Expansion::Expansion(const PottsGraph& graph, cv::Mat1i costs, int reach)
    : graph_(graph), costs_(std::move(costs)), reach_(reach) {
  if (costs_.cols <= reach) return;
  neighbours_.resize(costs_.cols);
  for (const auto [from, to] : graph.edges) {
    neighbours_[from].push_back(to);
    neighbours_[to].push_back(from);
  }
}

std::vector<uint8_t> Expansion::InReach(int alpha, const std::vector<int>& labels) const {
  std::vector<uint8_t> reached(labels.size(), neighbours_.empty() ? 1 : 0);
  std::vector<int> queue;
  const auto reach = [&](int node) {
    if (std::exchange(reached[node], 1) == 0) queue.push_back(node);
  };
  for (int node = 0; node < std::ssize(neighbours_); ++node) {
    if (labels[node] == alpha) reach(node);
  }
  const size_t most = queue.size() + reach_;
  for (size_t next = 0; next < queue.size() && queue.size() < most; ++next) {
    for (const int neighbour : neighbours_[queue[next]]) reach(neighbour);
  }
  return reached;
}

// The cut has the nodes that may switch, and its source's side takes alpha.
bool Expansion::Move(int alpha, std::vector<int>& labels, const Context& context) {
  constexpr int kFixed = -1;
  const std::vector<uint8_t> in_reach = InReach(alpha, labels);
  std::vector<int> places(labels.size(), kFixed);
  cut_.gains.clear();
  for (int node = 0; node < costs_.cols; ++node) {
    if (in_reach[node] == 0 || labels[node] == alpha) continue;
    places[node] = static_cast<int>(cut_.gains.size());
    cut_.gains.push_back(costs_(labels[node], node) - costs_(alpha, node));
  }
  cut_.edges.clear();
  for (size_t edge = 0; edge < graph_.edges.size(); ++edge) {
    auto [from, to] = graph_.edges[edge];
    if (places[from] == kFixed) std::swap(from, to);
    if (places[from] == kFixed) continue;
    const int32_t weight = graph_.weights[edge];
    const int32_t saved = labels[from] == labels[to] ? 0 : weight;
    int32_t& gain = cut_.gains[places[from]];
    if (places[to] == kFixed) {
      gain += saved - (labels[to] == alpha ? 0 : weight);
    } else {
      // A border goes only if both ends switch: `from` gains its weight, and pays it back if alone.
      gain += saved;
      cut_.edges.push_back({places[from], places[to], weight, weight - saved});
    }
  }
  const std::vector<uint8_t> switches = cut_.Solve(context);

  bool changed = false;
  for (int node = 0; node < costs_.cols; ++node) {
    if (places[node] == kFixed || switches[places[node]] == 0) continue;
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
