#include "core/object/scouts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/core.hpp>
#include <vector>

#include "core/object/grab_cut.h"
#include "core/object/hints.h"
#include "core/object/marks.h"
#include "core/object/outline.h"
#include "core/object/pieces.h"
#include "core/object/seeds.h"

namespace kerf {
namespace {

struct Scout {
  // Of the unknown cells, by promise, that each side starts with.
  float object_share;
  float background_share;
  // Nats a cell in favour of the object.
  float bias;
  float border_price;
  // Multiply the cues' usual weights.
  float colour;
  float texture;
};

// A small object, a middling one and a large one; then colour first, and texture first.
// clang-format off
constexpr std::array<Scout, 5> kScouts = {{
    {0.093F, 0.49F, -0.03F, 2.1F, 1.1F, 1.2F},
    {0.18F, 0.28F, 0.08F, 8.0F, 1.2F, 1.1F},
    {0.72F, 0.1F, 1.04F, 9.8F, 2.2F, 1.1F},
    {0.33F, 0.24F, 0.43F, 3.1F, 0.89F, 0.064F},
    {0.57F, 0.24F, 0.59F, 1.3F, 0.2F, 1.0F},
}};
// clang-format on
constexpr int kScoutRounds = 3;
// A piece under this share of the largest is clutter.
constexpr float kScoutPieceShare = 0.2F;

// What makes a result convincing, in nats of its share of the vote.
struct Merits {
  // Its sides differ in colour, or in texture.
  float colour_separation;
  float texture_separation;
  // It overlaps the other scouts' results.
  float agreement;
  float centrality;
  // Against it: an outline that follows no edge; filling its own extent, as background cut off by
  // the box does; and lying to one side.
  float dear_outline;
  float squareness;
  float off_centre;
  float size_bias;
};

constexpr Merits kBoxMerits = {.colour_separation = 9.0F,
                               .texture_separation = 1.3F,
                               .agreement = 22.0F,
                               .centrality = 11.0F,
                               .dear_outline = 37.0F,
                               .squareness = 8.1F,
                               .off_centre = 7.4F,
                               .size_bias = 0.06F};
constexpr Merits kFrameMerits = {.colour_separation = 10.0F,
                                 .texture_separation = 2.0F,
                                 .agreement = 15.0F,
                                 .centrality = 18.0F,
                                 .dear_outline = 24.0F,
                                 .squareness = 9.0F,
                                 .off_centre = 2.0F,
                                 .size_bias = 0.01F};

struct Report {
  cv::Mat1b labels;
  double merit = 0;
};

Report Explore(const Scout& scout, const Enclosure& enclosure, const Contrasts& prices,
               const std::vector<Cue>& cues, const Merits& merits, const Context& context) {
  Energy energy;
  energy.marks = enclosure.marks;
  energy.seeds =
      RankedSeeds(enclosure.marks, enclosure.promise, scout.object_share, scout.background_share);
  energy.prior = enclosure.prior + scout.bias;
  energy.cues = {cues[kColourCue], cues[kTextureCue]};
  energy.cues[kColourCue].Amplify(scout.colour);
  energy.cues[kTextureCue].Amplify(scout.texture);
  for (int d = 0; d < 4; ++d) energy.pairs[d] = prices[d] * scout.border_price;
  energy.tidy = KeepingMainPieces(enclosure.marks, kScoutPieceShare);
  const cv::Mat1b labels = Minimise(energy, kScoutRounds, context).labels;

  const double area = cv::countNonZero(labels);
  if (area == 0) return {};
  const cv::Rect extent = Extent(labels, kObject);
  return {labels, merits.colour_separation * energy.cues[kColourCue].separation() +
                      merits.texture_separation * energy.cues[kTextureCue].separation() +
                      merits.centrality * cv::mean(enclosure.centrality, labels)[0] -
                      merits.dear_outline * Outline(labels).Mean(prices) -
                      merits.squareness * area / extent.area() -
                      merits.off_centre * OffCentre(extent, enclosure.box) +
                      merits.size_bias * 10 * std::sqrt(extent.area() / enclosure.box.area())};
}

double Overlap(const cv::Mat1b& first, const cv::Mat1b& second) {
  return static_cast<double>(cv::countNonZero(first & second)) / cv::countNonZero(first | second);
}

}  // namespace

cv::Mat1f ScoutsVote(const Scene& scene, const Enclosure& enclosure, const Context& context) {
  const Merits merits = enclosure.is_drawn ? kBoxMerits : kFrameMerits;
  const Contrasts prices = BorderPrices(scene, 1);
  const std::vector<Cue> cues = Cues(scene, kUsualComponents);
  std::vector<Report> reports;
  for (const Scout& scout : kScouts) {
    Report report = Explore(scout, enclosure, prices, cues, merits, context);
    if (!report.labels.empty()) reports.push_back(std::move(report));
  }

  cv::Mat1f vote(enclosure.marks.size(), 0.0F);
  double total = 0;
  for (const Report& report : reports) {
    double agreement = 0;
    for (const Report& other : reports) agreement += Overlap(report.labels, other.labels);
    const double weight = std::exp(report.merit + merits.agreement * agreement / kScouts.size());
    cv::add(vote, weight, vote, report.labels);
    total += weight;
  }
  if (total > 0) vote /= total;
  return vote;
}

}  // namespace kerf
