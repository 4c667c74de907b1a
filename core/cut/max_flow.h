// The algorithm behind min_cut.h: incremental breadth-first search with excesses (Goldberg, Hed,
// Kaplan, Kohli, Tarjan and Werneck, 2015).
//
// There are no terminal arcs. A node has an excess, its gain less its net outflow, so any flow
// within the capacities is a valid start. Nodes with a positive excess root the source's forest and
// those with a negative one the sink's. The forests grow a level at a time, and flow crosses
// wherever they touch. Once the source's forest cannot grow, it is the smallest minimum cut.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/context.h"

namespace kerf {

// A node's label is its level in the source's forest, minus its level in the sink's, or 0 in
// neither. A root starts at one of these two levels.
inline constexpr int32_t kInnerLevel = 1;     // Its unsaturated arcs all stay within its forest.
inline constexpr int32_t kFrontierLevel = 2;  // It has yet to be scanned.

// `Topology` is a cheap view of the residual graph. It names an arc by its tail and an integer:
//   void ForEachArc(int node, auto visit)   calls visit(arc) until that returns false
//   int Head(int node, int arc)
//   int Reverse(int arc)                    the opposite arc, as the head names it
//   int32_t& Residual(int node, int arc)
//   using Arc                               a signed type that can hold any arc
template <typename Topology>
class MaxFlow {
 public:
  explicit MaxFlow(int node_count) : labels_(node_count), parents_(node_count) {}

  // Runs to a maximum flow, after which the nodes with positive labels are the source's side.
  void Solve(const Topology& graph, std::span<int32_t> excess, const Context& context) {
    Reset(graph, excess, context);
    for (int node = 0; node < std::ssize(labels_); ++node) {
      Spend();
      if (excess_[node] > 0) {
        Plant<kSource>(node);
      } else if (excess_[node] < 0) {
        Plant<kSink>(node);
      } else {
        labels_[node] = 0;
      }
    }
    Run();
  }

  std::span<int32_t> labels() { return labels_; }

 private:
  using Arc = typename Topology::Arc;

  // A side is the sign of its forest's labels and of its roots' excesses.
  static constexpr int kSource = 1;
  static constexpr int kSink = -1;
  // Parents that are not arcs.
  static constexpr Arc kRoot = -1;
  static constexpr Arc kOrphan = -2;
  static constexpr int kStepsPerCheckpoint = 1 << 14;

  struct Forest {
    int32_t top = kFrontierLevel;  // The highest level, and the only one not yet scanned.
    std::vector<int32_t> frontier;
  };

  void Reset(const Topology& graph, std::span<int32_t> excess, const Context& context) {
    graph_ = graph;
    excess_ = excess.data();
    context_ = &context;
    std::ranges::fill(parents_, kRoot);
    orphans_.clear();
    debtors_.clear();
    for (Forest* forest : {&source_, &sink_}) {
      forest->top = kFrontierLevel;
      forest->frontier.clear();
    }
  }

  void Run() {
    while (!source_.frontier.empty()) {
      if (!sink_.frontier.empty() && sink_.frontier.size() < source_.frontier.size()) {
        Grow<kSink>();
      } else {
        Grow<kSource>();
      }
    }
  }

  void Spend() {
    if (++steps_ % kStepsPerCheckpoint == 0) context_->Checkpoint();
  }

  template <int kSide>
  Forest& forest() {
    return kSide == kSource ? source_ : sink_;
  }

  // The room for a forest to grow from `node` along `arc`. The sink's grows against the flow.
  template <int kSide>
  int32_t& Room(int node, int arc) {
    if constexpr (kSide == kSource) return graph_.Residual(node, arc);
    return graph_.Residual(graph_.Head(node, arc), graph_.Reverse(arc));
  }

  template <int kSide>
  void Plant(int node) {
    bool inner = true;
    graph_.ForEachArc(node, [&](int arc) {
      inner = kSide * excess_[graph_.Head(node, arc)] > 0 || Room<kSide>(node, arc) == 0;
      return inner;
    });
    labels_[node] = kSide * (inner ? kInnerLevel : kFrontierLevel);
    if (!inner) forest<kSide>().frontier.push_back(node);
  }

  template <int kSide>
  void Attach(int node, int32_t level, int parent) {
    labels_[node] = kSide * level;
    parents_[node] = static_cast<Arc>(parent);
    if (level == forest<kSide>().top) forest<kSide>().frontier.push_back(node);
  }

