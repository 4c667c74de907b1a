#include "core/cut/levelling.h"

#include <algorithm>
#include <cstdlib>

#include "core/cut/min_cut.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cut/levelling.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kerf::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<int32_t, kBlockNodes>;
using Vec = hn::Vec<Tag>;
constexpr Tag kTag;

constexpr int kNodesPerCheckpoint = 1 << 18;
// Neighbouring strips share nodes, and a load that follows an overlapping store stalls. So strips
// are taken this far apart.
constexpr int kStripSpacing = 7;

// Up to kBlockNodes parallel arcs, tail + i -> head + i for each bit i of `lanes`, that share no
// node.
struct Strip {
  int32_t tail;
  int32_t head;
  int32_t lanes;
};

HWY_INLINE Vec Load(const int32_t* from) { return hn::LoadU(kTag, from); }
HWY_INLINE void Store(Vec value, int32_t* to) { hn::StoreU(value, kTag, to); }

// Sends as much of `wanted` as the arcs can take, and returns it.
HWY_INLINE Vec Send(Vec wanted, int32_t* forward, int32_t* backward) {
  const Vec room = Load(forward);
  const Vec back = Load(backward);
  const Vec flow = hn::Min(hn::Max(wanted, hn::Neg(back)), room);
  Store(hn::Sub(room, flow), forward);
  Store(hn::Add(back, flow), backward);
  return flow;
}

// Three quarters of the difference. Overshooting the half that would level the two ends carries
// excess farther in the same number of sweeps.
HWY_INLINE Vec Overshoot(Vec tail, Vec head) {
  const Vec difference = hn::Sub(tail, head);
  return hn::Sub(difference, hn::ShiftRight<2>(difference));
}

// All of a row's horizontal arcs act at once, which is stable only without overshooting.
HWY_INLINE void LevelAcross(const GridLayout& grid, int32_t* excess, cv::Range run) {
  const int lanes = static_cast<int>(hn::Lanes(kTag));
  const auto rotate =
      hn::IndicesFromVec(kTag, hn::And(hn::Iota(kTag, lanes - 1), hn::Set(kTag, lanes - 1)));
  int32_t* const forward = grid.residuals[0];
  int32_t* const backward = grid.residuals[4] + 1;
  Vec previous = hn::Zero(kTag);
  for (int node = run.start; node < run.end; node += lanes) {
    const Vec own = Load(excess + node);
    const Vec wanted = hn::ShiftRight<1>(hn::Sub(own, Load(excess + node + 1)));
    const Vec flow = Send(wanted, forward + node, backward + node);
    const Vec rotated = hn::TableLookupLanes(flow, rotate);
    const Vec inflow = hn::IfThenElse(hn::FirstN(kTag, 1), previous, rotated);
    Store(hn::Add(hn::Sub(own, flow), inflow), excess + node);
    previous = rotated;
  }
  excess[run.end] += hn::GetLane(previous);
}

HWY_INLINE void LevelDown(const GridLayout& grid, int32_t* excess, cv::Range run, int direction) {
  int32_t* const below = excess + grid.steps[direction];
  int32_t* const forward = grid.residuals[direction];
  int32_t* const backward = grid.residuals[direction + 4] + grid.steps[direction];
  for (int node = run.start; node < run.end; node += hn::Lanes(kTag)) {
    const Vec flow =
        Send(Overshoot(Load(excess + node), Load(below + node)), forward + node, backward + node);
    // In a grid one block wide the two vectors overlap, so each is read just before it is written.
    Store(hn::Sub(Load(excess + node), flow), excess + node);
    Store(hn::Add(Load(below + node), flow), below + node);
  }
}

// Whether any node of the block has an excess to level. Padding and pinned nodes have none.
HWY_INLINE bool IsOpen(const int32_t* block) {
  bool open = false;
  for (size_t i = 0; i < kBlockNodes; i += hn::Lanes(kTag)) {
    const Vec size = hn::Abs(Load(block + i));
    open |= !hn::AllFalse(
        kTag, hn::And(hn::Gt(size, hn::Zero(kTag)), hn::Lt(size, hn::Set(kTag, kPinnedGain / 2))));
  }
  return open;
}

void LevelGrid(const GridLayout& grid, int32_t* excess, int sweeps, const Context& context) {
  std::vector<cv::Range> runs;
  std::vector<int> first_run(grid.rows + 1);
  for (int y = 0, node = grid.first; y < grid.rows; ++y) {
    for (int x = 0; x < grid.stride; x += kBlockNodes, node += kBlockNodes) {
      if (!IsOpen(excess + node) && !IsOpen(excess + node + grid.stride)) continue;
      if (x == 0 || runs.empty() || runs.back().end != node) runs.emplace_back(node, node);
      runs.back().end += kBlockNodes;
    }
    first_run[y + 1] = static_cast<int>(runs.size());
  }
  const int rows_per_checkpoint = 1 + kNodesPerCheckpoint / grid.stride;
  for (; sweeps > 0; sweeps -= kSweepsPerPass) {
    for (int front = 0; front < grid.rows + 2 * kSweepsPerPass; ++front) {
      if (front % rows_per_checkpoint == 0) context.Checkpoint();
      for (int y = front; y >= 0 && y > front - 2 * kSweepsPerPass; y -= 2) {
        if (y >= grid.rows) continue;
        for (int i = first_run[y]; i < first_run[y + 1]; ++i) {
          LevelAcross(grid, excess, runs[i]);
          for (int direction = 1; direction < 4; ++direction) {
            LevelDown(grid, excess, runs[i], direction);
          }
        }
      }
    }
  }
}

