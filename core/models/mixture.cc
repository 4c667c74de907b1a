#include "core/models/mixture.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <opencv2/core.hpp>
#include <utility>

#include "core/models/costs.h"

namespace kerf {
namespace {

// The rounds of fitting that follow do the rest.
constexpr int kKMeansRounds = 2;

// A sample drawn with a chance in proportion to its squared distance, as in k-means++.
int DrawFarSample(const cv::Mat1f& squared_distances, cv::RNG& random) {
  double rest = random.uniform(0.0, cv::sum(squared_distances)[0]);
  int sample = 0;
  for (; sample < squared_distances.cols - 1; ++sample) {
    rest -= squared_distances(0, sample);
    if (rest <= 0) break;
  }
  return sample;
}

}  // namespace

std::vector<int> SamplePixels(const cv::Mat1b& mask, int most) {
  std::vector<int> all(mask.total() + 1);
  size_t count = 0;
  for (int y = 0, pixel = 0; y < mask.rows; ++y) {
    const uint8_t* row = mask[y];
    for (int x = 0, width = mask.cols; x < width; ++x) {
      all[count] = pixel++;
      count += row[x] != 0;
    }
  }
  std::vector<int> pixels(std::min<size_t>(count, most));
  const double stride = static_cast<double>(count) / std::max<size_t>(1, pixels.size());
  for (size_t i = 0; i < pixels.size(); ++i) {
    // A varying offset within each stride keeps the samples from lining up in columns.
    pixels[i] = all[static_cast<size_t>((i + (i * 159 % 256) / 256.0) * stride)];
  }
  return pixels;
}

Planes Gather(const Planes& features, std::span<const int> pixels) {
  Planes samples = NewPlanes(std::ssize(features), {static_cast<int>(pixels.size()), 1});
  for (size_t p = 0; p < features.size(); ++p) {
    const float* plane = features[p][0];
    std::ranges::transform(pixels, samples[p][0], [plane](int pixel) { return plane[pixel]; });
  }
  return samples;
}

Mixture::Mixture(std::shared_ptr<const Family> family, int max_components)
    : family_(std::move(family)), max_components_(max_components) {}

void Mixture::Fit(const Planes& samples) {
  if (empty()) {
    StartByKMeans(samples);
  } else {
    const Costs costs = EvaluateCosts(samples, family_->IsQuadratic(), costs_, Minimum::kHard);
    Estimate(samples, costs.cheapest, size());
  }
  costs_.clear();
  for (const Component& component : components_) {
    costs_.push_back(family_->Cost(component.means));
    costs_.back()[0] -= std::log(component.weight);
  }
}

cv::Mat1f Mixture::Cost(const Planes& features) const {
  return EvaluateCosts(features, family_->IsQuadratic(), costs_, Minimum::kSoft).cost;
}

double Mixture::Divergence(const Mixture& other) const {
  // A cost is linear in the terms, so its mean over a component's pixels is its value at their
  // means; and KL is the mean cost under the other model less that under their own.
  double divergence = 0;
  for (int k = 0; k < size(); ++k) {
    const auto& [weight, means] = components_[k];
    double nearest = std::numeric_limits<double>::max();
    for (const Terms& cost : other.costs_) nearest = std::min(nearest, Dot(cost, means));
    divergence += weight * (nearest - Dot(costs_[k], means));
  }
  return std::max(0.0, divergence);
}

void Mixture::StartByKMeans(const Planes& samples) {
  const bool quadratic = family_->IsQuadratic();
  cv::RNG random;  // Its default seed: every run gives the same mixture.
  Costs nearest = {cv::Mat1f(samples[0].size(), 1.0F), {}};
  while (size() < max_components_) {
    const int centre = DrawFarSample(nearest.cost, random);
    const Planes alone = Gather(samples, {&centre, 1});
    components_.push_back({1, SumTerms(alone, quadratic, cv::Mat1i(1, 1, 0), 1)[0]});
    nearest = EvaluateCosts(samples, quadratic, SquaredDistances(), Minimum::kHard);
  }
  for (int round = 0; round < kKMeansRounds; ++round) {
    Estimate(samples, nearest.cheapest, size());
    nearest = EvaluateCosts(samples, quadratic, SquaredDistances(), Minimum::kHard);
  }
  Estimate(samples, nearest.cheapest, size());
}

std::vector<Terms> Mixture::SquaredDistances() const {
  std::vector<Terms> distances;
  distances.reserve(components_.size());
  for (const Component& component : components_) {
    distances.push_back(family_->SquaredDistance(component.means));
  }
  return distances;
}

void Mixture::Estimate(const Planes& samples, const cv::Mat1i& assignment, int count) {
  components_.clear();
  for (Terms& sums : SumTerms(samples, family_->IsQuadratic(), assignment, count)) {
    const double members = sums[0];
    if (members == 0) continue;
    for (double& sum : sums) sum /= members;
    components_.push_back({members / assignment.total(), sums});
  }
}

}  // namespace kerf
