#include "core/cut/soft_cut.h"

#include <gtest/gtest.h>

#include <opencv2/core.hpp>
#include <vector>

#include "core/cut/min_cut.h"

namespace kerf {
namespace {

constexpr float kNoResistance = 1e9;

TEST(SoftCut, SettlesOnTheMinimumCutOfEachProblem) {
  int decided = 0;
  for (int seed = 1; seed <= 20; ++seed) {
    cv::RNG random(seed);
    const int nodes = 2 + random(12);
    Eigen::ArrayXf masses(nodes);
    for (float& mass : masses) mass = 1 << random(3);
    SoftCut::Values values(nodes, SoftCut::kProblems);
    for (float& value : values.reshaped()) value = random.uniform(-20, 20);

    SoftCut soft(masses.inverse());
    std::vector<GraphMinCut::Edge> edges;
    std::vector<SoftCut::Row> capacities(2L * nodes);
    for (SoftCut::Row& capacity : capacities) {
      const int from = random(nodes), to = (from + 1 + random(nodes - 1)) % nodes;
      for (float& each : capacity) each = random(15);
      edges.push_back({from, to, 0, 0});
      soft.Connect(from, to, kNoResistance, capacity);
    }
    // In two calls, of which the second must go on from the first.
    soft.Smooth(-values, 3);
    const SoftCut::Values firmness = soft.Smooth(values, 200);

    for (int problem = 0; problem < SoftCut::kProblems; ++problem) {
      GraphMinCut exact = {.edges = edges, .gains = {}};
      for (size_t i = 0; i < edges.size(); ++i) {
        exact.edges[i].forward = exact.edges[i].backward = capacities[i][problem];
      }
      for (const float gain : (values.col(problem) * masses).eval()) exact.gains.push_back(gain);
      const std::vector<uint8_t> sides = exact.Solve();
      for (int node = 0; node < nodes; ++node) {
        if (std::abs(firmness(node, problem)) < 0.01) continue;
        ASSERT_EQ(firmness(node, problem) > 0, sides[node] != 0) << seed;
        ++decided;
      }
    }
  }
  EXPECT_GT(decided, 1000);
}

TEST(SoftCut, ResistanceLeavesAGapAndAFixedNodeStays) {
  SoftCut cut(Eigen::Array2f(0, 1));
  cut.Connect(0, 1, /*conductance=*/3, SoftCut::Row::Constant(100));
  SoftCut::Values values = SoftCut::Values::Zero(2, SoftCut::kProblems);
  values.row(0) = 8;
  values = cut.Smooth(values, 5);
  EXPECT_FLOAT_EQ(values(0, 0), 8);
  // It has taken in a flow of 6, which is the conductance times the gap.
  EXPECT_FLOAT_EQ(values(1, 0), 6);
}

}  // namespace
}  // namespace kerf