std::vector<Strip> FindStrips(std::span<const std::array<int32_t, 8>> neighbours, int direction) {
  std::vector<Strip> strips;
  const int count = static_cast<int>(neighbours.size());
  for (int tail = 0, length = 0; tail < count; tail += length) {
    const int head = neighbours[tail][direction];
    length = 1;
    if (head < 0) continue;
    // Along a row each arc's head is the next one's tail, so the even and the odd ones take turns.
    const bool chained = head == tail + 1;
    const int longest =
        std::min({kBlockNodes, count - tail, chained ? kBlockNodes : std::abs(head - tail)});
    while (length < longest && neighbours[tail + length][direction] == head + length) ++length;
    const int lanes = (1 << length) - 1;
    strips.push_back({tail, head, chained ? lanes & 0x5555 : lanes});
    if (chained) strips.push_back({tail, head, lanes & 0xaaaa});
  }
  return strips;
}

HWY_INLINE void LevelStrip(Strip strip, int32_t* excess, int32_t* forward, int32_t* backward) {
  const Vec bits = hn::Shl(hn::Set(kTag, 1), hn::Iota(kTag, 0));
  for (size_t i = 0; i < kBlockNodes && (i == 0 || strip.lanes >> i != 0); i += hn::Lanes(kTag)) {
    const auto used = hn::TestBit(hn::Set(kTag, strip.lanes >> i), bits);
    const Vec tail = Load(excess + strip.tail + i);
    const Vec head = Load(excess + strip.head + i);
    const Vec flow = Send(hn::IfThenElseZero(used, Overshoot(tail, head)), forward + strip.tail + i,
                          backward + strip.head + i);
    hn::BlendedStore(hn::Sub(tail, flow), used, kTag, excess + strip.tail + i);
    hn::BlendedStore(hn::Add(head, flow), used, kTag, excess + strip.head + i);
  }
}

void LevelBand(std::span<const std::array<int32_t, 8>> neighbours, const ResidualPlanes& residuals,
               int32_t* excess, int sweeps, const Context& context) {
  std::array<std::vector<Strip>, 4> strips;
  for (int d = 0; d < 4; ++d) strips[d] = FindStrips(neighbours, d);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (int d = 0; d < 4; ++d) {
      context.Checkpoint();
      const std::span<const Strip> list = strips[d];
      int32_t* const forward = residuals[d];
      int32_t* const backward = residuals[d + 4];
      for (int start = 0; start < kStripSpacing; ++start) {
        for (size_t i = start; i < list.size(); i += kStripSpacing) {
          LevelStrip(list[i], excess, forward, backward);
        }
      }
    }
  }
}

void AppendGridFrontier(const GridLayout& grid, const int32_t* excess,
                        std::vector<int32_t>& nodes) {
  const Vec zero = hn::Zero(kTag);
  const int end = grid.first + grid.rows * grid.stride;
  for (int node = grid.first; node < end; node += hn::Lanes(kTag)) {
    const auto positive = hn::Gt(Load(excess + node), zero);
    if (hn::AllFalse(kTag, positive)) continue;
    Vec room = zero;
    for (int d = 0; d < 8; ++d) {
      const auto inner = hn::Gt(Load(excess + node + grid.steps[d]), zero);
      room = hn::Or(room, hn::IfThenZeroElse(inner, Load(grid.residuals[d] + node)));
    }
    const auto frontier = hn::And(positive, hn::Gt(room, zero));
    if (hn::AllFalse(kTag, frontier)) continue;
    int32_t found[kBlockNodes];
    nodes.insert(nodes.end(), found,
                 found + hn::CompressStore(hn::Iota(kTag, node), frontier, kTag, found));
  }
}

}  // namespace
}  // namespace kerf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerf {

HWY_EXPORT(LevelGrid);
HWY_EXPORT(LevelBand);
HWY_EXPORT(AppendGridFrontier);

void LevelGrid(const GridLayout& grid, int32_t* excess, int sweeps, const Context& context) {
  HWY_DYNAMIC_DISPATCH(LevelGrid)(grid, excess, sweeps, context);
}

void LevelBand(std::span<const std::array<int32_t, 8>> neighbours, const ResidualPlanes& residuals,
               int32_t* excess, int sweeps, const Context& context) {
  HWY_DYNAMIC_DISPATCH(LevelBand)(neighbours, residuals, excess, sweeps, context);
}

void AppendGridFrontier(const GridLayout& grid, const int32_t* excess,
                        std::vector<int32_t>& nodes) {
  HWY_DYNAMIC_DISPATCH(AppendGridFrontier)(grid, excess, nodes);
}

}  // namespace kerf
#endif
