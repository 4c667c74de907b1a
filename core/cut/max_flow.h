// The exact algorithm behind min_cut.h: a pseudoflow, moved in alternating breadth-first waves.
//
// There are no terminal arcs. A node has an excess, its gain less its net outflow, so any flow
// within the capacities is a valid start, an earlier solve's included. The flow is maximal once no
// unsaturated path leads from a positive excess to a negative one, and the smallest minimum cut is
// then what the positive nodes can reach.
//
// A wave searches outwards from roots of one sign, then gathers the opposite excess that it met
// back to them, farthest first, so that thousands of small amounts share one trip. What sticks at a
// saturated arc, or overshoots a root, roots the next wave, of the other sign. Each wave that finds
// anything cancels some excess, so the waves end.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "core/context.h"

namespace kerf {

// `Topology` is a cheap view of the residual graph. It names an arc by its tail and an integer:
//   int Head(int node, int arc)
//   int Reverse(int arc)                      the opposite arc, as the head names it
//   int32_t& Residual(int node, int arc)
//   void ForEachArc(int node, test, visit)    visits the arcs that pass the test, which may be
//                                             asked of all of them before the first visit
//   void AppendFrontier(excess, nodes)        the positive nodes with an unsaturated arc to one
//                                             that is not
template <typename Topology>
class MaxFlow {
 public:
  explicit MaxFlow(int node_count)
      : stamps_(node_count), visits_(std::make_unique_for_overwrite<Visit[]>(node_count)) {}

  // Runs to a maximum flow. The source's side is then the positive nodes and the reached ones.
  void Solve(const Topology& graph, int32_t* excess, const Context& context) {
    graph_ = graph;
    excess_ = excess;
    context_ = &context;
    while (true) {
      roots_.clear();
      graph_.AppendFrontier(excess_, roots_);
      if (!Wave<kSource>()) return;
      // These follow the loose ends alone, which is cheap and leaves little for the next round.
      while (Wave<kSink>() && Wave<kSource>()) {
      }
    }
  }

  void ForEachReached(auto visit) const {
    for (int i = 0; i < visit_count_; ++i) visit(visits_[i].node);
  }

 private:
  // A side is the sign of its excess.
  static constexpr int kSource = 1;
  static constexpr int kSink = -1;
  static constexpr int kVisitsPerCheckpoint = 1 << 14;
  // Past this size a search mostly waits for memory, unless it asks for it a few nodes ahead.
  static constexpr size_t kNodesInCache = 40'000;
  static constexpr int kLookAhead = 6;

  struct Visit {
    int32_t node;
    // What the path to the root could still carry once the nodes on it have sent their own. At 0
    // the search stops: more would only be gathered to a bottleneck and left there.
    int32_t spare;
    int32_t parent_arc;
  };

  // Unlike &&, does not branch: these conditions cannot be predicted.
  static bool AllOf(auto... conditions) { return (static_cast<int>(conditions) & ...) != 0; }

  // How much of the side's excess can still move from `node` along `arc`.
  template <int kSide>
  static int32_t& Room(const Topology& graph, int node, int arc) {
    if constexpr (kSide == kSource) return graph.Residual(node, arc);
    return graph.Residual(graph.Head(node, arc), graph.Reverse(arc));
  }

  // Moves as much of the side's excess as fits.
  template <int kSide>
  void Push(int node, int arc) {
    const int32_t amount = std::min(Room<kSide>(graph_, node, arc), kSide * excess_[node]);
    Room<kSide>(graph_, node, arc) -= amount;
    Room<-kSide>(graph_, node, arc) += amount;
    excess_[node] -= kSide * amount;
    excess_[graph_.Head(node, arc)] += kSide * amount;
  }

