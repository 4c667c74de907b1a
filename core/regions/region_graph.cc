#include "core/regions/region_graph.h"

#include <algorithm>
#include <queue>
#include <utility>

namespace kerf {
namespace {

// A region's borders are all priced afresh only once it has grown by this factor. Otherwise a
// backdrop that swallows a thousand specks, one by one, would take quadratic time.
constexpr float kRepricingGrowth = 1.1F;
constexpr int kStepsPerCheckpoint = 2048;

}  // namespace

class RegionGraph::Merger {
 public:
  Merger(RegionGraph& graph, const MergeRules& rules)
      : graph_(graph),
        rules_(rules),
        prices_(graph.borders_.size(), kGone),
        priced_areas_(graph.links_.size()),
        sets_(static_cast<int>(graph.links_.size())) {}

  Grouping Run(const MergeLimits& limits, const Context& context) {
    int count = static_cast<int>(graph_.links_.size());
    for (int region = 0; region < count; ++region) priced_areas_[region] = rules_.area(region);
    for (int border = 0; border < std::ssize(prices_); ++border) {
      if (border % kStepsPerCheckpoint == 0) context.Checkpoint();
      Reprice(border);
    }
    for (int step = 0; count > limits.min_regions && !offers_.empty(); ++step) {
      if (step % kStepsPerCheckpoint == 0) context.Checkpoint();
      const Offer offer = offers_.top();
      offers_.pop();
      if (offer.price != prices_[offer.border]) continue;
      if (const float price = Price(offer.border); price > offer.price) {
        Post(offer.border, price);
        continue;
      }
      if (offer.price >= limits.max_cost) break;
      Join(offer.border, limits);
      --count;
    }
    return sets_.Groups();
  }

 private:
  static constexpr float kGone = std::numeric_limits<float>::infinity();

  struct Offer {
    float price;
    int border;
    bool operator<(const Offer& other) const { return price > other.price; }
  };

  float Price(int border) const {
    return rules_.cost(graph_.borders_[border].from, graph_.borders_[border].to, border);
  }

  void Post(int border, float price) {
    prices_[border] = price;
    offers_.push({price, border});
  }

  // A price that has risen can wait: it is checked when its old offer comes up.
  void Reprice(int border) {
    if (const float price = Price(border); price < prices_[border]) Post(border, price);
  }

  void Join(int border, const MergeLimits& limits) {
    auto [kept, absorbed] = graph_.borders_[border];
    if (rules_.area(kept) < rules_.area(absorbed)) std::swap(kept, absorbed);
    rules_.join_regions(kept, absorbed);
    if (limits.on_merge) limits.on_merge(kept, absorbed);
    sets_.Join(kept, absorbed);
    prices_[border] = kGone;
    const bool grown = rules_.area(kept) > kRepricingGrowth * priced_areas_[kept];
    for (const Link link : graph_.links_[absorbed]) {
      if (prices_[link.border] == kGone) continue;
      const int inherited = Inherit(kept, link);
      if (!grown) Reprice(inherited);
    }
    if (!grown) return;
    priced_areas_[kept] = rules_.area(kept);
    auto& links = graph_.links_[kept];
    const auto gone = [&](Link link) { return prices_[link.border] == kGone; };
    links.erase(std::remove_if(links.begin(), links.end(), gone), links.end());
    for (const Link link : links) Reprice(link.border);
  }

  // Hands one of an absorbed region's borders to `heir`, and returns the number that it has there.
  int Inherit(int heir, Link link) {
    if (const int shared = graph_.Find(heir, link.neighbour); shared >= 0) {
      rules_.join_borders(shared, link.border);
      prices_[link.border] = kGone;
      return shared;
    }
    graph_.borders_[link.border] = {heir, link.neighbour};
    graph_.links_[heir].push_back(link);
    auto& theirs = graph_.links_[link.neighbour];
    std::ranges::find(theirs, link.border, &Link::border)->neighbour = heir;
    return link.border;
  }

  RegionGraph& graph_;
  const MergeRules& rules_;
  std::vector<float> prices_;  // Of each border's one valid offer.
  std::vector<float> priced_areas_;
  std::priority_queue<Offer> offers_;
  DisjointSets sets_;
};

int RegionGraph::Find(int a, int b) const {
  if (links_[a].size() > links_[b].size()) std::swap(a, b);
  for (const Link link : links_[a]) {
    if (link.neighbour == b) return link.border;
  }
  return -1;
}

int RegionGraph::Connect(int a, int b) {
  if (const int known = Find(a, b); known >= 0) return known;
  const int border = static_cast<int>(borders_.size());
  borders_.push_back({a, b});
  links_[a].push_back({b, border});
  links_[b].push_back({a, border});
  return border;
}

Grouping RegionGraph::Merge(const MergeRules& rules, const MergeLimits& limits,
                            const Context& context) && {
  return Merger(*this, rules).Run(limits, context);
}

std::vector<Patch> MeasurePatches(const Partition& partition, const cv::Mat3f& colours) {
  std::vector<Patch> patches(partition.count);
  const int* ids = partition.ids[0];
  const cv::Vec3f* pixels = colours[0];
  const size_t count = colours.total();
  for (size_t pixel = 0; pixel < count; ++pixel) patches[ids[pixel]] += {1, pixels[pixel]};
  return patches;
}

Partition AbsorbSmallParts(const Partition& partition, const cv::Mat3f& colours, double min_share,
                           const Context& context) {
  constexpr float kNever = 1e9;
  const double min_area = min_share * static_cast<double>(colours.total());
  const auto cost = [&](const Patch& a, const Patch& b, int /*length*/) {
    return std::min(a.area, b.area) < min_area ? a.DistanceTo(b) : kNever;
  };
  return MergeRegions(
      partition, MeasurePatches(partition, colours), [](int, int) { return 1; }, cost,
      {.max_cost = kNever}, context);
}

}  // namespace kerf
