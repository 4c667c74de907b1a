#include "core/cut/min_cut.h"

#include <bit>
#include <cstring>
#include <numeric>
#include <opencv2/core.hpp>

#include "core/cut/levelling.h"
#include "core/cut/max_flow.h"

namespace kerf {
namespace {

// Levelling stops about where one more sweep costs what it saves on photographs. On a grid that is
// once the frontier holds this small a share of the nodes.
constexpr int kNodesPerFrontierNode = 300;
constexpr int kMaxGridSweeps = 64;
constexpr int kBandSweeps = 8;
constexpr int kGraphSweeps = 4;

// Zeroed, aligned planes in one allocation. Each can be read a block before and after its nodes.
class Planes {
 public:
  // An odd number of blocks apart, the planes fall into different cache sets.
  Planes(int count, int nodes)
      : values_(count, (((nodes + kBlockNodes - 1) / kBlockNodes + 2) | 1) * kBlockNodes) {
    std::memset(values_.data, 0, values_.total() * sizeof(int32_t));
  }
  int32_t* operator[](int plane) { return values_[plane] + kBlockNodes; }

 private:
  cv::Mat1i values_;
};

struct EightArcs {
  static int Reverse(int arc) { return arc ^ 4; }

  // Tests without branching, and visits the straight arcs, which are the wider, first.
  static void ForEachArc(int /*node*/, auto test, auto visit) {
    static constexpr int kOrder[8] = {0, 2, 4, 6, 1, 3, 5, 7};
    unsigned passed = 0;
    for (int i = 0; i < 8; ++i) passed |= static_cast<unsigned>(test(kOrder[i])) << i;
    for (; passed != 0; passed &= passed - 1) visit(kOrder[std::countr_zero(passed)]);
  }
};

template <typename Topology>
void ScanForFrontier(const Topology& graph, const int32_t* excess, std::vector<int32_t>& nodes) {
  for (int node = 0; node < graph.node_count; ++node) {
    if (excess[node] <= 0) continue;
    bool open = false;
    graph.ForEachArc(
        node, [&](int arc) { return excess[graph.Head(node, arc)] <= 0; },
        [&](int arc) { open |= graph.Residual(node, arc) > 0; });
    if (open) nodes.push_back(node);
  }
}

struct GridTopology : EightArcs, GridLayout {
  int Head(int node, int arc) const { return node + steps[arc]; }
  int32_t& Residual(int node, int arc) const { return residuals[arc][node]; }
  void AppendFrontier(const int32_t* excess, std::vector<int32_t>& nodes) const {
    AppendGridFrontier(*this, excess, nodes);
  }
};

// Numbers the nodes from 1, which makes every missing neighbour node 0, whose arcs are empty.
struct BandTopology : EightArcs {
  int Head(int node, int arc) const { return neighbours[node - 1][arc] + 1; }
  int32_t& Residual(int node, int arc) const { return residuals[arc][node - 1]; }
  void AppendFrontier(const int32_t* excess, std::vector<int32_t>& nodes) const {
    ScanForFrontier(*this, excess, nodes);
  }

  int node_count;
  const std::array<int32_t, 8>* neighbours;
  ResidualPlanes residuals;
};

struct GraphTopology {
  struct Link {
    int32_t head;
    int32_t reverse;
    int32_t residual;
  };

  int Head(int /*node*/, int arc) const { return links[arc].head; }
  int Reverse(int arc) const { return links[arc].reverse; }
  int32_t& Residual(int /*node*/, int arc) const { return links[arc].residual; }
  void ForEachArc(int node, auto test, auto visit) const {
    for (int arc = first[node], end = first[node + 1]; arc < end; ++arc) {
      if (test(arc)) visit(arc);
    }
  }
  void AppendFrontier(const int32_t* excess, std::vector<int32_t>& nodes) const {
    ScanForFrontier(*this, excess, nodes);
  }

  int node_count;
  const int32_t* first;
  Link* links;
};

// Replaces the gains and keeps the flow.
void ChangeGains(const int32_t* __restrict wanted, int count, int32_t* __restrict gains,
                 int32_t* __restrict excess) {
  for (int node = 0; node < count; ++node) {
    excess[node] += wanted[node] - gains[node];
    gains[node] = wanted[node];
  }
}

void MarkPositive(const int32_t* __restrict excess, int count, uint8_t* __restrict sides) {
  for (int node = 0; node < count; ++node) sides[node] = excess[node] > 0 ? 255 : 0;
}

// One column of padding lies between each row's end and the next one's start.
int GridStride(cv::Size size) { return (size.width / kBlockNodes + 1) * kBlockNodes; }

}  // namespace

struct GridMinCut::State {
  static constexpr int kPlanes = 10;

  explicit State(cv::Size size)
      : size(size),
        nodes(GridStride(size) * (size.height + 2) + 2 * kBlockNodes),
        planes(kPlanes, nodes),
        gains(planes[8]),
        excess(planes[9]),
        flow(nodes) {
    grid.stride = GridStride(size);
    grid.first = grid.stride + kBlockNodes;
    grid.rows = size.height;
    for (int d = 0; d < 8; ++d) {
      grid.steps[d] = kNeighbourDy[d] * grid.stride + kNeighbourDx[d];
      // Shifted so that levelling finds an arc and its reverse equally aligned.
      grid.residuals[d] = planes[d] + (d < 4 ? 0 : kNeighbourDx[d]);
    }
  }

