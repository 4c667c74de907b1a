#include "core/regions/components.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <opencv2/core.hpp>
#include <utility>

#include "core/regions/k_means.h"

namespace kerf {
namespace {

// Bounds the time of a round: once there are this many, a piece joins the most similar of them.
constexpr size_t kMaxComponents = 100;
constexpr int kPiecesPerCheckpoint = 256;

struct Pieces {
  Grouping sites;
  std::vector<int> labels;
  std::vector<int> areas;
  cv::Mat1d sums;  // One row a piece.

  double SquaredDistance(int a, int b) const {
    double total = 0;
    for (int axis = 0; axis < sums.cols; ++axis) {
      const double gap = sums(a, axis) / areas[a] - sums(b, axis) / areas[b];
      total += gap * gap;
    }
    return total;
  }
};

Pieces FindPieces(const Sites& sites, const std::vector<int>& labels) {
  DisjointSets sets(sites.partition.count);
  for (const auto [from, to] : sites.graph.edges) {
    if (labels[from] == labels[to]) sets.Join(from, to);
  }
  Pieces pieces;
  pieces.sites = sets.Groups();
  pieces.labels.resize(pieces.sites.count);
  pieces.areas.resize(pieces.sites.count);
  pieces.sums = cv::Mat1d::zeros(pieces.sites.count, sites.means.rows);
  for (int site = 0; site < sites.partition.count; ++site) {
    const int piece = pieces.sites.group_of[site];
    pieces.labels[piece] = labels[site];
    pieces.areas[piece] += sites.areas[site];
    for (int axis = 0; axis < sites.means.rows; ++axis) {
      pieces.sums(piece, axis) += static_cast<double>(sites.means(axis, site)) * sites.areas[site];
    }
  }
  return pieces;
}

struct Components {
  std::vector<int> founders;  // The piece that each component grew from, largest first.
  std::vector<int> of_piece;
};

// A label's largest piece is a component however small it is.
Components FoldSmallPieces(const Pieces& pieces, double min_area, const Context& context) {
  std::vector<int> order(pieces.sites.count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int piece) { return std::pair(-pieces.areas[piece], piece); });
  Components components = {{}, std::vector<int>(order.size())};
  for (const int piece : order) {
    if (piece % kPiecesPerCheckpoint == 0) context.Checkpoint();
    int nearest = -1;
    const bool full = components.founders.size() == kMaxComponents;
    if (full || pieces.areas[piece] < min_area) {
      double least = std::numeric_limits<double>::infinity();
      for (int component = 0; component < std::ssize(components.founders); ++component) {
        const int founder = components.founders[component];
        if (!full && pieces.labels[founder] != pieces.labels[piece]) continue;
        if (const double distance = pieces.SquaredDistance(piece, founder); distance < least) {
          least = distance;
          nearest = component;
        }
      }
    }
    if (nearest < 0) {
      nearest = static_cast<int>(components.founders.size());
      components.founders.push_back(piece);
    }
    components.of_piece[piece] = nearest;
  }
  return components;
}

cv::Mat1f ComponentMeans(const Pieces& pieces, const Components& components) {
  cv::Mat1d sums(static_cast<int>(components.founders.size()), pieces.sums.cols, 0.0);
  cv::Mat1d areas(sums.size(), 0.0);
  for (int piece = 0; piece < pieces.sites.count; ++piece) {
    for (int axis = 0; axis < sums.cols; ++axis) {
      sums(components.of_piece[piece], axis) += pieces.sums(piece, axis);
      areas(components.of_piece[piece], axis) += pieces.areas[piece];
    }
  }
  return cv::Mat(sums / areas);
}

}  // namespace

LabelModels FitComponents(const Sites& sites, const ComponentPolicy& policy,
                          std::vector<int>& labels, const Context& context) {
  const Pieces pieces = FindPieces(sites, labels);
  const Components components = FoldSmallPieces(
      pieces, policy.min_share * static_cast<double>(sites.partition.ids.total()), context);
  const cv::Mat1f means = ComponentMeans(pieces, components);

  LabelModels models;
  std::vector<int> renumbered(std::ranges::max(labels) + 1, -1);
  std::vector<int> label_of_component;
  for (int component = 0; component < means.rows; ++component) {
    int& label = renumbered[pieces.labels[components.founders[component]]];
    if (label < 0 || policy.relabel) {
      label = static_cast<int>(models.size());
      models.emplace_back();
    }
    models[label].push_back(means.row(component));
    label_of_component.push_back(label);
  }
  for (int site = 0; site < sites.partition.count; ++site) {
    labels[site] = label_of_component[components.of_piece[pieces.sites.group_of[site]]];
  }
  return models;
}

cv::Mat1i DataCosts(const Sites& sites, const LabelModels& models, const Context& context) {
  cv::Mat1i costs(static_cast<int>(models.size()), sites.partition.count);
  for (int label = 0; label < costs.rows; ++label) {
    context.Checkpoint();
    const std::vector<float> distances = FindNearest(sites.means, models[label]).squared_distances;
    std::ranges::transform(distances, sites.areas, costs[label], [](float distance, int area) {
      return static_cast<int>(std::min<float>(distance * area, kMaxPottsCost));
    });
  }
  return costs;
}

}  // namespace kerf
