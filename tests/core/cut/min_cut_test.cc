#include "core/cut/min_cut.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <opencv2/core.hpp>
#include <random>
#include <vector>

namespace kerf {
namespace {

// Edmonds and Karp's shortest augmenting paths.
class NaiveCut {
 public:
  explicit NaiveCut(const std::vector<int32_t>& gains)
      : source_(gains.size()), sink_(source_ + 1), arcs_from_(sink_ + 1) {
    for (int node = 0; node < source_; ++node) {
      if (gains[node] > 0) AddEdge(source_, node, gains[node], 0);
      if (gains[node] < 0) AddEdge(node, sink_, -gains[node], 0);
    }
  }

  void AddEdge(int from, int to, int64_t forward, int64_t backward) {
    arcs_from_[from].push_back(arcs_.size());
    arcs_.push_back({to, forward});
    arcs_from_[to].push_back(arcs_.size());
    arcs_.push_back({from, backward});
  }

  // The nodes that the source still reaches under a maximum flow.
  std::vector<uint8_t> Solve() {
    std::vector<int> via;
    while ((via = Search())[sink_] >= 0) {
      int64_t amount = INT64_MAX;
      for (int node = sink_; node != source_; node = arcs_[via[node] ^ 1].head) {
        amount = std::min(amount, arcs_[via[node]].residual);
      }
      for (int node = sink_; node != source_; node = arcs_[via[node] ^ 1].head) {
        arcs_[via[node]].residual -= amount;
        arcs_[via[node] ^ 1].residual += amount;
      }
    }
    std::vector<uint8_t> sides(source_);
    for (int node = 0; node < source_; ++node) sides[node] = via[node] >= 0 ? 255 : 0;
    return sides;
  }

 private:
  struct Arc {
    int head;
    int64_t residual;
  };

  std::vector<int> Search() const {
    std::vector<int> via(arcs_from_.size(), -1);
    std::vector<int> queue = {source_};
    via[source_] = 0;
    for (size_t i = 0; i < queue.size() && via[sink_] < 0; ++i) {
      for (const int arc : arcs_from_[queue[i]]) {
        if (arcs_[arc].residual == 0 || via[arcs_[arc].head] >= 0) continue;
        via[arcs_[arc].head] = arc;
        queue.push_back(arcs_[arc].head);
      }
    }
    return via;
  }

  int source_;
  int sink_;
  std::vector<std::vector<int>> arcs_from_;
  std::vector<Arc> arcs_;
};

// Each seed has its own ranges: tiny ones make ties, and huge ones approach the stated limits.
struct Dice {
  explicit Dice(int seed) : rng(seed + 1) {}
  int Below(int limit) { return rng.uniform(0, limit); }
  int Range() { return std::array{2, 5, 100, 5000, kPinnedGain / 64}[Below(5)]; }
  int32_t Weight() { return Below(5) == 0 ? 0 : Below(weight_range); }
  int32_t Gain() {
    if (Below(100) < pinned_percent) return Below(2) == 0 ? kPinnedGain : -kPinnedGain;
    return Below(100) < zero_percent ? 0 : Below(2 * gain_range + 1) - gain_range;
  }
  std::vector<int32_t> Gains(int count) {
    std::vector<int32_t> gains(count);
    for (int32_t& gain : gains) gain = Gain();
    return gains;
  }
  void Disturb(std::vector<int32_t>& gains) {
    const int percent = Below(100);
    for (int32_t& gain : gains) gain = Below(100) < percent ? Gain() : gain;
  }
  GridMinCut::Weights Planes(cv::Size size) {
    GridMinCut::Weights planes;
    for (cv::Mat1i& plane : planes) {
      plane.create(size);
      for (int32_t& weight : plane) weight = Weight();
    }
    return planes;
  }

