#include "core/object/paper_energies.h"

#include <memory>
#include <numbers>
#include <opencv2/core.hpp>
#include <utility>

#include "core/features/resample.h"
#include "core/features/structure_tensor.h"
#include "core/models/gaussian_family.h"
#include "core/models/tensor_family.h"
#include "core/object/seeds.h"

namespace kerf {
namespace {

// Rother et al. give 50 at full resolution, which the grid is usually short of.
constexpr float kColourGamma = 30.0F;
// One grey level squared: what rounding to 8 bits and compression leave uncertain.
constexpr float kColourNoise = 1.0F;
// Zhang et al. give neither gamma nor tau, the part of a border's price that no edge waives.
constexpr float kTensorGamma = 10.0F;
constexpr float kTensorTau = 1.0F;

// gamma exp(-beta d^2) / distance + tau, with beta = 1 / (2 mean d^2).
Energy PaperEnergy(const Level& grid, Cue cue, const Contrasts& contrasts, double gamma,
                   double tau) {
  Energy energy;
  energy.marks = grid.marks;
  energy.seeds = PlainSeeds(grid.marks);
  energy.prior = cv::Mat1f(grid.marks.size(), 0.0F);
  energy.cues.push_back(std::move(cue));
  for (int d = 0; d < 4; ++d) {
    cv::exp(contrasts[d] / -2, energy.pairs[d]);
    energy.pairs[d] = energy.pairs[d] * (gamma / StepLength(d)) + tau;
  }
  return energy;
}

}  // namespace

Energy GrabCutEnergy(const Level& grid, const ObjectOptions& options) {
  const Planes rgb = RgbPlanes(grid.rgb);
  const auto family = std::make_shared<GaussianFamily>(std::vector<float>(3, kColourNoise));
  return PaperEnergy(grid, Cue(rgb, family, options.components, {}),
                     RelativeContrasts(rgb, rgb, kColourNoise), kColourGamma * options.smoothness,
                     0);
}

Energy NcstEnergy(const Level& grid, const ObjectOptions& options, const Context& context) {
  const Planes tensors = TensorFeatures(CompactStructureTensor(RgbPlanes(grid.rgb), context));
  return PaperEnergy(grid, Cue(tensors, std::make_shared<TensorFamily>(), options.components, {}),
                     TensorContrasts(tensors), kTensorGamma * options.smoothness,
                     kTensorTau * options.smoothness);
}

}  // namespace kerf
