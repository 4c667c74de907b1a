// A mixture model of one side's pixels, fitted by hard assignment as in GrabCut.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/features/planes.h"
#include "core/models/family.h"

namespace kerf {

// Up to `most` of the mask's non-zero pixels, evenly spread, as row-major indices.
std::vector<int> SamplePixels(const cv::Mat1b& mask, int most);

// The features of the given pixels, as planes of one row.
Planes Gather(const Planes& features, std::span<const int> pixels);

class Mixture {
 public:
  // Has no components until it is fitted.
  Mixture(std::shared_ptr<const Family> family, int max_components);

  bool empty() const { return components_.empty(); }
  int size() const { return static_cast<int>(components_.size()); }

  // Assigns each sample to its likeliest component and estimates the components afresh. The first
  // call starts them by k-means. `samples` is not empty.
  void Fit(const Planes& samples);

  // The negative log-likelihood of every pixel.
  cv::Mat1f Cost(const Planes& features) const;

  // KL(this || other), with each component matched to its nearest in `other`.
  double Divergence(const Mixture& other) const;

 private:
  struct Component {
    double weight;
    Terms means;
  };

  void StartByKMeans(const Planes& samples);
  std::vector<Terms> SquaredDistances() const;
  void Estimate(const Planes& samples, const cv::Mat1i& assignment, int count);

  std::shared_ptr<const Family> family_;
  int max_components_;
  std::vector<Component> components_;
  // For each component, the coefficients of -log(weight x likelihood).
  std::vector<Terms> costs_;
};

}  // namespace kerf
