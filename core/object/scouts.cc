#include "core/object/scouts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/core.hpp>
#include <vector>

#include "core/features/resample.h"
#include "core/object/enclosure.h"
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
constexpr std::array<Scout, 7> kScouts = {{
    {0.087F, 0.48F, -0.14F, 4.0F, 1.3F, 1.4F},
    {0.18F, 0.23F, 0.01F, 9.3F, 1.5F, 1.3F},
    {0.61F, 0.11F, 1.01F, 9.7F, 1.5F, 1.7F},
    {0.28F, 0.28F, 0.87F, 3.7F, 0.93F, 0.087F},
    {0.63F, 0.28F, 0.57F, 2.2F, 0.11F, 1.6F},
    {0.58F, 0.14F, 0.84F, 1.8F, 0.77F, 0.33F},
    {0.32F, 0.41F, -0.12F, 4.0F, 1.0F, 0.3F},
}};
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
  // And spanning less of the box, one way or the other, than `least_span`.
  float shortfall;
  float least_span;
};

constexpr Merits kBoxMerits = {.colour_separation = 13.0F,
                               .texture_separation = 1.3F,
                               .agreement = 23.0F,
                               .centrality = 18.0F,
                               .dear_outline = 48.0F,
                               .squareness = 6.5F,
                               .off_centre = 8.7F,
                               .foreign_left = 7.8F,
                               .shortfall = 35.0F,
                               .least_span = 0.82F};
constexpr Merits kFrameMerits = {.colour_separation = 15.0F,
                                 .texture_separation = 2.6F,
                                 .agreement = 10.0F,
                                 .centrality = 24.0F,
                                 .dear_outline = 21.0F,
                                 .squareness = 7.8F,
                                 .off_centre = 1.7F,
                                 .foreign_left = 7.7F,
                                 .shortfall = 25.0F,
                                 .least_span = 0.21F};

struct Report {
  cv::Mat1b labels;
  double merit = 0;
};

// How far `extent` is from the middle of `box`, in half-widths plus half-heights.
float OffCentre(cv::Rect2f extent, cv::Rect2f box) {
  const cv::Point2f offset = extent.tl() + extent.br() - box.tl() - box.br();
  return std::abs(offset.x) / box.width + std::abs(offset.y) / box.height;
}

Report Explore(const Scout& scout, const Enclosure& enclosure, const Contrasts& prices,
               const std::vector<Cue>& cues, const Merits& merits, const Context& context) {
  Energy energy;
  energy.marks = enclosure.marks;
  energy.seeds =
      RankedSeeds(enclosure.marks, enclosure.promise, scout.object_share, scout.background_share);
  // A tight box may hold no background at all, and a foreign colour is no guess at one.
  energy.seeds = cv::max(
      energy.seeds, cv::Mat1b((enclosure.foreign >= 1) & (enclosure.marks == kUnknown) & kUnknown));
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
  const float span =
      std::min(extent.width / enclosure.box.width, extent.height / enclosure.box.height);
  const float colour = energy.cues[kColourCue].separation();
  const float texture = energy.cues[kTextureCue].separation();
  return {labels, merits.colour_separation * colour + merits.texture_separation * texture +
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

cv::Mat1f Vote(const Scene& scene, const Enclosure& enclosure, const Context& context) {
  const Merits merits = enclosure.is_drawn ? kBoxMerits : kFrameMerits;
  const Contrasts prices = BorderPrices(scene, 1);
  const std::vector<Cue> cues = SceneCues(scene, kUsualComponents);
  std::vector<Report> reports(kScouts.size());
  context.ForEach(std::ssize(reports), [&](int i) {
    reports[i] = Explore(kScouts[i], enclosure, prices, cues, merits, context);
  });
  std::erase_if(reports, [](const Report& report) { return report.labels.empty(); });

  double best = -HUGE_VAL;
  for (Report& report : reports) {
    for (const Report& other : reports) {
      report.merit += merits.agreement * Overlap(report.labels, other.labels) / kScouts.size();
    }
    best = std::max(best, report.merit);
  }

  double total = 0;
  for (const Report& report : reports) total += std::exp(report.merit - best);
  cv::Mat1f vote(enclosure.marks.size(), 0.0F);
  for (const Report& report : reports) {
    cv::add(vote, std::exp(report.merit - best) / total, vote, report.labels);
  }
  return vote;
}

}  // namespace

Survey SendScouts(const Scene& scene, const cv::Mat1b& marks, cv::Rect2f box, bool is_drawn,
                  const Context& context) {
  const Scene coarse = Halved(scene);
  const cv::Size half = HalfOf(marks.size());
  const float across = static_cast<float>(half.width) / marks.cols;
  const float down = static_cast<float>(half.height) / marks.rows;
  const Enclosure enclosure =
      Enclose(coarse, HalveMarks(marks, context),
              {box.x * across, box.y * down, box.width * across, box.height * down}, is_drawn);
  return {Resized(Vote(coarse, enclosure, context), marks.size()),
          Resized(enclosure.prior, marks.size())};
}

}  // namespace kerf
