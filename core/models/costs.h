// The per-pixel work of every mixture.
#pragma once

#include <span>

#include "core/features/planes.h"
#include "core/models/family.h"

namespace kerf {

inline constexpr int kMaxComponents = 8;

struct Costs {
  // The lowest of the components' costs, or their soft minimum -log sum exp(-cost).
  cv::Mat1f cost;
  // The component with the lowest.
  cv::Mat1i cheapest;
};

enum class Minimum { kHard, kSoft };

// Evaluates from 1 to kMaxComponents linear functions of each pixel's terms.
Costs EvaluateCosts(const Planes& features, bool quadratic, std::span<const Terms> coefficients,
                    Minimum minimum);

// Sums the terms over the pixels of each of `count` components.
std::vector<Terms> SumTerms(const Planes& features, bool quadratic, const cv::Mat1i& component,
                            int count);

// How much likelier the object is than the background: their costs' difference, which beyond
// `knee` grows only as a logarithm, since a Gaussian's tails claim far more than they know.
cv::Mat1f Evidence(const cv::Mat1f& object_cost, const cv::Mat1f& background_cost, float knee);

}  // namespace kerf
