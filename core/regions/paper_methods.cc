#include <array>
#include <opencv2/imgproc.hpp>
#include <utility>
#include <vector>

#include "core/features/colour_edges.h"
#include "core/features/lab.h"
#include "core/features/mean_shift.h"
#include "core/features/quaternion_texture.h"
#include "core/regions/map_ml.h"
#include "core/regions/methods.h"
#include "core/regions/region_graph.h"

namespace kerf {
namespace {

struct PaperMethod {
  double gamma;
  ComponentPolicy components;
  bool removes_weak_borders;
};

// MAP-ML's least piece is 100 pixels of a Berkeley photograph.
constexpr PaperMethod kMultiComponent = {3000, {.min_share = 0.005, .relabel = false}, true};
constexpr PaperMethod kMapMl = {4000, {.min_share = 0.00065, .relabel = true}, false};

constexpr int kSpatialBandwidth = 13;
constexpr float kRangeBandwidth = 11;
// The paper's 200 pixels.
constexpr double kMinSuperpixelShare = 0.0013;

// Neighbours that climb to the same mode form a basin. In a texture most pixels would be left
// alone, and slow to absorb, so each also joins its most similar neighbour if that is near enough.
Partition MeanShiftSuperpixels(const cv::Mat3f& lab, const Context& context) {
  constexpr float kSameMode = 1;
  const cv::Mat3f modes = MeanShiftModes(lab, kSpatialBandwidth, kRangeBandwidth, context);
  std::vector<std::pair<float, int>> nearest(modes.total(), {kRangeBandwidth / 2, -1});
  DisjointSets sets(lab.size().area());
  const cv::Vec3f* mode = modes[0];
  ForEachNeighbourPair(lab.size(), [&](int p, int q) {
    const float distance = Distance(mode[p], mode[q]);
    if (distance < kSameMode) sets.Join(p, q);
    if (distance < nearest[p].first) nearest[p] = {distance, q};
    if (distance < nearest[q].first) nearest[q] = {distance, p};
  });
  for (int pixel = 0; pixel < std::ssize(nearest); ++pixel) {
    if (nearest[pixel].second >= 0) sets.Join(pixel, nearest[pixel].second);
  }
  const Partition basins = ToPartition(sets.Groups(), lab.size());
  return AbsorbSmallParts(basins, modes, kMinSuperpixelShare, context);
}

cv::Mat FuseFeatures(const cv::Mat3f& lab, const cv::Mat4f& texture, double sparseness) {
  // A unit vector over a window of side 7 multiplies a flat colour by 7.
  const double texture_weight = (1 - sparseness) / kTextureWindow;
  cv::Mat features;
  cv::merge(std::array<cv::Mat, 2>{lab * sparseness, texture * texture_weight}, features);
  return features;
}

// Cutting a graph of every pixel would spend nearly all its time far from any border. So pixels
// move singly near the current borders, and in small blocks elsewhere. The first round has blocks
// alone, as most of the borders that it starts with will not last.
Partition ChooseSites(const Partition& superpixels, const cv::Mat1i& labels, int round) {
  constexpr int kBlockSide = 8;
  constexpr int kBandRadius = 1;
  cv::Mat1b singles(labels.size(), 0);
  if (round > 1) {
    const cv::Mat window = cv::Mat1b::ones(2 * kBandRadius + 1, 2 * kBandRadius + 1);
    cv::morphologyEx(cv::Mat1b(labels), singles, cv::MORPH_GRADIENT, window);
  }
  cv::Mat1i keys(labels.size());
  for (int y = 0, pixel = 0; y < keys.rows; ++y) {
    for (int x = 0; x < keys.cols; ++x, ++pixel) {
      const int chequer = (x / kBlockSide + y / kBlockSide) % 2;
      keys(y, x) = singles(y, x) != 0 ? ~pixel : 2 * superpixels.ids(y, x) + chequer;
    }
  }
  return FlatZones(keys);
}

// Joins regions, the weakest border first, while under half of a border lies beside an edge.
Partition RemoveWeakBorders(const Partition& regions, const cv::Mat3f& lab, const cv::Mat1b& edges,
                            const Context& context) {
  cv::Mat1b beside_edge;
  cv::dilate(edges / 255, beside_edge, cv::Mat());
  const auto measure = [&](int p, int q) {
    return BorderMean{2, static_cast<float>(beside_edge(p) + beside_edge(q))};
  };
  const auto cost = [](const Patch&, const Patch&, const BorderMean& border) {
    return border.mean();
  };
  return MergeRegions(regions, MeasurePatches(regions, lab), measure, cost, {.max_cost = 0.5F},
                      context);
}

}  // namespace

RegionResult FindPaperRegions(RgbPyramid& pyramid, const RegionOptions& options,
                              const Context& context) {
  const PaperMethod& method = options.method == RegionMethod::kMapMl ? kMapMl : kMultiComponent;
  const cv::Mat3b rgb = ShrinkTo(kDetailPixels, pyramid, context);
  const cv::Mat3f lab = ToLab(rgb);
  const Partition superpixels = MeanShiftSuperpixels(lab, context);
  const cv::Mat4f texture = QuaternionTexture(rgb, superpixels.ids, context);
  const ColourGradient gradient = DiZenzoGradient(rgb);
  const double sparseness = HistogramSparseness(gradient.magnitude);
  context.Checkpoint();

  const PixelField field = {FuseFeatures(lab, texture, sparseness),
                            ContrastWeights(lab, options.gamma > 0 ? options.gamma : method.gamma)};
  const LoopPolicy policy = {
      .components = method.components,
      .choose_sites = [&](const cv::Mat1i& labels,
                          int round) { return ChooseSites(superpixels, labels, round); },
      .max_rounds = options.max_iterations,
      .picture_pixels = static_cast<int64_t>(pyramid.front().rgb.total())};
  const LoopResult cut = RunMapMl(field, superpixels, policy, context);

  Partition regions =
      AbsorbSmallParts(FlatZones(cut.labels), lab, method.components.min_share, context);
  if (method.removes_weak_borders) {
    regions = RemoveWeakBorders(regions, lab, CannyEdges(gradient, sparseness), context);
  }
  return {.labels = regions.ids,
          .region_count = regions.count,
          .stop_reason = cut.stop_reason,
          .iterations = cut.rounds};
}

}  // namespace kerf
