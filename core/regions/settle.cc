#include "core/regions/settle.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <opencv2/core.hpp>
#include <optional>
#include <span>
#include <vector>

namespace kerf {
namespace {

// A region's local colour is its mean within this many coarse pixels.
constexpr int kColourRadius = 2;
// The pull of each of a pixel's eight neighbours, where a perfect match of colour pulls by 1.
constexpr float kNeighbourPull = 0.3F;
// Between regions whose local colours differ by less than this, smoothness decides.
constexpr float kColourNoise = 6;
// How many pixels a border can move at one level.
constexpr int kWaves = 3;
constexpr int kBandPixels = 1 << 17;

// Clockwise, with the sides at even places.
const std::array<cv::Point, 8> kRing = {
    {{0, -1}, {1, -1}, {1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}}};
using Ring = std::array<int, 8>;

// Whether the pixels of `label` beside the ring's centre exist, and stay joined without it.
bool CanSpareCentre(const Ring& ring, int label) {
  int arcs = 0;
  for (int side = 0; side < 8; side += 2) {
    const bool joins_next = ring[side + 1] == label && ring[(side + 2) % 8] == label;
    if (ring[side] == label && !joins_next) ++arcs;
  }
  return arcs == 1;
}

// For each fine position, the coarse one that holds its centre.
std::vector<int> CoarsePositions(int fine, int coarse, double step) {
  std::vector<int> positions(fine);
  for (int i = 0; i < fine; ++i) {
    positions[i] = std::min(static_cast<int>((i + 0.5) / step), coarse - 1);
  }
  return positions;
}

// One step up the pyramid.
class Settler {
 public:
  Settler(const cv::Mat1w& coarse_labels, const PyramidLevel& coarse, const cv::Mat3b& rgb)
      : coarse_labels_(coarse_labels),
        coarse_rgb_(coarse.rgb),
        rgb_(rgb),
        coarse_x_(CoarsePositions(rgb.cols, coarse.rgb.cols, coarse.step.width)),
        coarse_y_(CoarsePositions(rgb.rows, coarse.rgb.rows, coarse.step.height)),
        labels_(rgb.size()) {}

  cv::Mat1w Run(const Context& context) {
    context.ForEachStrip(rgb_.size(), [&](cv::Range rows) { Enlarge(rows); });
    // A band reads a row of each of its neighbours, so the even and the odd ones take turns.
    const int height = std::max(2 * kWaves, kBandPixels / rgb_.cols);
    const int bands = (rgb_.rows + height - 1) / height;
    for (const int parity : {0, 1}) {
      context.ForEach((bands + 1 - parity) / 2, [&](int index) {
        const int top = (2 * index + parity) * height;
        SettleBand(cv::Rect(0, top, rgb_.cols, std::min(height, rgb_.rows - top)), context);
      });
    }
    return labels_;
  }

 private:
  void Enlarge(cv::Range rows) {
    for (int y = rows.start; y < rows.end; ++y) {
      if (y > rows.start && coarse_y_[y] == coarse_y_[y - 1]) {
        std::copy_n(labels_[y - 1], labels_.cols, labels_[y]);
      } else {
        const uint16_t* source = coarse_labels_[coarse_y_[y]];
        std::ranges::transform(coarse_x_, labels_[y], [&](int x) { return source[x]; });
      }
    }
  }

  std::vector<cv::Point> BorderPixels(cv::Rect band) const {
    cv::Mat1b border(band.size(), 0);
    cv::Mat1b differs;
    const cv::Rect frame({}, labels_.size());
    for (int side = 0; side < 8; side += 2) {
      const cv::Rect area = band & (frame - kRing[side]);
      if (area.empty()) continue;
      cv::compare(labels_(area), labels_(area + kRing[side]), differs, cv::CMP_NE);
      border(area - band.tl()) |= differs;
    }
    std::vector<cv::Point> pixels;
    for (int y = 0; y < border.rows; ++y) {
      const uint8_t* end = border[y] + border.cols;
      for (const uint8_t* at = border[y];
           (at = static_cast<const uint8_t*>(std::memchr(at, 255, end - at))) != nullptr; ++at) {
        pixels.emplace_back(static_cast<int>(at - border[y]), band.y + y);
      }
    }
    return pixels;
  }

