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
#include "core/object/scouts.h"
#include "core/object/seeds.h"

namespace kerf {
namespace {

constexpr double kCells = 12000;
// Around the mask where there is no box, and again around the box, as a share of its size.
constexpr double kSurround = 0.1;
// The rims on either side of the outline, in cells, and the most that one cell's evidence counts.
constexpr int kRimCells = 4;
constexpr double kMostEvidence = 5;

// The log odds of the IoU, term by term, from a regression on grabcut50, textures and half of
// ecssd.
constexpr double kBase = 7.1;
// Each rim looks like its own side.
constexpr double kPerInnerEvidence = 0.25;
constexpr double kPerOuterEvidence = -0.21;
// Fresh scouts find the same object.
constexpr double kPerLogDissent = -0.47;
constexpr double kLeastDissent = 0.02;
// A result that runs along the frame, is ragged, or fills its own extent has usually leaked.
constexpr double kPerFrameContact = -0.53;
constexpr double kPerRaggedness = -2.15;
constexpr double kPerSquareness = -1.9;
// The less the hints left open beside the object's size, the less can be wrong.
constexpr double kPerLogFill = 0.51;
// Ground far from the object is no risk, so a wide canvas counts as this many of its boxes at most.
constexpr double kMostOpenBoxes = 2;

cv::Rect Surrounded(cv::Rect area, cv::Size size) {
  return Grown(area, cvCeil(kSurround * std::sqrt(area.area())), size);
}

double OddsFromRims(const Scene& scene, const cv::Mat1b& labels) {
  const Samples samples = SampleSides(labels);
  cv::Mat1f evidence(labels.size(), 0.0F);
  for (Cue& cue : SceneCues(scene, kUsualComponents)) {
    cue.Refit(samples);
    evidence += cue.gain();
  }
  evidence = cv::max(cv::min(evidence, kMostEvidence), -kMostEvidence);
  cv::Mat1b shrunk, grown;
  cv::erode(labels, shrunk, {}, {-1, -1}, kRimCells);
  cv::dilate(labels, grown, {}, {-1, -1}, kRimCells);
  return kPerInnerEvidence * cv::mean(evidence, labels - shrunk)[0] +
         kPerOuterEvidence * cv::mean(evidence, grown - labels)[0];
}

double OddsFromScouts(const Patches& patches, const cv::Mat1b& labels, cv::Rect2f box,
                      const Context& context) {
  cv::Mat1b marks(labels.size(), kBackground);
  marks(cv::Rect(box) & cv::Rect({}, marks.size())) = kUnknown;
  const cv::Mat1f vote = SendScouts(patches, BriefOnBox(patches, marks, box, true), context);
  const double area = cv::countNonZero(labels);
  const double shared = cv::mean(vote, labels)[0] * area;
  const double overlap = shared / (area + cv::sum(vote)[0] - shared + 1);
  return kPerLogDissent * std::log(1 - overlap + kLeastDissent);
}

}  // namespace

double EstimateConfidence(const cv::Mat3b& rgb, const cv::Mat1b& mask, cv::Rect box,
                          int unknown_pixels, const Context& context) {
  if (unknown_pixels == 0) return 1;
  const cv::Rect extent = Extent(mask, kObject);
  if (extent.empty()) return 0;
  if (box.empty()) box = Surrounded(extent, mask.size());
  const Pyramid pyramid = BuildPyramid(rgb, mask, Surrounded(box, mask.size()), kCells, context);
  const Scene scene = Observe(pyramid, context);
  const cv::Mat1b labels = pyramid.OnGrid(mask);

  const double area = cv::countNonZero(labels) + 1;
  const double side = std::sqrt(area);
  const double odds =
      kBase + OddsFromRims(scene, labels) +
      OddsFromScouts(FindPatches(pyramid, scene, context), labels, pyramid.OnGrid(box), context) +
      kPerFrameContact * cv::countNonZero(labels & FrameCells(labels.size())) / side +
      kPerRaggedness * std::log1p(Outline(labels).Length() / side) +
      kPerSquareness * std::min(1.0, area / pyramid.OnGrid(extent).area()) +
      kPerLogFill * std::log(area * std::pow(pyramid.CellSide(), 2) /
                             std::min<double>(unknown_pixels, kMostOpenBoxes * box.area()));
  return 1 / (1 + std::exp(-odds));
}

}  // namespace kerf
