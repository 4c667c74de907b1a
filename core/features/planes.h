#pragma once

#include <opencv2/core/mat.hpp>
#include <vector>

namespace kerf {

// A feature vector for every pixel, one continuous plane a dimension, all of one size.
using Planes = std::vector<cv::Mat1f>;

inline Planes NewPlanes(int count, cv::Size size) {
  Planes planes(count);
  for (cv::Mat1f& plane : planes) plane.create(size);
  return planes;
}

// Each plane's first pixel.
inline std::vector<const float*> Starts(const Planes& planes) {
  std::vector<const float*> starts;
  starts.reserve(planes.size());
  for (const cv::Mat1f& plane : planes) starts.push_back(plane[0]);
  return starts;
}

// Shares the pixels of both.
inline Planes Joined(Planes first, const Planes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace kerf
