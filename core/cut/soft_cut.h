// A min-cut that says how firmly each node is on its side, for several problems on one graph.
//
// It smooths the nodes' values by total variation: flow runs from high to low, up to each edge's
// capacity, until neighbours are level or the edge is full. The nodes left above zero are then the
// minimum cut for gains of mass x value. Here flow meets some resistance and runs only for a while,
// so a small change to the problem never makes a large one to the answer.
#pragma once

#include <Eigen/Core>
#include <vector>

namespace kerf {

class SoftCut {
 public:
  static constexpr int kProblems = 8;
  // A number for each problem.
  using Row = Eigen::Array<float, 1, kProblems>;
  // A row for each node.
  using Values = Eigen::Array<float, Eigen::Dynamic, kProblems, Eigen::RowMajor>;

  // A node's mobility is one over its mass. At 0, it keeps its value.
  explicit SoftCut(Eigen::ArrayXf mobilities) : mobilities_(std::move(mobilities)) {}

  // Once settled, the edge carries `conductance` times the gap between its ends, or its capacity.
  void Connect(int from, int to, float conductance, const Row& capacity);

  // Goes on from the flow that the last call left.
  Values Smooth(Values values, int sweeps);

 private:
  struct Edge {
    Row capacity;
    Row flow;
    int from;
    int to;
    // The flow that would close a gap of one, and the share of it that the resistance lets by.
    float levelling;
    float passed;
  };

  Eigen::ArrayXf mobilities_;
  std::vector<Edge> edges_;
};

}  // namespace kerf
