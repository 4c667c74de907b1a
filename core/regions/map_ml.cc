#include "core/regions/map_ml.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "core/cut/expansion.h"
#include "core/regions/k_means.h"

namespace kerf {
namespace {

constexpr int kStartingLabels = 10;
constexpr int kKMeansRounds = 30;
// Offering every label to every site takes time that grows as the square of the picture's regions.
// So all rounds together make only so many offers, and each at most half of those that are left.
constexpr int kOffers = 2'500'000;
// However few are left, a label can still move its own borders.
constexpr int kLeastReach = 500;

class Loop {
 public:
  Loop(const PixelField& field, const Partition& superpixels, const LoopPolicy& policy,
       const Context& context)
      : field_(field),
        policy_(policy),
        context_(context),
        sites_(GatherSites(field, superpixels, context)) {}

  LoopResult Run() {
    LoopResult result;
    StartByKMeans();
    FitComponentMeans();
    while (result.rounds < policy_.max_rounds && result.stop_reason != StopReason::kConverged) {
      ChooseSites(++result.rounds);
      const double changed_share = ExpandLabels();  // MAP
      FitComponentMeans();                          // ML
      Report(result.rounds, changed_share);
      if (changed_share <= policy_.settled_share) result.stop_reason = StopReason::kConverged;
    }
    result.labels = PixelLabels();
    return result;
  }

 private:
  cv::Mat1i PixelLabels() const { return Paint(sites_.partition, labels_); }

  void StartByKMeans() {
    labels_ =
        FindNearest(sites_.means, KMeans(sites_.means, kStartingLabels, kKMeansRounds)).indices;
  }

  void FitComponentMeans() {
    models_ = FitComponents(sites_, policy_.components, labels_, context_);
  }

  void ChooseSites(int round) {
    if (!policy_.choose_sites) return;
    const cv::Mat1i pixels = PixelLabels();
    sites_ = GatherSites(field_, policy_.choose_sites(pixels, round), context_);
    labels_.resize(sites_.partition.count);
    for (int y = 0; y < pixels.rows; ++y) {
      for (int x = 0; x < pixels.cols; ++x) labels_[sites_.partition.ids(y, x)] = pixels(y, x);
    }
  }

  // Returns how many sites each label is offered to in this round.
  int SpendOffers() {
    const int labels = static_cast<int>(models_.size());
    const int reach = std::min(offers_left_ / 2 / labels, sites_.partition.count);
    offers_left_ -= reach * labels;
    return std::max(reach, kLeastReach);
  }

  // Returns the share of the picture that changed its label.
  double ExpandLabels() {
    const std::vector<int> before = labels_;
    Expansion expansion(sites_.graph, DataCosts(sites_, models_, context_), SpendOffers());
    expansion.Sweep(labels_, context_);
    energy_ = expansion.Energy(labels_);
    double changed = 0;
    for (size_t site = 0; site < labels_.size(); ++site) {
      if (labels_[site] != before[site]) changed += sites_.areas[site];
    }
    return changed / static_cast<double>(sites_.partition.ids.total());
  }

  cv::Mat1b Preview(cv::Size size) const {
    cv::Mat1b preview;
    cv::Mat(PixelLabels() & 255).convertTo(preview, CV_8U);
    cv::resize(preview, preview, size, 0, 0, cv::INTER_NEAREST);
    return preview;
  }

  void Report(int round, double changed_share) const {
    if (!context_.on_iteration) return;
    int components = 0;
    for (const cv::Mat1f& means : models_) components += means.rows;
    context_.on_iteration({.index = round,
                           .data_energy = static_cast<double>(energy_.data) + sites_.scatter,
                           .pair_energy = static_cast<double>(energy_.pairs),
                           .changed_pixels = std::llround(changed_share * policy_.picture_pixels),
                           .labels = static_cast<int>(models_.size()),
                           .components = components,
                           .preview = [this](cv::Size size) { return Preview(size); }});
  }

  const PixelField& field_;
  const LoopPolicy& policy_;
  const Context& context_;
  Sites sites_;
  std::vector<int> labels_;  // Each site's.
  LabelModels models_;
  PottsEnergy energy_;
  int offers_left_ = kOffers;
};

}  // namespace

LoopResult RunMapMl(const PixelField& field, const Partition& superpixels, const LoopPolicy& policy,
                    const Context& context) {
  return Loop(field, superpixels, policy, context).Run();
}

}  // namespace kerf
