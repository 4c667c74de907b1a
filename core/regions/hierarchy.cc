#include "core/regions/hierarchy.h"

#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/features/lab.h"

namespace kerf {
namespace {

// One kind of evidence adds weight * ln(1 + value / scale) to a border's log odds.
struct Term {
  float scale;
  float weight;

  float operator()(float value) const { return weight * std::log(1 + value / scale); }
};

// Fitted by logistic regression to people's segmentations of every second BSDS300 photograph. The
// prior is 0.6 above its fit, which trades a little VoI for PRI.
constexpr float kPriorLogOdds = -10.8F;
// Large regions stay apart: ab / (a + b), for areas that are shares of the picture.
constexpr Term kSize = {3.4e-4F, 0.78F};
// Regions that meet along a long or ragged border belong together; over the root of the area.
constexpr Term kLength = {0.056F, -0.61F};
// Along the border: the step in colour, against the clutter around it.
constexpr Term kContrast = {0.037F, 0.46F};
// The step in widely blurred colour, against its spread: low across the stripes of a texture.
constexpr Term kBroadContrast = {0.003F, 0.59F};
// An outline is crisp, where shading and what is out of focus are not.
constexpr Term kSharpness = {0.33F, 0.58F};
// The share of the border that the multi-component cut also drew.
constexpr Term kCut = {1, 0.52F};
// Between the whole regions: the chi-square distances of their histograms.
constexpr Term kPalette = {0.88F, 2.62F};
constexpr Term kTexture = {0.016F, 0.59F};

// Not fitted, as photographs seldom have it: two flat colours are apart, however alike they are.
constexpr Term kFlatness = {1, 6};

template <int Bins>
using Histogram = cv::Vec<float, Bins>;

// From 0 for the same proportions to 1 for no bin in common.
template <int Bins>
float ChiSquare(const Histogram<Bins>& a, float a_total, const Histogram<Bins>& b, float b_total) {
  // Separate sums let the compiler use vectors without reordering the additions.
  constexpr int kLanes = 8;
  static_assert(Bins % kLanes == 0);
  const float a_scale = 1 / a_total;
  const float b_scale = 1 / b_total;
  std::array<float, kLanes> sums = {};
  for (int first = 0; first < Bins; first += kLanes) {
    for (int lane = 0; lane < kLanes; ++lane) {
      const float x = a[first + lane] * a_scale;
      const float y = b[first + lane] * b_scale;
      sums[lane] += (x - y) * (x - y) / (x + y + 1e-9F);
    }
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0F) / 2;
}

struct Region {
  float area = 0;
  cv::Vec3d colour_sum;
  double square_sum = 0;
  Histogram<kPaletteSize> palette;
  Histogram<kTextureKinds> textures;

  cv::Vec3d Mean() const { return colour_sum / area; }
  double Variance() const { return square_sum / area - Mean().dot(Mean()); }

  void operator+=(const Region& other) {
    area += other.area;
    colour_sum += other.colour_sum;
    square_sum += other.square_sum;
    palette += other.palette;
    textures += other.textures;
  }
};

// Sums over the pairs of pixels that face each other.
struct Border {
  float length = 0;
  float contrast = 0;
  float broad_contrast = 0;
  float sharpness = 0;
  float cut = 0;

  void operator+=(const Border& other) {
    length += other.length;
    contrast += other.contrast;
    broad_contrast += other.broad_contrast;
    sharpness += other.sharpness;
    cut += other.cut;
  }
};

std::vector<Region> StartingRegions(const Partition& superpixels, const Cues& cues) {
  std::vector<Region> regions(superpixels.count);
  const int pixels = static_cast<int>(superpixels.ids.total());
  for (int pixel = 0; pixel < pixels; ++pixel) {
    Region& region = regions[superpixels.ids(pixel)];
    const cv::Vec3d colour = cues.colours(pixel);
    ++region.area;
    region.colour_sum += colour;
    region.square_sum += colour.dot(colour);
    ++region.palette[cues.palette_entries(pixel)];
    ++region.textures[cues.texture_kinds(pixel)];
  }
  return regions;
}

Border MeasureBorder(const Cues& cues, const cv::Mat1i& cut_labels, int p, int q) {
  const auto step = [&](const cv::Mat3f& image) { return Distance(image(p), image(q)); };
  const auto mean = [&](const cv::Mat1f& image) { return (image(p) + image(q)) / 2; };
  return {.length = 1,
          .contrast = step(cues.smooth_colours) / (1 + mean(cues.clutter)),
          .broad_contrast = step(cues.broad_colours) / mean(cues.broad_spread),
          .sharpness = mean(cues.sharpness),
          .cut = cut_labels(p) != cut_labels(q) ? 1.0F : 0.0F};
}

// From 0 to 1: a half when the mean colours are twenty standard deviations apart.
float Flatness(const Region& a, const Region& b) {
  constexpr double kRoundingVariance = 0.03;
  const cv::Vec3d gap = a.Mean() - b.Mean();
  const double variance = a.Variance() + b.Variance() + kRoundingVariance;
  return static_cast<float>(gap.dot(gap) / (gap.dot(gap) + 400 * variance));
}

float LogOdds(const Region& a, const Region& b, const Border& border, float picture_area) {
  return kPriorLogOdds + kSize(a.area * b.area / (a.area + b.area) / picture_area) +
         kLength(border.length / std::sqrt(picture_area)) +
         kContrast(border.contrast / border.length) +
         kBroadContrast(border.broad_contrast / border.length) +
         kSharpness(border.sharpness / border.length) + kCut(border.cut / border.length) +
         kPalette(ChiSquare(a.palette, a.area, b.palette, b.area)) +
         kTexture(ChiSquare(a.textures, a.area, b.textures, b.area)) + kFlatness(Flatness(a, b));
}

}  // namespace

Partition MergeHierarchy(const Partition& superpixels, const Cues& cues,
                         const cv::Mat1i& cut_labels, const MergeLimits& limits,
                         const Context& context) {
  const auto area = static_cast<float>(superpixels.ids.total());
  return MergeRegions(
      superpixels, StartingRegions(superpixels, cues),
      [&](int p, int q) { return MeasureBorder(cues, cut_labels, p, q); },
      [&](const Region& a, const Region& b, const Border& border) {
        return LogOdds(a, b, border, area);
      },
      limits, context);
}

}  // namespace kerf