  void SettleBand(cv::Rect band, const Context& context) {
    std::vector<cv::Point> wave = BorderPixels(band);
    for (int count = 0; count < kWaves; ++count) {
      context.Checkpoint();
      std::vector<cv::Point> next;
      for (const cv::Point pixel : wave) {
        if (!Reconsider(pixel)) continue;
        for (int side = 0; side < 8; side += 2) {
          const cv::Point neighbour = pixel + kRing[side];
          if (band.contains(neighbour) && labels_(neighbour) != labels_(pixel)) {
            next.push_back(neighbour);
          }
        }
      }
      wave = std::move(next);
    }
  }

  std::optional<cv::Vec3f> LocalColour(cv::Point pixel, int label) const {
    const int centre_x = coarse_x_[pixel.x];
    const int centre_y = coarse_y_[pixel.y];
    const int right = std::min(centre_x + kColourRadius, coarse_rgb_.cols - 1);
    const int bottom = std::min(centre_y + kColourRadius, coarse_rgb_.rows - 1);
    cv::Vec3i sum;
    int count = 0;
    for (int y = std::max(centre_y - kColourRadius, 0); y <= bottom; ++y) {
      for (int x = std::max(centre_x - kColourRadius, 0); x <= right; ++x) {
        if (coarse_labels_(y, x) != label) continue;
        sum += coarse_rgb_(y, x);
        ++count;
      }
    }
    if (count == 0) return std::nullopt;
    return static_cast<cv::Vec3f>(sum) / count;
  }

  // Gives the pixel to the neighbouring region that pulls hardest. Returns whether it moved.
  bool Reconsider(cv::Point pixel) {
    const cv::Rect frame({}, labels_.size());
    Ring ring;
    std::ranges::transform(kRing, ring.begin(), [&](cv::Point step) {
      return frame.contains(pixel + step) ? labels_(pixel + step) : -1;
    });
    const int own = labels_(pixel);
    if (!CanSpareCentre(ring, own)) return false;
    const std::optional<cv::Vec3f> own_colour = LocalColour(pixel, own);
    if (!own_colour) return false;

    const auto square = [](const cv::Vec3f& v) { return v.dot(v); };
    const cv::Vec3f colour = rgb_(pixel);
    float strongest = 0;
    for (int side = 0, tried = -1; side < 8; side += 2) {
      const int rival = ring[side];
      if (rival < 0 || rival == own || rival == tried) continue;
      tried = rival;
      const std::optional<cv::Vec3f> rival_colour = LocalColour(pixel, rival);
      if (!rival_colour) continue;
      const float likeness = (square(colour - *own_colour) - square(colour - *rival_colour)) /
                             (square(*own_colour - *rival_colour) + kColourNoise * kColourNoise);
      const auto majority = std::ranges::count(ring, rival) - std::ranges::count(ring, own);
      if (const float pull = likeness + kNeighbourPull * majority; pull > strongest) {
        strongest = pull;
        labels_(pixel) = rival;
      }
    }
    return strongest > 0;
  }

  const cv::Mat1w& coarse_labels_;
  const cv::Mat3b& coarse_rgb_;
  const cv::Mat3b& rgb_;
  const std::vector<int> coarse_x_;
  const std::vector<int> coarse_y_;
  cv::Mat1w labels_;
};

}  // namespace

cv::Mat1w SettleBorders(const cv::Mat1w& labels, const cv::Mat3b& rgb, const Context& context) {
  return Settler(labels, {rgb}, rgb).Run(context);
}

cv::Mat1w EnlargeLabels(cv::Mat1w labels, const RgbPyramid& pyramid, const Context& context) {
  for (size_t level = pyramid.size() - 1; level > 0; --level) {
    labels = Settler(labels, pyramid[level], pyramid[level - 1].rgb).Run(context);
  }
  return labels;
}

void NumberInScanOrder(cv::Mat1w& labels, int count, const Context& context) {
  std::vector<int> numbers(count, -1);
  for (int y = 0, met = 0; y < labels.rows && met < count; ++y) {
    context.Checkpoint();
    for (const uint16_t label : std::span(labels[y], labels.cols)) {
      if (numbers[label] < 0) numbers[label] = met++;
    }
  }
  if (std::ranges::is_sorted(numbers)) return;
  context.ForEachStrip(labels.size(), [&](cv::Range rows) {
    for (int y = rows.start; y < rows.end; ++y) {
      for (uint16_t& label : std::span(labels[y], labels.cols)) label = numbers[label];
    }
  });
}

}  // namespace kerf
