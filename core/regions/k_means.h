// Nearest centres and k-means under the Euclidean distance. A set of points is a matrix with one
// row a dimension and one column a point; centres have one row each.
#pragma once

#include <opencv2/core/mat.hpp>
#include <vector>

namespace kerf {

struct NearestCentres {
  std::vector<int> indices;  // The first, where several are as near.
  std::vector<float> squared_distances;
};

NearestCentres FindNearest(const cv::Mat1f& points, const cv::Mat1f& centres);

// At most `count` centres, and fewer where the points are too alike. Starts from k-means++ with a
// fixed seed.
cv::Mat1f KMeans(const cv::Mat1f& points, int count, int max_rounds);

}  // namespace kerf
