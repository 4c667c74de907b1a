#include "core/object/patches.h"

#include <algorithm>
#include <cmath>

#include "core/regions/cues.h"
#include "core/regions/hierarchy.h"
#include "core/regions/region_graph.h"
#include "core/regions/superpixels.h"

namespace kerf {
namespace {

// What speaks for an outline, each with its weight in nats. See Signs for their units.
constexpr int kSigns = 8;
using Signs = Eigen::Array<float, kSigns, 1>;
const Signs kSignWeights = {2.9F, 0.8F, 0.83F, 1.1F, 2.5F, 0.75F, -0.81F, 0.81F};

// Flat artwork has few borders, and all of them outlines. So that they still stand out from the
// usual, it is made up to this length with borders of the odds that a photograph's faint ones have.
constexpr float kLeastBorderPerCell = 0.1F;
constexpr float kBlankOdds = 4.0F;

// Sums over the pairs of cells that face each other.
struct Seam {
  float length = 0;
  float contrast = 0;
  float sharpness = 0;
  float energy = 0;

  void operator+=(const Seam& other) {
    length += other.length;
    contrast += other.contrast;
    sharpness += other.sharpness;
    energy += other.energy;
  }
};

Eigen::ArrayXXf Means(const Patches& patches, const Planes& planes) {
  Eigen::ArrayXXf means(patches.size(), planes.size());
  for (int p = 0; p < means.cols(); ++p) means.col(p) = patches.Sums(planes[p]) / patches.areas;
  return means;
}

void Describe(const Scene& scene, const Cues& cues, Patches& patches) {
  Eigen::ArrayXXf kinds = Eigen::ArrayXXf::Zero(patches.size(), kTextureKinds);
  for (int cell = 0; cell < cues.texture_kinds.size().area(); ++cell) {
    ++kinds(patches.cells.ids[0][cell], cues.texture_kinds[0][cell]);
  }
  patches.areas = kinds.rowwise().sum();
  patches.texture_kinds = (kinds.colwise() / patches.areas).sqrt();
  patches.colours = Means(patches, scene.colour);
  patches.textures = Means(patches, scene.texture);
}

Signs SignsOfOutline(const Patches& patches, int a, int b, const Seam& seam) {
  const auto gap = [&](const auto& rows) { return (rows.row(a) - rows.row(b)).matrix().norm(); };
  return {std::log(seam.contrast / seam.length + 0.1F),
          std::log(seam.sharpness / seam.length + 0.5F),
          std::log(gap(patches.colours.rightCols(2)) + 2),
          std::log(gap(patches.textures) + 0.3F),
          gap(patches.texture_kinds),
          seam.energy / seam.length,
          std::max(patches.textures(a, 0), patches.textures(b, 0)),
          std::log(std::min(patches.areas[a], patches.areas[b]))};
}

std::vector<Patches::Border> WeighBorders(const Patches& patches, const Scene& scene,
                                          const Cues& cues) {
  const int width = patches.cells.ids.cols;
  const auto measure = [&](int p, int q) {
    const auto mean = [&](const cv::Mat1f& plane) { return (plane[0][p] + plane[0][q]) / 2; };
    return Seam{.length = 1,
                .contrast = std::sqrt(scene.edges[q - p == width ? 2 : 0][0][p]),
                .sharpness = mean(cues.sharpness),
                .energy = mean(scene.texture[0])};
  };
  RegionGraph graph(patches.size());
  const std::vector<Seam> seams = MeasureBorders(patches.cells, measure, graph);

  std::vector<Patches::Border> borders;
  float total_odds = 0, total_length = 0;
  for (const auto [a, b] : graph.borders()) {
    const Seam& seam = seams[borders.size()];
    const float odds = (SignsOfOutline(patches, a, b, seam) * kSignWeights).sum();
    borders.push_back({a, b, seam.length, odds});
    total_odds += odds * seam.length;
    total_length += seam.length;
  }
  const float missing = std::max(0.0F, kLeastBorderPerCell * patches.areas.sum() - total_length);
  const float usual = (total_odds + missing * kBlankOdds) / (total_length + missing);
  for (Patches::Border& border : borders) border.odds -= usual;
  return borders;
}

std::vector<Patches::Merge> OrderOfMerging(const Partition& cells, const Cues& cues,
                                           const Context& context) {
  std::vector<Patches::Merge> merges;
  const auto record = [&](int kept, int absorbed) { merges.push_back({kept, absorbed}); };
  MergeHierarchy(cells, cues, cv::Mat1i(cells.ids.size(), 0), {.on_merge = record}, context);
  return merges;
}

}  // namespace

PerPatch Patches::Sums(const cv::Mat1f& plane) const {
  // Neighbours mostly share a patch, and would wait for each other on a single sum.
  Eigen::Array4Xf sums = Eigen::Array4Xf::Zero(4, size());
  const int* ids = cells.ids[0];
  const float* values = plane[0];
  for (size_t cell = 0, total = plane.total(); cell < total; ++cell) {
    sums(cell % 4, ids[cell]) += values[cell];
  }
  return sums.colwise().sum();
}

PerPatch Patches::RegionSums(const PerPatch& values, int regions) const {
  PerPatch sums = values;
  const int count = std::max(0, size() - regions);
  for (int i = 0; i < count; ++i) sums[merges[i].kept] += sums[merges[i].absorbed];
  for (int i = count; i-- > 0;) sums[merges[i].absorbed] = sums[merges[i].kept];
  return sums;
}

Patches FindPatches(const Pyramid& pyramid, const Scene& scene, const Context& context) {
  const Cues cues = MeasureCues(pyramid.grid.rgb, pyramid.levels.back().rgb, context);
  Patches patches;
  patches.cells = WatershedSuperpixels(cues, kMostPatches, context);
  context.Both([&] { patches.merges = OrderOfMerging(patches.cells, cues, context); },
               [&] {
                 Describe(scene, cues, patches);
                 patches.borders = WeighBorders(patches, scene, cues);
               });
  return patches;
}

}  // namespace kerf
