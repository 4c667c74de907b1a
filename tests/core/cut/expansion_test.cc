#include "core/cut/expansion.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <opencv2/core.hpp>
#include <vector>

namespace kerf {
namespace {

// A random Potts energy on an 8-connected grid, and a random labelling.
struct Problem {
  Problem(cv::Size size, int label_count, int seed) : costs(label_count, size.area()) {
    cv::RNG random(seed);
    // Small ranges make ties common.
    random.fill(costs, cv::RNG::UNIFORM, 0, random.uniform(2, 60));
    const int weight_limit = random.uniform(1, 12);
    for (int node = 0; node < size.area(); ++node) {
      labels.push_back(random.uniform(0, label_count));
      for (int direction = 0; direction < 4; ++direction) {
        const cv::Point other(node % size.width + kNeighbourDx[direction],
                              node / size.width + kNeighbourDy[direction]);
        if (!cv::Rect({}, size).contains(other)) continue;
        graph.edges.push_back({node, other.y * size.width + other.x});
        graph.weights.push_back(random.uniform(0, weight_limit));
      }
    }
  }

  int64_t Energy(const std::vector<int>& of) const {
    int64_t energy = 0;
    for (int node = 0; node < costs.cols; ++node) energy += costs(of[node], node);
    for (size_t edge = 0; edge < graph.edges.size(); ++edge) {
      if (of[graph.edges[edge].from] != of[graph.edges[edge].to]) energy += graph.weights[edge];
    }
    return energy;
  }

  int64_t BestMoveByBruteForce(int alpha) const {
    int64_t best = Energy(labels);
    for (int subset = 1; subset < 1 << costs.cols; ++subset) {
      std::vector<int> moved = labels;
      for (int node = 0; node < costs.cols; ++node) {
        if ((subset >> node & 1) != 0) moved[node] = alpha;
      }
      best = std::min(best, Energy(moved));
    }
    return best;
  }

  PottsGraph graph;
  cv::Mat1i costs;
  std::vector<int> labels;
};

TEST(Expansion, MatchesBruteForceOnTinyGrids) {
  const std::vector<cv::Size> sizes = {{1, 1}, {7, 1}, {2, 4}, {3, 3}};
  for (int seed = 1; seed <= 80; ++seed) {
    Problem problem(sizes[seed % sizes.size()], 4, seed);
    Expansion expansion(problem.graph, problem.costs);
    for (int alpha = 0; alpha < 4; ++alpha) {
      const int64_t best = problem.BestMoveByBruteForce(alpha);
      expansion.Move(alpha, problem.labels);
      ASSERT_EQ(problem.Energy(problem.labels), best) << "seed " << seed << ", label " << alpha;
    }
  }
}

TEST(Expansion, NoMoveRaisesTheEnergyAndEveryChangeLowersIt) {
  for (int seed = 1; seed <= 20; ++seed) {
    Problem problem({23, 17}, 6, seed);
    Expansion expansion(problem.graph, problem.costs, /*reach=*/seed * seed);
    for (int move = 0; move < 24; ++move) {
      const std::vector<int> before = problem.labels;
      if (expansion.Move(move % 6, problem.labels)) {
        ASSERT_LT(problem.Energy(problem.labels), problem.Energy(before)) << "seed " << seed;
      } else {
        ASSERT_EQ(problem.labels, before) << "seed " << seed;
      }
    }
    const PottsEnergy energy = expansion.Energy(problem.labels);
    EXPECT_EQ(energy.data + energy.pairs, problem.Energy(problem.labels));
  }
}

TEST(Expansion, OffersALabelOnlyWithinReach) {
  PottsGraph chain;
  for (int node = 1; node < 8; ++node) {
    chain.edges.push_back({node - 1, node});
    chain.weights.push_back(1);
  }
  cv::Mat1i costs(2, 8, 0);
  costs.row(0) = 5;
  std::vector<int> labels = {0, 0, 0, 1, 0, 0, 0, 0};
  Expansion(chain, costs, /*reach=*/4).Move(1, labels);
  EXPECT_EQ(labels, std::vector<int>({0, 1, 1, 1, 1, 1, 0, 0}));
}

TEST(Expansion, TakesTheLargestCostsAndWeights) {
  const PottsGraph graph = {{{0, 1}, {1, 2}}, {kMaxPottsCost / 2, kMaxPottsCost / 2}};
  const cv::Mat1i costs = (cv::Mat1i(2, 3) << 0, kMaxPottsCost, 0, kMaxPottsCost, 1, kMaxPottsCost);
  std::vector<int> labels = {1, 1, 1};
  Expansion(graph, costs).Sweep(labels);
  EXPECT_EQ(labels, std::vector<int>({0, 0, 0}));
}

}  // namespace
}  // namespace kerf