  // Replaces the roots with the next wave's. Returns whether it found anything to gather.
  template <int kSide>
  bool Wave() {
    context_->Checkpoint();
    const int root_count = static_cast<int>(roots_.size());
    if (!Search<kSide>()) return false;
    roots_.clear();
    for (int i = visit_count_ - 1; i >= 0; --i) {
      if (i % kVisitsPerCheckpoint == kVisitsPerCheckpoint - 1) context_->Checkpoint();
      const int node = visits_[i].node;
      if (kSide * excess_[node] >= 0) continue;
      if (i >= root_count) PushInwards<-kSide>(i);
      if (excess_[node] != 0) roots_.push_back(node);
    }
    return true;
  }

  // Makes every node unvisited without touching it, until the stamps run out.
  void RenewStamps() {
    first_stamp_ += stamps_.size();
    if (first_stamp_ > std::numeric_limits<int32_t>::max()) {
      std::ranges::fill(stamps_, 0);
      first_stamp_ = 1;
    }
  }

  template <int kSide>
  [[gnu::always_inline]] void Prefetch(const Topology& graph, int node) const {
    const auto fetch = [&](int arc) {
      __builtin_prefetch(&Room<kSide>(graph, node, arc));
      return false;
    };
    graph.ForEachArc(node, fetch, [](int /*arc*/) {});
  }

  // Lists the roots and then, nearest first, the nodes from which they can gather.
  template <int kSide>
  bool Search() {
    RenewStamps();
    // Locals stay in registers, while any store to an int could change a member.
    const Topology graph = graph_;
    const int32_t* const excess = excess_;
    uint32_t* const stamps = stamps_.data();
    const uint32_t first = first_stamp_;
    const bool large = stamps_.size() > kNodesInCache;
    int count = 0;
    const auto add = [&](const Visit& visit) {
      stamps[visit.node] = first + count;
      visits_[count++] = visit;
    };
    for (const int root : roots_) add({root, std::numeric_limits<int32_t>::max(), 0});
    bool found = false;
    for (int i = 0; i < count; ++i) {
      if (i % kVisitsPerCheckpoint == kVisitsPerCheckpoint - 1) context_->Checkpoint();
      const int node = visits_[i].node;
      const int32_t spare = visits_[i].spare;
      if (large && i + kLookAhead < count) Prefetch<kSide>(graph, visits_[i + kLookAhead].node);
      if (spare <= 0) continue;
      graph.ForEachArc(
          node,
          [&](int arc) {
            const int head = graph.Head(node, arc);
            return AllOf(stamps[head] < first, kSide * excess[head] <= 0,
                         Room<kSide>(graph, node, arc) > 0);
          },
          [&](int arc) {
            const int head = graph.Head(node, arc);
            const int32_t load = -kSide * excess[head];
            found |= load > 0;
            add({head, std::min(spare, Room<kSide>(graph, node, arc)) - load, graph.Reverse(arc)});
          });
    }
    visit_count_ = count;
    return found;
  }

  // Sends the excess of the wave's node `index` to its parent, and the rest to other earlier nodes.
  template <int kSide>
  void PushInwards(int index) {
    const int node = visits_[index].node;
    Push<kSide>(node, visits_[index].parent_arc);
    if (excess_[node] == 0) return;
    graph_.ForEachArc(
        node,
        [&](int arc) {
          // Unvisited nodes wrap around to large positions.
          const uint32_t position = stamps_[graph_.Head(node, arc)] - first_stamp_;
          return AllOf(position < static_cast<uint32_t>(index), Room<kSide>(graph_, node, arc) > 0);
        },
        [&](int arc) { Push<kSide>(node, arc); });
  }

  Topology graph_{};
  int32_t* excess_ = nullptr;
  const Context* context_ = nullptr;
  // A node's position in `visits_` plus `first_stamp_`, or less if this wave has not met it.
  std::vector<uint32_t> stamps_;
  uint32_t first_stamp_ = 1;
  std::unique_ptr<Visit[]> visits_;
  int visit_count_ = 0;
  std::vector<int32_t> roots_;
};

}  // namespace kerf
