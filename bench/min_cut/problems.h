// The grids on which the min-cut solvers are compared.
#pragma once

#include <filesystem>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "core/cut/min_cut.h"

namespace kerf {

// Fixed weights, and the gains of each round in turn.
struct Problem {
  GridMinCut::Weights weights;
  std::vector<cv::Mat1i> gains;
};

struct Photograph {
  cv::Mat3b pixels;
  cv::Rect box;
};

// Up to `limit` of the photographs that a set's box.tsv lists, spread evenly.
std::vector<Photograph> ReadPhotographs(const std::filesystem::path& set, int limit);

// The photograph, resized so that its box holds about `cells` pixels.
Photograph Shrunk(const Photograph& photograph, int cells);

// GrabCut's graph (Rother et al., 2004) over the box and a pinned ring around it. The mixtures are
// OpenCV's, fitted first to the box and then to each round's cut.
Problem GrabCutProblem(const Photograph& photograph, int rounds);

// Equal weights and no gains, between a pinned frame and a pinned disc: every path is long.
Problem FlatProblem(cv::Size size);

// Random gains that are weak beside the weights, so that nothing is decided locally.
Problem NoiseProblem(cv::Size size);

}  // namespace kerf