  // Scans the top level, which adds the next one.
  template <int kSide>
  void Grow() {
    const int32_t level = forest<kSide>().top++;
    scanning_.swap(forest<kSide>().frontier);
    forest<kSide>().frontier.clear();
    for (const int node : scanning_) {
      if (labels_[node] != kSide * level) continue;
      Spend();
      graph_.ForEachArc(node, [&](int arc) {
        const int head = graph_.Head(node, arc);
        while (kSide * labels_[head] <= 0 && Room<kSide>(node, arc) > 0) {
          if (labels_[head] == 0) {
            Attach<kSide>(head, level + 1, graph_.Reverse(arc));
            break;
          }
          Augment<kSide>(node, arc);
          if (labels_[node] != kSide * level) return false;
        }
        return true;
      });
    }
  }

  // Moves `amount` of the side's excess from `node` along `arc`.
  template <int kSide>
  void Push(int node, int arc, int32_t amount) {
    const int head = graph_.Head(node, arc);
    Room<kSide>(node, arc) -= amount;
    Room<-kSide>(node, arc) += amount;
    excess_[node] -= kSide * amount;
    excess_[head] += kSide * amount;
  }

  // How much, up to `limit`, the root of `node` can deliver to it.
  template <int kSide>
  int32_t Supply(int node, int32_t limit) {
    for (; parents_[node] >= 0; node = graph_.Head(node, parents_[node])) {
      limit = std::min(limit, Room<-kSide>(node, parents_[node]));
    }
    return std::min(limit, kSide * excess_[node]);
  }

  // Sends over an arc between the forests all that the richer end can supply. The other end runs
  // into debt, which then sweeps up many small roots at once. The total excess always falls.
  template <int kSide>
  void Augment(int node, int arc) {
    const int head = graph_.Head(node, arc);
    const int32_t room = Room<kSide>(node, arc);
    int32_t amount = Supply<kSide>(node, room);
    if (amount < room) amount = std::max(amount, Supply<-kSide>(head, room));
    Push<kSide>(node, arc, amount);
    Settle<kSide>(node);
    Settle<-kSide>(head);
  }

  // Clears the debt (an excess of the wrong sign) at `node`, and mends the forest.
  template <int kSide>
  void Settle(int node) {
    PassDebtUp<kSide>(node);
    while (!orphans_.empty()) {
      // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
      for (size_t i = 0; i < orphans_.size(); ++i) Adopt<kSide>(orphans_[i]);
      orphans_.clear();
      for (const int debtor : debtors_) {
        if (kSide * labels_[debtor] > 0) PassDebtUp<kSide>(debtor);
      }
      debtors_.clear();
    }
  }

  // Passes as much of a debt to the root as the path allows. The rest stays with orphans.
  template <int kSide>
  void PassDebtUp(int node) {
    while (parents_[node] >= 0) {
      const int32_t debt = -kSide * excess_[node];
      if (debt == 0) return;
      const int arc = parents_[node];
      const int32_t room = Room<-kSide>(node, arc);
      Push<-kSide>(node, arc, std::min(debt, room));
      if (room <= debt) Orphan(node);
      node = graph_.Head(node, arc);
    }
    if (parents_[node] == kRoot && kSide * excess_[node] <= 0) Orphan(node);
  }

  void Orphan(int node) {
    parents_[node] = kOrphan;
    orphans_.push_back(node);
  }

  // Gives an orphan the lowest parent there is. Without one it leaves the forest, and if it is in
  // debt becomes a root of the other.
  template <int kSide>
  void Adopt(int node) {
    Spend();
    const int32_t level = kSide * labels_[node];
    int32_t lowest = forest<kSide>().top;
    int parent = kOrphan;
    graph_.ForEachArc(node, [&](int arc) {
      const int32_t other = kSide * labels_[graph_.Head(node, arc)];
      if (other > 0 && other < lowest && Room<-kSide>(node, arc) > 0) {
        lowest = other;
        parent = arc;
      }
      return lowest >= level || parent == kOrphan;
    });
    if (parent != kOrphan && lowest < level) {
      parents_[node] = static_cast<Arc>(parent);
    } else {
      OrphanChildren(node);
      if (parent != kOrphan) {
        Attach<kSide>(node, lowest + 1, parent);
      } else if (excess_[node] != 0) {
        Attach<-kSide>(node, forest<-kSide>().top, kRoot);
      } else {
        labels_[node] = 0;
      }
    }
    if (parent != kOrphan && excess_[node] != 0) debtors_.push_back(node);
  }

  void OrphanChildren(int node) {
    graph_.ForEachArc(node, [&](int arc) {
      const int head = graph_.Head(node, arc);
      if (parents_[head] == graph_.Reverse(arc)) Orphan(head);
      return true;
    });
  }

  Topology graph_{};
  int32_t* excess_ = nullptr;
  const Context* context_ = nullptr;
  uint32_t steps_ = 0;
  std::vector<int32_t> labels_;
  std::vector<Arc> parents_;
  Forest source_;
  Forest sink_;
  std::vector<int32_t> scanning_;
  std::vector<int32_t> orphans_;
  std::vector<int32_t> debtors_;
};

}  // namespace kerf
