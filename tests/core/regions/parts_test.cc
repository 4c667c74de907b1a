#include <gtest/gtest.h>

#include <opencv2/core.hpp>
#include <vector>

#include "core/regions/components.h"
#include "core/regions/pyramid.h"
#include "core/regions/region_graph.h"
#include "core/regions/settle.h"
#include "core/regions/sites.h"

namespace kerf {
namespace {

template <typename Image>
Image Noise(cv::Size size, int limit, int seed) {
  Image image(size);
  cv::RNG(seed).fill(image, cv::RNG::UNIFORM, 0, limit);
  return image;
}

// Eq. 1 and 2, pixel by pixel, with one mean a label.
double NaiveEnergy(const cv::Mat3f& colours, const cv::Mat1i& labels, const LabelModels& models,
                   double gamma) {
  double data = 0;
  double total = 0;
  int pairs = 0;
  std::vector<double> across_borders;
  for (int pixel = 0; pixel < colours.size().area(); ++pixel) {
    const cv::Point here(pixel % colours.cols, pixel / colours.cols);
    data += cv::norm(colours(here) - static_cast<cv::Vec3f>(models[labels(here)]), cv::NORM_L2SQR);
    for (const cv::Point step : {cv::Point(1, 0), {0, 1}, {1, 1}, {1, -1}}) {
      if (!cv::Rect({}, colours.size()).contains(here + step)) continue;
      const double square = cv::norm(colours(here) - colours(here + step), cv::NORM_L2SQR);
      total += square;
      ++pairs;
      if (labels(here) != labels(here + step)) across_borders.push_back(square);
    }
  }
  for (const double square : across_borders)
    data += gamma * std::exp(-square / (2 * total / pairs));
  return data;
}

TEST(Sites, KeepThePixelEnergy) {
  for (int seed = 1; seed <= 5; ++seed) {
    const auto colours = Noise<cv::Mat3f>({21, 16}, 100, seed);
    const Sites sites = GatherSites({colours, ContrastWeights(colours, 3000)},
                                    FlatZones(Noise<cv::Mat1i>(colours.size(), 2, seed)), {});
    const std::vector<int> labels = Noise<cv::Mat1i>({sites.partition.count, 1}, 2, seed);
    const LabelModels models = {(cv::Mat1f(1, 3) << 20, 30, 40), (cv::Mat1f(1, 3) << 70, 50, 60)};
    const PottsEnergy energy = Expansion(sites.graph, DataCosts(sites, models, {})).Energy(labels);
    EXPECT_NEAR((energy.data + energy.pairs + sites.scatter) /
                    NaiveEnergy(colours, Paint(sites.partition, labels), models, 3000),
                1, 1e-4);
  }
}

TEST(Components, ASmallPieceJoinsTheMostSimilarOfItsOwnLabel) {
  // Label 5 has pieces of value 10, 50 and, too small, 42. Label 3 lies between them.
  const cv::Mat1f values = (cv::Mat1f(1, 11) << 10, 10, 10, 41, 41, 42, 41, 41, 50, 50, 50);
  const cv::Mat3f flat(values.size(), cv::Vec3f());
  const Sites sites = GatherSites({values, ContrastWeights(flat, 1)}, FlatZones(values), {});
  std::vector<int> labels = {5, 3, 5, 3, 5};
  const LabelModels models = FitComponents(sites, {.min_share = 0.1}, labels);
  EXPECT_EQ(labels, std::vector<int>({0, 1, 0, 1, 0}));
  EXPECT_EQ(std::vector<float>(models[0]), std::vector<float>({10, 48}));
  EXPECT_EQ(std::vector<float>(models[1]), std::vector<float>({41, 41}));

  FitComponents(sites, {.min_share = 0.1, .relabel = true}, labels);
  EXPECT_EQ(labels, std::vector<int>({0, 2, 1, 3, 1}));
}

// The least mean of `heights` along any border, and the regions that it divides.
std::pair<double, std::pair<int, int>> WeakestBorder(const cv::Mat1i& ids,
                                                     const cv::Mat1f& heights) {
  cv::Mat2d sums(ids.size().area(), ids.size().area(), cv::Vec2d());
  ForEachNeighbourPair(ids.size(), [&](int p, int q) {
    const auto [a, b] = std::minmax(ids(p), ids(q));
    if (a != b) sums(a, b) += cv::Vec2d(heights(p) + heights(q), 1);
  });
  std::pair<double, std::pair<int, int>> weakest = {1e9, {}};
  for (int a = 0; a < sums.rows; ++a) {
    for (int b = a + 1; b < sums.cols; ++b) {
      if (sums(a, b)[1] > 0) weakest = std::min(weakest, {sums(a, b)[0] / sums(a, b)[1], {a, b}});
    }
  }
  return weakest;
}

TEST(MergeRegions, MatchesANaiveGreedyMerge) {
  for (int seed = 1; seed <= 10; ++seed) {
    const auto heights = Noise<cv::Mat1f>({9, 7}, 100, seed);
    const Partition pixels = FlatZones(heights);
    const Partition merged = MergeRegions(
        pixels, std::vector<Patch>(pixels.count, {1, {}}),
        [&](int p, int q) { return BorderMean{1, heights(p) + heights(q)}; },
        [](const Patch&, const Patch&, const BorderMean& border) { return border.mean(); },
        {.min_regions = seed}, {});
    cv::Mat1i naive = pixels.ids.clone();
    for (int count = pixels.count; count > seed; --count) {
      const auto [a, b] = WeakestBorder(naive, heights).second;
      naive.setTo(a, naive == b);
    }
    EXPECT_EQ(merged.count, seed);
    EXPECT_EQ(cv::countNonZero(merged.ids != FlatZones(naive).ids), 0) << "seed " << seed;
  }
}

TEST(EnlargeLabels, NeverSplitsOrLosesARegion) {
  for (const cv::Size size : {cv::Size(101, 77), {3, 4001}, {9000, 1}, {1200, 240}}) {
    RgbPyramid pyramid = StartPyramid({Noise<cv::Mat3b>(size, 256, 1), {}}, {});
    const cv::Mat3b smallest = ShrinkTo(900, pyramid, {});
    ASSERT_LE(smallest.total(), 900);
    const Partition regions = FlatZones(Noise<cv::Mat1i>(smallest.size(), 3, 2));
    cv::Mat1w labels = EnlargeLabels(regions.ids, pyramid, {});
    NumberInScanOrder(labels, regions.count, {});
    const Partition pieces = FlatZones(labels);
    EXPECT_EQ(labels.size(), size);
    EXPECT_EQ(pieces.count, regions.count) << size;
    EXPECT_EQ(cv::countNonZero(pieces.ids != cv::Mat1i(labels)), 0) << size;
  }
}

}  // namespace
}  // namespace kerf
