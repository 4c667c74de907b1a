#include "core/object/telemetry.h"

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/cut/min_cut.h"
#include "core/object/hints.h"

namespace kerf {
namespace {

// Each cell pays its cheaper side's cost, and the difference as well if it took the other side.
double DataEnergy(const Labelling& state, const Energy& energy) {
  double sum = (cv::norm(state.gain, cv::NORM_L1) + cv::sum(state.gain)[0]) / 2 -
               cv::mean(state.gain, state.labels)[0] * cv::countNonZero(state.labels);
  for (const Cue& cue : energy.cues) sum += cue.LowestCost();
  return sum;
}

cv::Mat1b Preview(const cv::Mat1b& labels, const Pyramid& pyramid, cv::Size size) {
  const cv::Rect2f frame = pyramid.OnGrid(cv::Rect(cv::Point(), pyramid.picture));
  const float across = frame.width / size.width;
  const float down = frame.height / size.height;
  const cv::Matx23f to_grid(across, 0, frame.x + (across - 1) / 2, 0, down,
                            frame.y + (down - 1) / 2);
  cv::Mat1b preview;
  cv::warpAffine(labels, preview, to_grid, size, cv::INTER_NEAREST | cv::WARP_INVERSE_MAP);
  return preview;
}

}  // namespace

double BorderPrice(const cv::Mat1b& labels, const Contrasts& pairs) {
  double price = 0;
  const int total = static_cast<int>(labels.total());
  for (int d = 0; d < 4; ++d) {
    const int offset = kNeighbourDy[d] * labels.cols + kNeighbourDx[d];
    if (offset >= total) continue;
    const cv::Mat1b row = labels.reshape(1, 1);
    cv::Mat1b differs(labels.size(), 0);
    cv::compare(row.colRange(0, total - offset), row.colRange(offset, total),
                differs.reshape(1, 1).colRange(0, total - offset), cv::CMP_NE);
    // Those steps wrapped round to another row.
    if (kNeighbourDx[d] != 0) differs.col(kNeighbourDx[d] > 0 ? labels.cols - 1 : 0) = 0;
    price += cv::norm(pairs[d], cv::NORM_L1, differs);
  }
  return price;
}

Iteration Describe(const Labelling& state, const Energy& energy, const Pyramid& pyramid,
                   double divergence, int changed_cells) {
  Iteration iteration;
  iteration.index = state.iterations;
  iteration.data_energy = DataEnergy(state, energy);
  iteration.pair_energy = BorderPrice(state.labels, energy.pairs);
  iteration.kl_divergence = divergence;
  iteration.changed_pixels = std::llround(changed_cells * std::pow(pyramid.CellSide(), 2));
  iteration.labels = 2;
  for (const Cue& cue : energy.cues) iteration.components += cue.components();
  iteration.preview = [&](cv::Size size) { return Preview(state.labels, pyramid, size); };
  return iteration;
}

}  // namespace kerf
