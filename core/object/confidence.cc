#include "core/object/confidence.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/object/grab_cut.h"
#include "core/object/hints.h"
#include "core/object/marks.h"
#include "core/object/outline.h"
#include "core/object/pyramid.h"
#include "core/object/scene.h"
#include "core/object/seeds.h"

namespace kerf {
namespace {

constexpr double kCells = 10000;
constexpr double kSurround = 0.15;
// The rims on either side of the outline, in cells, and the most that one cell's evidence counts.
constexpr int kRimCells = 4;
constexpr double kMostEvidence = 5;

// The log-odds of the IoU, term by term.
constexpr double kBase = 4.4;
// Each rim looks like its own side.
constexpr double kPerInnerEvidence = 0.29;
constexpr double kPerOuterEvidence = -0.3;
// A result that runs along the frame, or has a ragged outline, has usually leaked.
constexpr double kPerFrameContact = -1.0;
constexpr double kPerRaggedness = -1.3;
// The less the hints left open beside the object's size, the less can be wrong.
constexpr double kPerLogFill = 0.5;

cv::Mat1f EvidenceOfOwnModels(const Pyramid& pyramid, const cv::Mat1b& labels,
                              const Context& context) {
  std::vector<Cue> cues = Cues(Observe(pyramid, context), kUsualComponents);
  const Samples samples = SampleSides(PlainSeeds(labels));
  for (Cue& cue : cues) cue.Refit(samples);
  const cv::Mat1f evidence = cues[kColourCue].gain() + cues[kTextureCue].gain();
  return cv::Mat1f(cv::max(cv::min(evidence, kMostEvidence), -kMostEvidence));
}

}  // namespace

double EstimateConfidence(const cv::Mat3b& rgb, const cv::Mat1b& mask, cv::Rect /*box*/,
                          int unknown_pixels, const Context& context) {
  if (unknown_pixels == 0) return 1;
  const cv::Rect extent = Extent(mask, kObject);
  if (extent.empty()) return 0;
  const cv::Rect crop = Grown(extent, cvCeil(kSurround * std::sqrt(extent.area())), mask.size());
  const Pyramid pyramid = BuildPyramid(rgb, mask, crop, kCells, context);
  const cv::Mat1b labels = pyramid.OnGrid(mask);
  const cv::Mat1f evidence = EvidenceOfOwnModels(pyramid, labels, context);

  cv::Mat1b shrunk, grown;
  cv::erode(labels, shrunk, {}, {-1, -1}, kRimCells);
  cv::dilate(labels, grown, {}, {-1, -1}, kRimCells);
  const double area = cv::countNonZero(labels) + 1;
  const double size = std::sqrt(area);
  const double odds =
      kBase + kPerInnerEvidence * cv::mean(evidence, labels - shrunk)[0] +
      kPerOuterEvidence * cv::mean(evidence, grown - labels)[0] +
      kPerFrameContact * cv::countNonZero(labels & FrameCells(labels.size())) / size +
      kPerRaggedness * std::log1p(Outline(labels).Length() / size) +
      kPerLogFill * std::log(area * std::pow(pyramid.CellSide(), 2) / unknown_pixels);
  return 1 / (1 + std::exp(-odds));
}

}  // namespace kerf
