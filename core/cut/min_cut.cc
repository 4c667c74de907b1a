#include "core/cut/min_cut.h"

#include <numeric>
#include <opencv2/core.hpp>

#include "core/cut/max_flow.h"

namespace kerf {
namespace {

struct EightArcs {
  using Arc = int16_t;
  static void ForEachArc(int /*node*/, auto visit) {
    for (int arc = 0; arc < 8 && visit(arc);) ++arc;
  }
  static int Reverse(int arc) { return arc ^ 4; }
};

struct GridTopology : EightArcs {
  int Head(int node, int arc) const { return node + steps[arc]; }
  int32_t& Residual(int node, int arc) const { return residuals[arc][node]; }
  std::array<int, 8> steps;
  std::array<int32_t*, 8> residuals;
};

struct BandTopology : EightArcs {
  int Head(int node, int arc) const { return heads[node][arc]; }
  int32_t& Residual(int node, int arc) const { return residuals[node][arc]; }
  const std::array<int32_t, 8>* heads;
  std::array<int32_t, 8>* residuals;
};

struct GraphTopology {
  using Arc = int32_t;
  struct Link {
    int32_t head;
    int32_t reverse;
    int32_t residual;
  };
  void ForEachArc(int node, auto visit) const {
    for (int arc = first[node], end = first[node + 1]; arc < end && visit(arc);) ++arc;
  }
  int Head(int /*node*/, int arc) const { return links[arc].head; }
  int Reverse(int arc) const { return links[arc].reverse; }
  int32_t& Residual(int /*node*/, int arc) const { return links[arc].residual; }
  const int32_t* first;
  Link* links;
};

std::vector<uint8_t> Sides(std::span<const int32_t> labels) {
  std::vector<uint8_t> sides(labels.size());
  std::ranges::transform(labels, sides.begin(), [](int32_t label) { return label > 0 ? 255 : 0; });
  return sides;
}

}  // namespace

struct GridMinCut::State {
  explicit State(cv::Size size)
      : size(size), stride(size.width + 1), nodes(stride * (size.height + 2) + 2), flow(nodes) {
    gain.resize(nodes);
    excess.resize(nodes);
    for (auto& plane : residuals) plane.resize(nodes);
  }
  cv::Mat1i View(int32_t* plane) const {
    return {size.height, size.width, plane + stride + 1, stride * sizeof(int32_t)};
  }
  cv::Size size;
  int stride;
  int nodes;
  std::vector<int32_t> gain;
  std::vector<int32_t> excess;
  std::array<std::vector<int32_t>, 8> residuals;
  MaxFlow<GridTopology> flow;
};

int64_t GridMinCut::MemoryBytes(cv::Size size) {
  return 72 * (int64_t{size.width} + 32) * (size.height + 3);
}

GridMinCut::GridMinCut(cv::Size size) : state_(std::make_unique<State>(size)) {}
GridMinCut::~GridMinCut() = default;

void GridMinCut::SetPairs(const Weights& forward, const Weights& backward) {
  State& s = *state_;
  const cv::Rect all({}, s.size);
  for (int d = 0; d < 4; ++d) {
    const cv::Point step(kNeighbourDx[d], kNeighbourDy[d]);
    const cv::Rect tails = all & (all - step);
    if (tails.empty()) continue;
    forward[d](tails).copyTo(s.View(s.residuals[d].data())(tails));
    backward[d](tails).copyTo(s.View(s.residuals[d + 4].data())(tails + step));
  }
  s.excess = s.gain;
}

void GridMinCut::SetTerminals(const cv::Mat1i& gain) {
  State& s = *state_;
  for (int y = 0; y < gain.rows; ++y) {
    for (int x = 0, node = (y + 1) * s.stride + 1; x < gain.cols; ++x, ++node) {
      s.excess[node] += gain(y, x) - s.gain[node];
      s.gain[node] = gain(y, x);
    }
  }
}

cv::Mat1b GridMinCut::Solve(const Context& context) {
  State& s = *state_;
  GridTopology graph{};
  for (int d = 0; d < 8; ++d) {
    graph.steps[d] = kNeighbourDy[d] * s.stride + kNeighbourDx[d];
    graph.residuals[d] = s.residuals[d].data();
  }
  s.flow.Solve(graph, s.excess, context);
  cv::Mat1b sides;
  cv::compare(s.View(s.flow.labels().data()), 0, sides, cv::CMP_GT);
  return sides;
}

std::vector<uint8_t> BandMinCut::Solve(const Context& context) const {
  // A missing neighbour becomes one extra node, to which no arc has any capacity.
  const int count = static_cast<int>(gains.size());
  std::vector<std::array<int32_t, 8>> heads(count);
  std::vector<std::array<int32_t, 8>> residuals(count + 1);
  for (int node = 0; node < count; ++node) {
    for (int d = 0; d < 8; ++d) {
      const int head = neighbours[node][d];
      heads[node][d] = head < 0 ? count : head;
      if (head >= 0) residuals[node][d] = d < 4 ? weights[node][d] : weights[head][d - 4];
    }
  }
  std::vector<int32_t> excess = gains;
  excess.push_back(0);
  MaxFlow<BandTopology> flow(count + 1);
  flow.Solve({{}, heads.data(), residuals.data()}, excess, context);
  return Sides(flow.labels().first(count));
}

struct GraphMinCut::State {
  explicit State(int nodes) : first(nodes + 1), gains(nodes), excess(nodes), flow(nodes) {}
  std::vector<int32_t> first;
  std::vector<GraphTopology::Link> links;
  std::vector<int32_t> forward_arcs;
  std::vector<int32_t> gains;
  std::vector<int32_t> excess;
  MaxFlow<GraphTopology> flow;
};

GraphMinCut::GraphMinCut(int node_count, std::span<const Edge> edges)
    : state_(std::make_unique<State>(node_count)) {
  State& s = *state_;
  for (const Edge& edge : edges) {
    ++s.first[edge.from];
    ++s.first[edge.to];
  }
  // Each entry starts at the end of its node's arcs, and reaches their start as they are filled.
  std::partial_sum(s.first.begin(), s.first.end(), s.first.begin());
  s.links.resize(2 * edges.size());
  s.forward_arcs.reserve(edges.size());
  for (const Edge& edge : edges) {
    const int32_t forward = --s.first[edge.from];
    const int32_t backward = --s.first[edge.to];
    s.links[forward] = {edge.to, backward, 0};
    s.links[backward] = {edge.from, forward, 0};
    s.forward_arcs.push_back(forward);
  }
}

GraphMinCut::~GraphMinCut() = default;

void GraphMinCut::SetPairs(std::span<const int32_t> forward, std::span<const int32_t> backward) {
  State& s = *state_;
  for (size_t edge = 0; edge < s.forward_arcs.size(); ++edge) {
    GraphTopology::Link& link = s.links[s.forward_arcs[edge]];
    link.residual = forward[edge];
    s.links[link.reverse].residual = backward[edge];
  }
  s.excess = s.gains;
}

void GraphMinCut::SetTerminals(std::span<const int32_t> gains) {
  State& s = *state_;
  for (size_t node = 0; node < s.gains.size(); ++node) {
    s.excess[node] += gains[node] - s.gains[node];
    s.gains[node] = gains[node];
  }
}

std::vector<uint8_t> GraphMinCut::Solve(const Context& context) {
  State& s = *state_;
  s.flow.Solve({s.first.data(), s.links.data()}, s.excess, context);
  return Sides(s.flow.labels());
}

}  // namespace kerf