  cv::RNG rng;
  int weight_range = Range();
  int gain_range = Below(2) == 0 ? Range() : weight_range * (1 + Below(4));
  int pinned_percent = Below(2) * Below(20);
  int zero_percent = Below(2) * Below(95);
};

void ForEachEdge(cv::Size size, const std::function<void(int from, int to, int direction)>& visit) {
  for (int node = 0; node < size.area(); ++node) {
    for (int d = 0; d < 4; ++d) {
      const cv::Point to(node % size.width + kNeighbourDx[d], node / size.width + kNeighbourDy[d]);
      if (to.inside({{}, size})) visit(node, to.y * size.width + to.x, d);
    }
  }
}

std::vector<uint8_t> NaiveGridCut(const GridMinCut::Weights& weights,
                                  const std::vector<int32_t>& gains) {
  NaiveCut naive(gains);
  ForEachEdge(weights[0].size(), [&](int from, int to, int d) {
    naive.AddEdge(from, to, weights[d](from), weights[d](from));
  });
  return naive.Solve();
}

std::vector<uint8_t> Flatten(const cv::Mat1b& sides) { return {sides.begin(), sides.end()}; }

// Successive seeds take the machine's instruction sets in turn.
class InstructionSet {
 public:
  explicit InstructionSet(int seed) {
    const auto targets = hwy::SupportedAndGeneratedTargets();
    hwy::SetSupportedTargetsForTest(targets[seed / 8 % targets.size()]);
  }
  ~InstructionSet() { hwy::SetSupportedTargetsForTest(0); }
};

TEST(GridMinCut, MatchesNaiveSolverColdAndWarm) {
  for (int seed = 0; seed < 240; ++seed) {
    const InstructionSet instruction_set(seed);
    Dice dice(seed);
    cv::Size size(1 + dice.Below(seed % 4 == 0 ? 50 : 17), 1 + dice.Below(7));
    if (seed % 8 >= 4) std::swap(size.width, size.height);
    GridMinCut cut(size);
    GridMinCut::Weights weights;
    std::vector<int32_t> gains = dice.Gains(size.area());
    for (int round = 0; round < 4; ++round) {
      dice.Disturb(gains);
      cut.SetTerminals(cv::Mat1i(size.height, size.width, gains.data()));
      if (round % 3 == 0) {
        weights = dice.Planes(size);
        cut.SetPairs(weights);
      }
      ASSERT_EQ(Flatten(cut.Solve()), NaiveGridCut(weights, gains))
          << "seed " << seed << ", round " << round;
    }
  }
}

TEST(BandMinCut, MatchesNaiveSolver) {
  for (int seed = 0; seed < 240; ++seed) {
    const InstructionSet instruction_set(seed);
    Dice dice(seed);
    cv::Mat1i ids(3 + dice.Below(8), 3 + dice.Below(30), -1);
    std::vector<cv::Point> pixels;
    for (int y = 1; y + 1 < ids.rows; ++y) {
      for (int x = 1; x + 1 < ids.cols; ++x) {
        if (dice.Below(3 + seed % 20) != 0) pixels.emplace_back(x, y);
      }
    }
    if (seed % 5 == 0) std::ranges::reverse(pixels);
    if (seed % 7 == 0) std::ranges::shuffle(pixels, std::mt19937(seed));
    for (size_t node = 0; node < pixels.size(); ++node) ids(pixels[node]) = node;
    BandMinCut band;
    band.gains = dice.Gains(pixels.size());
    NaiveCut naive(band.gains);
    for (const cv::Point at : pixels) {
      auto& heads = band.neighbours.emplace_back();
      auto& weights = band.weights.emplace_back();
      for (int d = 0; d < 8; ++d) heads[d] = ids(at.y + kNeighbourDy[d], at.x + kNeighbourDx[d]);
      for (int d = 0; d < 4; ++d) {
        weights[d] = dice.Weight();
        if (heads[d] >= 0) naive.AddEdge(ids(at), heads[d], weights[d], weights[d]);
      }
    }
    ASSERT_EQ(band.Solve(), naive.Solve()) << "seed " << seed;
  }
}

TEST(GraphMinCut, MatchesNaiveSolver) {
  for (int seed = 0; seed < 400; ++seed) {
    Dice dice(seed);
    const int nodes = 2 + dice.Below(60);
    GraphMinCut cut = {std::vector<GraphMinCut::Edge>(dice.Below(4 * nodes)), dice.Gains(nodes)};
    NaiveCut naive(cut.gains);
    for (GraphMinCut::Edge& edge : cut.edges) {
      const int from = dice.Below(nodes);
      edge = {from, (from + 1 + dice.Below(nodes - 1)) % nodes, dice.Weight(), dice.Weight()};
      naive.AddEdge(edge.from, edge.to, edge.forward, edge.backward);
    }
    const std::vector<uint8_t> sides = naive.Solve();
    ASSERT_EQ(cut.Solve(), sides) << "seed " << seed;
    ASSERT_EQ(cut.Solve(), sides) << "seed " << seed << ", again";
  }
}

// Too large for the naive solver, and for levelling to settle: most of the flow goes by waves.
TEST(GridMinCut, AgreesWithGraphMinCutWhereFlowTravelsFar) {
  const cv::Rect grid(0, 0, 150, 100);
  Dice dice(0);
  dice.weight_range = 1000;
  const GridMinCut::Weights planes = dice.Planes(grid.size());
  std::vector<GraphMinCut::Edge> edges;
  ForEachEdge(grid.size(), [&](int from, int to, int d) {
    edges.push_back({from, to, planes[d](from), planes[d](from)});
  });
  GridMinCut cut(grid.size());
  cut.SetPairs(planes);
  cv::Mat1i gain(grid.size());
  for (int round = 0; round < 3; ++round) {
    dice.rng.fill(gain, cv::RNG::UNIFORM, -300, 220);
    gain(cv::Rect(20 + 15 * round, 15, 80, 70)) += 110;
    cut.SetTerminals(gain);
    GraphMinCut graph = {edges, {gain.begin(), gain.end()}};
    const cv::Mat1b sides = cut.Solve();
    EXPECT_NEAR(cv::countNonZero(sides), grid.area() * 0.5, grid.area() * 0.25) << "a trivial cut";
    ASSERT_EQ(Flatten(sides), graph.Solve());
  }
}

TEST(GridMinCut, ResumesAfterAnInterruption) {
  const cv::Size size(300, 200);
  cv::RNG rng(1);
  cv::Mat1i gain(size);
  rng.fill(gain, cv::RNG::UNIFORM, -100, 101);
  const cv::Mat1i weight(size, 25);
  GridMinCut whole(size);
  GridMinCut resumed(size);
  for (GridMinCut* cut : {&whole, &resumed}) {
    cut->SetPairs({weight, weight, weight, weight});
    cut->SetTerminals(gain);
  }
  int polls = 0;
  Context context;
  context.should_stop = [&] { return ++polls < 0; };
  const cv::Mat1b expected = whole.Solve(context);
  ASSERT_GE(polls, 2);
  context.should_stop = [&, left = polls - 1]() mutable { return --left == 0; };
  EXPECT_THROW(resumed.Solve(context), Interrupted);
  EXPECT_EQ(Flatten(resumed.Solve()), Flatten(expected));
}

}  // namespace
}  // namespace kerf
