// The model of the MAP-ML loop: each label is a set of components, each with a mean of its own.
#pragma once

#include <opencv2/core/mat.hpp>
#include <vector>

#include "core/regions/sites.h"

namespace kerf {

// How the connected pieces of a labelling become components.
struct ComponentPolicy {
  // A piece with less than this share of the picture joins its label's most similar component.
  double min_share = 0.005;
  // Whether every component becomes a label (MAP-ML), or stays within its label (multi-component).
  bool relabel = false;
};

// For each label, its components' means, one a row.
using LabelModels = std::vector<cv::Mat1f>;

// The ML step, eq. 4. Renumbers `labels` from 0 without gaps, to match the models.
LabelModels FitComponents(const Sites& sites, const ComponentPolicy& policy,
                          std::vector<int>& labels, const Context& context = {});

// Eq. 3, squared: each site's distance from each label's nearest component, times its area.
cv::Mat1i DataCosts(const Sites& sites, const LabelModels& models, const Context& context);

}  // namespace kerf
