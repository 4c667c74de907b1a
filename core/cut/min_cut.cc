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

// The sweeps of levelling.h, an edge at a time.
void LevelGraph(std::span<GraphMinCut::Edge> edges, int32_t* excess, const Context& context) {
  for (int sweep = 0; sweep < kGraphSweeps; ++sweep) {
    context.Checkpoint();
    for (GraphMinCut::Edge& edge : edges) {
      const int32_t from = excess[edge.from];
      const int32_t to = excess[edge.to];
      const int32_t sent =
          std::min(std::max(from - to - ((from - to) >> 2), -edge.backward), edge.forward);
      edge.forward -= sent;
      edge.backward += sent;
      excess[edge.from] = from - sent;
      excess[edge.to] = to + sent;
    }
  }
}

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

GridMinCut::GridMinCut(cv::Size size) : state_(std::make_unique<State>(size)) {}
GridMinCut::~GridMinCut() = default;

void GridMinCut::SetPairs(const Weights& weights) {
  State& s = *state_;
  const cv::Rect all({}, s.size);
  for (int d = 0; d < 4; ++d) {
    const cv::Rect tails = all & (all - cv::Point(kNeighbourDx[d], kNeighbourDy[d]));
    for (int y = tails.y; y < tails.y + tails.height; ++y) {
      const int tail = s.Node(tails.x, y);
      std::copy_n(weights[d][y] + tails.x, tails.width, &s.grid.Residual(tail, d));
      std::copy_n(weights[d][y] + tails.x, tails.width,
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

std::vector<uint8_t> GraphMinCut::Solve(const Context& context) {
  const int count = static_cast<int>(gains.size());
  LevelGraph(edges, gains.data(), context);
  std::vector<int32_t> first(count + 1);
  for (const Edge& edge : edges) {
    ++first[edge.from];
    ++first[edge.to];
  }
  // Each entry starts at the end of its node's arcs, and reaches their start as they are filled.
  std::partial_sum(first.begin(), first.end(), first.begin());
  const auto links = std::make_unique_for_overwrite<GraphTopology::Link[]>(2 * edges.size());
  for (const Edge& edge : edges) {
    const int32_t forward = --first[edge.from];
    const int32_t backward = --first[edge.to];
    links[forward] = {edge.to, backward, edge.forward};
    links[backward] = {edge.from, forward, edge.backward};
  }
  std::vector<int32_t> excess = gains;
  MaxFlow<GraphTopology> flow(count);
  flow.Solve({count, first.data(), links.get()}, excess.data(), context);
  std::vector<uint8_t> sides(count);
  MarkPositive(excess.data(), count, sides.data());
  flow.ForEachReached([&](int node) { sides[node] = 255; });
  return sides;
}

}  // namespace kerf