  int Node(int x, int y) const { return grid.first + y * grid.stride + x; }

  // Doubles the sweeps between looks at the frontier.
  void Level(const Context& context) const {
    std::vector<int32_t> frontier;
    for (int done = 0; done < kMaxGridSweeps;) {
      const int sweeps = std::max(done, kSweepsPerPass);
      LevelGrid(grid, excess, sweeps, context);
      done += sweeps;
      frontier.clear();
      grid.AppendFrontier(excess, frontier);
      if (std::ssize(frontier) <= nodes / kNodesPerFrontierNode) break;
    }
  }

  cv::Size size;
  int nodes;
  Planes planes;
  int32_t* gains;
  int32_t* excess;
  GridTopology grid{};
  MaxFlow<GridTopology> flow;
};

int64_t GridMinCut::MemoryBytes(cv::Size size) {
  const int64_t bytes_per_node =
      State::kPlanes * sizeof(int32_t) + MaxFlow<GridTopology>::kBytesPerNode;
  return bytes_per_node * GridStride(size) * (size.height + 8);
}

GridMinCut::GridMinCut(cv::Size size) : state_(std::make_unique<State>(size)) {}
GridMinCut::~GridMinCut() = default;

void GridMinCut::SetPairs(const Weights& forward, const Weights& backward) {
  State& s = *state_;
  const cv::Rect all({}, s.size);
  for (int d = 0; d < 4; ++d) {
    const cv::Rect tails = all & (all - cv::Point(kNeighbourDx[d], kNeighbourDy[d]));
    for (int y = tails.y; y < tails.y + tails.height; ++y) {
      const int tail = s.Node(tails.x, y);
      std::copy_n(forward[d][y] + tails.x, tails.width, &s.grid.Residual(tail, d));
      std::copy_n(backward[d][y] + tails.x, tails.width,
                  &s.grid.Residual(s.grid.Head(tail, d), d + 4));
    }
  }
  std::copy_n(s.gains, s.nodes, s.excess);
}

void GridMinCut::SetTerminals(const cv::Mat1i& gain) {
  State& s = *state_;
  for (int y = 0; y < s.size.height; ++y) {
    ChangeGains(gain[y], s.size.width, s.gains + s.Node(0, y), s.excess + s.Node(0, y));
  }
}

cv::Mat1b GridMinCut::Solve(const Context& context) {
  State& s = *state_;
  s.Level(context);
  s.flow.Solve(s.grid, s.excess, context);
  cv::Mat1b sides(s.size);
  for (int y = 0; y < sides.rows; ++y) MarkPositive(s.excess + s.Node(0, y), sides.cols, sides[y]);
  s.flow.ForEachReached([&](int node) {
    const int offset = node - s.grid.first;
    sides(offset / s.grid.stride, offset % s.grid.stride) = 255;
  });
  return sides;
}

std::vector<uint8_t> BandMinCut::Solve(const Context& context) const {
  const int count = static_cast<int>(gains.size());
  Planes planes(9, count);
  BandTopology band{{}, count + 1, neighbours.data(), {}};
  for (int d = 0; d < 8; ++d) band.residuals[d] = planes[d];
  for (int node = 0; node < count; ++node) {
    for (int d = 0; d < 4; ++d) {
      const int head = neighbours[node][d];
      band.residuals[d][node] = band.residuals[d + 4][head] = head < 0 ? 0 : weights[node][d];
    }
  }
  int32_t* const excess = planes[8];
  std::ranges::copy(gains, excess);
  LevelBand(neighbours, band.residuals, excess, kBandSweeps, context);
  MaxFlow<BandTopology> flow(band.node_count);
  flow.Solve(band, excess - 1, context);
  std::vector<uint8_t> sides(count);
  MarkPositive(excess, count, sides.data());
  flow.ForEachReached([&](int node) { sides[node - 1] = 255; });
  return sides;
}

struct GraphMinCut::State {
  explicit State(int nodes) : first(nodes + 1), gains(nodes), excess(nodes), flow(nodes) {}

  // The sweep of levelling.h, an edge at a time.
  void Level() {
    for (const int32_t arc : forward_arcs) {
      GraphTopology::Link& forward = links[arc];
      GraphTopology::Link& backward = links[forward.reverse];
      const int32_t difference = excess[backward.head] - excess[forward.head];
      const int32_t sent =
          std::min(std::max(difference - (difference >> 2), -backward.residual), forward.residual);
      forward.residual -= sent;
      backward.residual += sent;
      excess[backward.head] -= sent;
      excess[forward.head] += sent;
    }
  }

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
  ChangeGains(gains.data(), static_cast<int>(s.gains.size()), s.gains.data(), s.excess.data());
}

std::vector<uint8_t> GraphMinCut::Solve(const Context& context) {
  State& s = *state_;
  const int count = static_cast<int>(s.gains.size());
  for (int sweep = 0; sweep < kGraphSweeps; ++sweep) {
    context.Checkpoint();
    s.Level();
  }
  s.flow.Solve({count, s.first.data(), s.links.data()}, s.excess.data(), context);
  std::vector<uint8_t> sides(count);
  MarkPositive(s.excess.data(), count, sides.data());
  s.flow.ForEachReached([&](int node) { sides[node] = 255; });
  return sides;
}

}  // namespace kerf
