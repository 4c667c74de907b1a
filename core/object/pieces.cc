#include "core/object/pieces.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <span>
#include <vector>

#include "core/object/hints.h"

namespace kerf {
namespace {

struct Pieces {
  explicit Pieces(const cv::Mat1b& mask) : kept(cv::connectedComponents(mask, ids)) {}

  void KeepTouching(const cv::Mat1b& anchors) {
    for (size_t i = 0, total = ids.total(); i < total; ++i) {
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

cv::Mat1b MainPieces(const cv::Mat1b& mask, const cv::Mat1b& anchors, float share) {
  Pieces pieces(mask);
  if (pieces.kept.size() <= 2) return mask;
  std::vector<int> areas(pieces.kept.size());
  for (const int id : std::span(pieces.ids[0], mask.total())) ++areas[id];
  const int largest = *std::max_element(areas.begin() + 1, areas.end());
  for (size_t id = 1; id < areas.size(); ++id) {
    if (areas[id] >= share * largest) pieces.kept[id] = 255;
  }
  pieces.KeepTouching(anchors);
  return pieces.Kept();
}

}  // namespace

cv::Mat1b PiecesTouching(const cv::Mat1b& mask, const cv::Mat1b& anchors) {
  Pieces pieces(mask);
  pieces.KeepTouching(anchors);
  return pieces.Kept();
}

std::function<cv::Mat1b(const cv::Mat1b&)> KeepingMarkedPieces(const cv::Mat1b& marks) {
  return [anchors = cv::Mat1b(marks == kObject)](const cv::Mat1b& labels) {
    return PiecesTouching(labels, anchors);
  };
}

std::function<cv::Mat1b(const cv::Mat1b&)> KeepingMainPieces(const cv::Mat1b& marks, float share) {
  return [anchors = cv::Mat1b(marks == kObject), share](const cv::Mat1b& labels) {
    return MainPieces(labels, anchors, share);
  };
}

}  // namespace kerf
