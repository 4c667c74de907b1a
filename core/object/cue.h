// One kind of evidence about the object: some features, and a mixture of them for each side.
#pragma once

#include <memory>
#include <vector>

#include "core/features/planes.h"
#include "core/models/mixture.h"

namespace kerf {

// Cells of each side, as row-major indices.
struct Samples {
  std::vector<int> object;
  std::vector<int> background;
};

struct CueWeighting {
  float weight = 1;
  // See Evidence in costs.h. The default leaves the log-likelihood ratio all but untouched.
  float knee = 1e3F;
  // Scales the weight by how well the cue tells the samples apart, raised to this power.
  float trust_exponent = 0;
};

class Cue {
 public:
  Cue(Planes features, const std::shared_ptr<const Family>& family, int components,
      CueWeighting weighting);

  // A side without samples keeps its model, or starts from the first cell.
  void Refit(const Samples& samples);

  // What each cell gains by being object, weighted.
  const cv::Mat1f& gain() const { return gain_; }
  // The unweighted evidence for other pixels' features.
  cv::Mat1f EvidenceFor(const Planes& features) const;
  // From 0 to 1: how well the last fit told its samples apart.
  float separation() const { return separation_; }
  // The summed cost of the cells, each under its likelier side, weighted.
  double LowestCost() const;
  // Between the two sides' mixtures, weighted.
  double Divergence() const;
  int components() const { return object_.size() + background_.size(); }

 private:
  Planes features_;
  CueWeighting weighting_;
  Mixture object_;
  Mixture background_;
  cv::Mat1f object_cost_;
  cv::Mat1f background_cost_;
  cv::Mat1f gain_;
  float separation_ = 0;
};

}  // namespace kerf
