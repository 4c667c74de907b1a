#include "core/object/pieces.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <vector>

namespace kerf {
namespace {

struct Pieces {
  explicit Pieces(const cv::Mat1b& mask) : kept(cv::connectedComponents(mask, ids)) {}

  void KeepTouching(const cv::Mat1b& anchors) {
    for (size_t i = 0; i < ids.total(); ++i) {
      if (anchors[0][i] != 0) kept[ids[0][i]] = 255;
    }
  }

  cv::Mat1b Kept() {
    kept[0] = 0;
    cv::Mat1b mask(ids.size());
    std::transform(ids[0], ids[0] + ids.total(), mask[0], [&](int id) { return kept[id]; });
    return mask;
  }

  // 0 off the mask.
  cv::Mat1i ids;
  std::vector<uint8_t> kept;
};

}  // namespace

cv::Mat1b PiecesTouching(const cv::Mat1b& mask, const cv::Mat1b& anchors) {
  Pieces pieces(mask);
  pieces.KeepTouching(anchors);
  return pieces.Kept();
}

cv::Mat1b MainPieces(const cv::Mat1b& mask, const cv::Mat1f& worth, float share,
                     const cv::Mat1b& anchors) {
  Pieces pieces(mask);
  if (pieces.kept.size() <= 2) return mask;
  std::vector<float> sums(pieces.kept.size());
  for (size_t i = 0; i < mask.total(); ++i) {
    if (const int id = pieces.ids[0][i]; id != 0) sums[id] += worth[0][i];
  }
  const float best = *std::max_element(sums.begin() + 1, sums.end());
  for (size_t id = 1; id < sums.size(); ++id) {
    if (sums[id] >= std::min(best, share * best)) pieces.kept[id] = 255;
  }
  pieces.KeepTouching(anchors);
  return pieces.Kept();
}

}  // namespace kerf
