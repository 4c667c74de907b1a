// Kerf's min-cut beside libmaxflow, on the same graphs. Exits 1 if their cuts ever differ.
// Usage: min_cut_bench SET_FOLDER IMAGES [--benchmark_...]
#include <benchmark/benchmark.h>
#include <maxflow.h>

#include <cstdlib>
#include <iostream>
#include <opencv2/core.hpp>
#include <string>

#include "bench/min_cut/problems.h"
#include "core/cut/min_cut.h"

namespace kerf {
namespace {

constexpr int kCoarseCells = 20'000;
constexpr int kRounds = 5;

// libmaxflow behind GridMinCut's interface. After the first solve it reuses its flow and its trees.
class PeerMinCut {
 public:
  explicit PeerMinCut(cv::Size size) : gains_(size, 0), graph_(size.area(), 4 * size.area()) {
    graph_.add_node(size.area());
  }

  void SetPairs(const GridMinCut::Weights& weights) {
    for (int y = 0; y < gains_.rows; ++y) {
      for (int x = 0; x < gains_.cols; ++x) {
        for (int d = 0; d < 4; ++d) {
          const cv::Point to(x + kNeighbourDx[d], y + kNeighbourDy[d]);
          if (!to.inside({{}, gains_.size()})) continue;
          graph_.add_edge(y * gains_.cols + x, to.y * gains_.cols + to.x, weights[d](y, x),
                          weights[d](y, x));
        }
      }
    }
  }

  void SetTerminals(const cv::Mat1i& gains) {
    for (int node = 0; node < graph_.get_node_num(); ++node) {
      if (gains(node) == gains_(node)) continue;
      graph_.set_trcap(node, graph_.get_trcap(node) + (gains(node) - gains_(node)));
      if (solved_) graph_.mark_node(node);
    }
    gains_ = gains;
  }

  cv::Mat1b Solve() {
    graph_.maxflow(/*reuse_trees=*/solved_);
    solved_ = true;
    cv::Mat1b sides(gains_.size());
    for (int node = 0; node < graph_.get_node_num(); ++node) {
      sides(node) = graph_.what_segment(node, Graph::SINK) == Graph::SOURCE ? 255 : 0;
    }
    return sides;
  }

 private:
  using Graph = maxflow::Graph_III;
  cv::Mat1i gains_;
  Graph graph_;
  bool solved_ = false;
};

// The whole job: builds the graph, and solves and reads out each round.
template <typename Solver>
std::vector<cv::Mat1b> SolveRounds(const Problem& problem) {
  Solver solver(problem.weights[0].size());
  solver.SetPairs(problem.weights);
  std::vector<cv::Mat1b> cuts;
  for (const cv::Mat1i& gains : problem.gains) {
    solver.SetTerminals(gains);
    cuts.push_back(solver.Solve());
  }
  return cuts;
}

struct Case {
  std::string name;
  std::vector<Problem> problems;
  // Of each solver's last run.
  std::vector<std::vector<cv::Mat1b>> our_cuts;
  std::vector<std::vector<cv::Mat1b>> peer_cuts;
};

template <typename Solver>
void Register(const std::string& name, const std::vector<Problem>& problems,
              std::vector<std::vector<cv::Mat1b>>& cuts) {
  benchmark::RegisterBenchmark(name.c_str(), [&](benchmark::State& state) {
    for ([[maybe_unused]] const auto iteration : state) {
      cuts.clear();
      for (const Problem& problem : problems) cuts.push_back(SolveRounds<Solver>(problem));
    }
    state.counters["graphs"] = static_cast<double>(problems.size());
  })->Unit(benchmark::kMillisecond);
}

bool CutsAgree(const Case& each) {
  for (size_t i = 0; i < std::min(each.our_cuts.size(), each.peer_cuts.size()); ++i) {
    for (size_t round = 0; round < each.our_cuts[i].size(); ++round) {
      if (cv::countNonZero(each.our_cuts[i][round] != each.peer_cuts[i][round]) > 0) return false;
    }
  }
  return true;
}

std::vector<Case> MakeCases(const std::vector<Photograph>& photographs) {
  std::vector<Case> cases(5);
  cases[0].name = "full resolution, first round, cold";
  cases[1].name = "full resolution, second round, cold";
  cases[2].name = "20,000 cells, five rounds with reuse";
  for (const Photograph& photograph : photographs) {
    const Problem full = GrabCutProblem(photograph, 2);
    cases[0].problems.push_back({full.weights, {full.gains.front()}});
    cases[1].problems.push_back({full.weights, {full.gains.back()}});
    cases[2].problems.push_back(GrabCutProblem(Shrunk(photograph, kCoarseCells), kRounds));
  }
  cases[3].name = "flat, 640x480";
  cases[3].problems = {FlatProblem({640, 480})};
  cases[4].name = "noise, 640x480";
  cases[4].problems = {NoiseProblem({640, 480})};
  return cases;
}

}  // namespace
}  // namespace kerf

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const auto photographs = argc == 3 ? kerf::ReadPhotographs(argv[1], std::stoi(argv[2]))
                                     : std::vector<kerf::Photograph>();
  if (photographs.empty()) {
    std::cerr << "Usage: min_cut_bench SET_FOLDER IMAGES, with images/ and box.tsv in the folder\n";
    return 2;
  }
  cv::setNumThreads(1);
  std::vector<kerf::Case> cases = kerf::MakeCases(photographs);
  for (kerf::Case& each : cases) {
    kerf::Register<kerf::GridMinCut>(each.name + "/kerf", each.problems, each.our_cuts);
    kerf::Register<kerf::PeerMinCut>(each.name + "/libmaxflow", each.problems, each.peer_cuts);
  }
  benchmark::RunSpecifiedBenchmarks();
  const auto differing = std::ranges::find_if_not(cases, kerf::CutsAgree);
  if (differing == cases.end()) return 0;
  std::cerr << "The solvers' cuts differ on " << differing->name << "\n";
  return 1;
}
