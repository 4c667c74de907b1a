#include "core/matte/sampling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "core/object/hints.h"

namespace kerf {
namespace {

constexpr int kSweeps = 2;
// How far a pixel looks for other samples, in multiples of its distance to their side.
constexpr float kReach = 3;
// Added to that distance, in pixels, so that pixels next to a side still have some choice.
constexpr float kLeastDistance = 4;

// A pair's cost is its misfit in colour levels, plus these. One is for each multiple of a sample's
// least possible distance. The other is for each unit of translucency: most unknown pixels are
// pure, and some pair can explain almost any colour as a mixture.
constexpr float kDistanceCost = 2;
constexpr float kMixtureCost = 15;

// Confidence falls by e with this misfit, halves at this contrast between the two samples, and is
// lower by this share for an even mixture.
constexpr float kMisfitScale = 10;
constexpr float kContrastScale = 50;
constexpr float kMixtureDoubt = 0.75F;

struct Sample {
  cv::Vec3f colour;
  cv::Point2f position;
};

// The known pixels of one side that border on others.
class Side {
 public:
  Side(const cv::Mat3b& rgb, const cv::Mat1b& known) {
    cv::Mat1b inner;
    cv::erode(known, inner, cv::Mat());
    const cv::Mat1b rim = known - inner;
    cv::Mat1f distances;
    cv::distanceTransform(~rim, distances, nearest_, cv::DIST_L2, 3, cv::DIST_LABEL_PIXEL);
    std::vector<cv::Point> points;
    cv::findNonZero(rim, points);
    samples_.reserve(points.size());
    for (const cv::Point& point : points) samples_.push_back({rgb(point), point});
  }

  const Sample& operator[](int index) const { return samples_[index]; }

  int NearestTo(cv::Point point) const {
    return nearest_(std::clamp(point.y, 0, nearest_.rows - 1),
                    std::clamp(point.x, 0, nearest_.cols - 1)) -
           1;
  }

 private:
  std::vector<Sample> samples_;
  cv::Mat1i nearest_;  // From 1.
};

// Indices of an object sample and a background sample.
using Pair = std::array<int, 2>;

struct Unknown {
  cv::Point position;
  cv::Vec3f colour;
  std::array<float, 2> nearness;  // One over the distance to each side.
  Pair pair;
  float cost;
};

struct Fit {
  float alpha;
  float misfit;            // From the pixel's colour to the mixture's.
  float squared_contrast;  // Between the two samples.
};

inline Fit FitMixture(const cv::Vec3f& colour, const cv::Vec3f& object,
                      const cv::Vec3f& background) {
  const cv::Vec3f axis = object - background;
  const cv::Vec3f offset = colour - background;
  const float squared_contrast = axis.dot(axis) + 1e-3F;
  const float alpha = std::clamp(offset.dot(axis) / squared_contrast, 0.0F, 1.0F);
  const cv::Vec3f error = offset - alpha * axis;
  return {alpha, std::sqrt(error.dot(error)), squared_contrast};
}

float Distance(cv::Point2f a, cv::Point2f b) { return std::sqrt((a - b).dot(a - b)); }

// PatchMatch over pairs of samples: each pixel tries its neighbours' pairs, and some at random.
class PairSearch {
 public:
  PairSearch(const cv::Mat3b& rgb, const cv::Mat1b& trimap)
      : sides_{Side(rgb, trimap == kObject), Side(rgb, trimap == kBackground)},
        index_(trimap.rows + 2, trimap.cols + 2, -1) {
    std::vector<cv::Point> points;
    cv::findNonZero(trimap == kUnknown, points);
    unknowns_.reserve(points.size());
    for (const cv::Point& point : points) {
      index_(point.y + 1, point.x + 1) = unknowns_.size();
      Unknown& unknown = unknowns_.emplace_back(point, rgb(point));
      for (int side = 0; side < 2; ++side) {
        unknown.pair[side] = sides_[side].NearestTo(point);
        unknown.nearness[side] =
            1 / (kLeastDistance + Distance(point, sides_[side][unknown.pair[side]].position));
      }
      unknown.cost = Cost(unknown, unknown.pair);
    }
  }

  void Sweep(bool forward, const Context& context) {
    const int behind = forward ? -1 : 1;
    for (size_t step = 0; step < unknowns_.size(); ++step) {
      if (step % (1 << 14) == 0) context.Checkpoint();
      Unknown& unknown = unknowns_[forward ? step : unknowns_.size() - 1 - step];
      for (const cv::Point offset : {cv::Point(behind, 0), cv::Point(0, behind)}) {
        const int neighbour = index_(unknown.position + offset + cv::Point(1, 1));
        if (neighbour >= 0) Try(unknown, unknowns_[neighbour].pair);
      }
      for (int side = 0; side < 2; ++side) {
        Pair pair = unknown.pair;
        pair[side] = Propose(unknown, side);
        Try(unknown, pair);
      }
    }
  }

  void Write(AlphaEstimate& estimate) const {
    for (const Unknown& unknown : unknowns_) {
      const Fit fit = FitPair(unknown, unknown.pair);
      estimate.alpha(unknown.position) = fit.alpha;
      estimate.confidence(unknown.position) =
          std::exp(-fit.misfit / kMisfitScale) * fit.squared_contrast /
          (fit.squared_contrast + kContrastScale * kContrastScale) *
          (1 - kMixtureDoubt * 4 * fit.alpha * (1 - fit.alpha));
    }
  }

 private:
  int Propose(const Unknown& unknown, int side) {
    const uint32_t bits = random_.next();

    const float reach = kReach / unknown.nearness[side] / (1 << 15);
    const cv::Point offset(static_cast<int16_t>(bits) * reach,
                           static_cast<int16_t>(bits >> 16) * reach);
    return sides_[side].NearestTo(unknown.position + offset);
  }

  Fit FitPair(const Unknown& unknown, Pair pair) const {
    return FitMixture(unknown.colour, sides_[0][pair[0]].colour, sides_[1][pair[1]].colour);
  }

  float Cost(const Unknown& unknown, Pair pair) const {
    const Fit fit = FitPair(unknown, pair);
    float remoteness = 0;
    for (int side = 0; side < 2; ++side) {
      remoteness +=
          Distance(unknown.position, sides_[side][pair[side]].position) * unknown.nearness[side];
    }
    return fit.misfit + kDistanceCost * remoteness +
           kMixtureCost * std::min(fit.alpha, 1 - fit.alpha);
  }

  void Try(Unknown& unknown, Pair pair) const {
    if (pair == unknown.pair) return;
    const float cost = Cost(unknown, pair);
    if (cost >= unknown.cost) return;
    unknown.cost = cost;
    unknown.pair = pair;
  }

  std::array<Side, 2> sides_;
  std::vector<Unknown> unknowns_;
  cv::Mat1i index_;  // Into unknowns_, with a border of -1.
  cv::RNG random_;
};

}  // namespace

AlphaEstimate SampleAlpha(const cv::Mat3b& rgb, const cv::Mat1b& trimap, const Context& context) {
  PairSearch search(rgb, trimap);
  for (int sweep = 0; sweep < kSweeps; ++sweep) search.Sweep(sweep % 2 == 0, context);
  AlphaEstimate estimate{{}, cv::Mat1f::zeros(trimap.size())};
  trimap.convertTo(estimate.alpha, CV_32F, 1 / 255.0);
  search.Write(estimate);
  return estimate;
}

}  // namespace kerf
