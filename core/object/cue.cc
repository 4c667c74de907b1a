#include "core/object/cue.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/core.hpp>
#include <span>
#include <utility>

#include "core/models/costs.h"

namespace kerf {
namespace {

// Nats of evidence that count as certainty.
constexpr float kCertain = 3;

// The mean of the evidence squashed to between -1 and 1: roughly twice the posterior, less one.
float MeanVerdict(const cv::Mat1f& evidence, std::span<const int> cells) {
  float sum = 0;
  for (const int cell : cells) sum += std::clamp(evidence[0][cell] / kCertain, -1.0F, 1.0F);
  return sum / std::max<size_t>(1, cells.size());
}

}  // namespace

Cue::Cue(Planes features, const std::shared_ptr<const Family>& family, int components,
         CueWeighting weighting)
    : features_(std::move(features)),
      weighting_(weighting),
      object_(family, components),
      background_(family, components) {}

void Cue::Refit(const Samples& samples) {
  const auto refit = [&](Mixture& mixture, const std::vector<int>& cells) {
    if (!cells.empty()) {
      mixture.Fit(Gather(features_, cells));
    } else if (mixture.empty()) {
      mixture.Fit(Gather(features_, std::array{0}));
    }
  };
  refit(object_, samples.object);
  refit(background_, samples.background);
  object_cost_ = object_.Cost(features_);
  background_cost_ = background_.Cost(features_);
  gain_ = Evidence(object_cost_, background_cost_, weighting_.knee);
  separation_ = std::max(
      0.0F, (MeanVerdict(gain_, samples.object) - MeanVerdict(gain_, samples.background)) / 2);
  gain_ *= weighting_.weight * std::pow(separation_, weighting_.trust_exponent);
}

cv::Mat1f Cue::EvidenceFor(const Planes& features) const {
  return Evidence(object_.Cost(features), background_.Cost(features), weighting_.knee);
}

double Cue::LowestCost() const {
  return weighting_.weight * cv::sum(cv::min(object_cost_, background_cost_))[0];
}

double Cue::Divergence() const { return weighting_.weight * object_.Divergence(background_); }

}  // namespace kerf
