#include "core/cut/soft_cut.h"

#include <algorithm>

namespace kerf {

void SoftCut::Connect(int from, int to, float conductance, const Row& capacity) {
  const float mobility = mobilities_[from] + mobilities_[to];
  if (mobility == 0) return;
  const float levelling = 1 / mobility;
  edges_.push_back(
      {capacity, Row::Zero(), from, to, levelling, conductance / (conductance + levelling)});
}

SoftCut::Values SoftCut::Smooth(Values values, int sweeps) {
  const auto carry = [&](const Edge& edge, const Row& flow) {
    values.row(edge.from) -= flow * mobilities_[edge.from];
    values.row(edge.to) += flow * mobilities_[edge.to];
  };
  const auto level = [&](Edge& edge) {
    const Row wanted = edge.flow + (values.row(edge.from) - values.row(edge.to)) * edge.levelling;
    const Row flow = (wanted * edge.passed).min(edge.capacity).max(-edge.capacity);
    carry(edge, flow - edge.flow);
    edge.flow = flow;
  };
  for (const Edge& edge : edges_) carry(edge, edge.flow);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    if (sweep % 2 == 0) {
      std::for_each(edges_.begin(), edges_.end(), level);
    } else {
      std::for_each(edges_.rbegin(), edges_.rend(), level);
    }
  }
  return values;
}

}  // namespace kerf
