// What a hint tells the scouts about each patch, before any of them has looked at the picture.
#pragma once

#include <Eigen/Core>
#include <opencv2/core/mat.hpp>

#include "core/object/patches.h"

namespace kerf {

// What makes a scout's result convincing, in nats of its share of the vote.
struct Merits {
  // For each factor of e in its area.
  float size;
  // Its two sides look unlike.
  float distinctness;
  // Against it: an outline that follows no edge, and stopping well short of a side of the box.
  float dear_outline;
  float shortfall;
};

struct Briefing {
  // The root of the number of open cells, which are those not marked as background. It is the unit
  // of every length below, and its square that of every area.
  float side = 1;
  PerPatch area;
  PerPatch open_area;
  // The areas known to be background, the frame counting for a little.
  PerPatch background;
  // The shares in which patches stand for the object at first, and the weight of that first look.
  PerPatch likely_object;
  float first_look = 0;
  // What a patch gains by being object, in nats, whatever it looks like.
  PerPatch prior;
  // What a result loses of its merit by taking a patch.
  PerPatch toll;
  // A column for each side of the box: how far a patch lies towards it, from -1 to 1. Also the mean
  // of exp(kReachSharpness x that), which tells how far it reaches.
  Eigen::ArrayX4f towards;
  Eigen::ArrayX4f reaches;
  // Draws a result out to the sides that it falls short of.
  float stretch = 0;
  Merits merits = {};
};

inline constexpr float kReachSharpness = 8;

// `box` is in cells, and is either drawn by somebody or merely the picture's frame.
Briefing BriefOnBox(const Patches& patches, const cv::Mat1b& marks, cv::Rect2f box, bool is_drawn);

// `leaning` is what each cell gains for being nearer to the object's marks than to the others.
Briefing BriefOnStrokes(const Patches& patches, const cv::Mat1b& marks, const cv::Mat1f& leaning);

}  // namespace kerf
