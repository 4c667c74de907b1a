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

// A small object, a middling one and a large one; one told by colour alone, and one by texture;
// and a large and a small one told mostly by colour.
// clang-format off
constexpr std::array<Scout, 7> kScouts = {{
    {0.094F, 0.47F, -0.13F, 3.4F, 1.0F, 1.1F},
    {0.2F, 0.27F, 0.05F, 6.6F, 1.4F, 1.2F},
    {0.7F, 0.097F, 1.02F, 7.2F, 1.6F, 1.4F},
    {0.31F, 0.23F, 0.58F, 3.3F, 0.94F, 0.094F},
    {0.63F, 0.24F, 0.65F, 2.0F, 0.14F, 1.2F},
    {0.55F, 0.15F, 0.9F, 2.5F, 1.0F, 0.3F},
    {0.3F, 0.4F, 0.1F, 4.0F, 1.2F, 0.3F},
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
  // And leaving foreign colours to the background.
  float foreign_left;
  // And spanning less of the box, side to side, than `least_span`.
  float shortfall;
  float least_span;
};

constexpr Merits kBoxMerits = {.colour_separation = 9.2F,
                               .texture_separation = 1.3F,
                               .agreement = 22.0F,
                               .centrality = 18.0F,
                               .dear_outline = 32.0F,
                               .squareness = 7.5F,
                               .off_centre = 7.7F,
                               .foreign_left = 9.4F,
                               .shortfall = 46.0F,
                               .least_span = 0.63F};
constexpr Merits kFrameMerits = {.colour_separation = 13.0F,
                                 .texture_separation = 2.1F,
                                 .agreement = 14.0F,
                                 .centrality = 22.0F,
                                 .dear_outline = 22.0F,
                                 .squareness = 8.1F,
                                 .off_centre = 2.3F,
                                 .foreign_left = 9.4F,
                                 .shortfall = 29.0F,
                                 .least_span = 0.24F};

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
  energy.cues = cues;
  energy.cues[kColourCue].Amplify(scout.colour);
  energy.cues[kTextureCue].Amplify(scout.texture);
  for (int d = 0; d < 4; ++d) energy.pairs[d] = prices[d] * scout.border_price;
  energy.tidy = KeepingMainPieces(enclosure.marks, kScoutPieceShare);
  const cv::Mat1b labels = Minimise(energy, kScoutRounds, context).labels;

  const double area = cv::countNonZero(labels);
  if (area == 0) return {};
  const cv::Rect extent = Extent(labels, kObject);
  const float span = std::sqrt(extent.area() / enclosure.box.area());
  return {labels, merits.colour_separation * energy.cues[kColourCue].separation() +
                      merits.texture_separation * energy.cues[kTextureCue].separation() +
                      merits.centrality * cv::mean(enclosure.centrality, labels)[0] -
                      merits.dear_outline * Outline(labels).Mean(prices) -
                      merits.squareness * area / extent.area() -
                      merits.off_centre * OffCentre(extent, enclosure.box) -
                      merits.foreign_left *
                          cv::mean(enclosure.foreign, (enclosure.marks == kUnknown) - labels)[0] -
                      merits.shortfall * std::max(0.0F, merits.least_span - span)};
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

  double best = -HUGE_VAL;
  for (Report& report : reports) {
    for (const Report& other : reports) {
      report.merit += merits.agreement * Overlap(report.labels, other.labels) / kScouts.size();
    }
    best = std::max(best, report.merit);
  }

  cv::Mat1f vote(enclosure.marks.size(), 0.0F);
  double total = 0;
  for (const Report& report : reports) {
    const double weight = std::exp(report.merit - best);
    cv::add(vote, weight, vote, report.labels);
    total += weight;
  }
  if (total > 0) vote /= total;
  return vote;
}

}  // namespace kerf
