#include "core/regions/sites.h"

#include <algorithm>
#include <numeric>
#include <opencv2/core.hpp>
#include <utility>

#include "core/features/contrast.h"
#include "core/regions/region_graph.h"

namespace kerf {
namespace {

cv::Point Step(int direction) { return {kNeighbourDx[direction], kNeighbourDy[direction]}; }

// The pixels that have a neighbour in this direction.
cv::Rect WithNeighbour(cv::Size size, int direction) {
  const cv::Rect frame({}, size);
  return frame & (frame - Step(direction));
}

void GatherMeans(const cv::Mat& features, Sites& sites) {
  const int dimensions = features.channels();
  const size_t pixels = features.total();
  const int* ids = sites.partition.ids[0];
  const auto* values = features.ptr<float>();
  cv::Mat1d sums(sites.partition.count, dimensions, 0.0);
  sites.areas.resize(sites.partition.count);
  for (size_t pixel = 0; pixel < pixels; ++pixel, values += dimensions) {
    ++sites.areas[ids[pixel]];
    double* sum = sums[ids[pixel]];
    for (int axis = 0; axis < dimensions; ++axis) sum[axis] += values[axis];
  }
  sites.means.create(dimensions, sites.partition.count);
  double scatter = cv::norm(features, cv::NORM_L2SQR);
  for (int site = 0; site < sums.rows; ++site) {
    for (int axis = 0; axis < dimensions; ++axis) {
      const double mean = sums(site, axis) / sites.areas[site];
      sites.means(axis, site) = static_cast<float>(mean);
      scatter -= mean * sums(site, axis);
    }
  }
  sites.scatter = std::max(scatter, 0.0);
}

PottsGraph GatherPairs(const PixelField& field, const Partition& partition,
                       const Context& context) {
  RegionGraph graph(partition.count);
  std::vector<float> weights;
  for (int direction = 0; direction < 4; ++direction) {
    context.Checkpoint();
    const cv::Rect area = WithNeighbour(partition.ids.size(), direction);
    const cv::Point step = Step(direction);
    for (int y = area.y; y < area.br().y; ++y) {
      const int* here = partition.ids[y];
      const int* there = partition.ids[y + step.y];
      const float* weight = field.pair_weights[direction][y];
      for (int x = area.x, end = area.br().x; x < end;) {
        const int from = here[x];
        const int to = there[x + step.x];
        const int begin = x++;
        if (from == to) continue;
        while (x < end && here[x] == from && there[x + step.x] == to) ++x;
        const size_t edge = graph.Connect(from, to);
        if (edge == weights.size()) weights.push_back(0);
        weights[edge] = std::accumulate(weight + begin, weight + x, weights[edge]);
      }
    }
  }
  PottsGraph pairs = {graph.borders(), std::vector<int32_t>(weights.size())};
  std::ranges::transform(weights, pairs.weights.begin(), [](float sum) { return cvRound(sum); });
  return pairs;
}

}  // namespace

std::array<cv::Mat1f, 4> ContrastWeights(const cv::Mat3f& colours, double gamma) {
  // Where the picture is flat, rounding errors must not pass for contrast.
  constexpr double kMinEta = 0.01;
  // Keeps the weights clear of denormal numbers, which are slow.
  constexpr double kMinExponent = -30;
  Planes planes;
  cv::split(colours, planes);
  Contrasts weights;
  double total = 0;
  double pairs = 0;
  for (int direction = 0; direction < 4; ++direction) {
    weights[direction] = Contrast(planes, planes, direction);
    total += cv::sum(weights[direction])[0];
    pairs += WithNeighbour(colours.size(), direction).area();
  }
  const double eta = std::max(2 * total / std::max(pairs, 1.0), kMinEta);
  for (cv::Mat1f& plane : weights) {
    plane *= -1 / eta;
    cv::exp(cv::max(plane, kMinExponent), plane);
    plane *= gamma;
  }
  return weights;
}

Sites GatherSites(const PixelField& field, Partition partition, const Context& context) {
  Sites sites;
  sites.partition = std::move(partition);
  GatherMeans(field.features, sites);
  sites.graph = GatherPairs(field, sites.partition, context);
  return sites;
}

}  // namespace kerf
