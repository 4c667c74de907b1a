#include "core/matte/laplacian.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <opencv2/core.hpp>
#include <vector>

#include "core/object/hints.h"

namespace kerf {
namespace {

// Squared colour levels: far below noise, so that even faint edges guide the opacity.
constexpr float kRegularisation = 0.1F;
constexpr int kSteps = 40;

// Everything is done for a block of neighbours in a row at once.
constexpr int kLanes = 4;
using Lanes = Eigen::Array<float, kLanes, 1>;
using Colours = std::array<Lanes, 3>;

// Two pixels share a window when they are this near, so the matrix is a 5x5 stencil.
constexpr int kReach = 2;
constexpr int kSide = 2 * kReach + 1;
constexpr int kCentre = kSide * kSide / 2;

// A plane with a border of zeros wide enough for any block's stencil.
class Plane {
 public:
  explicit Plane(const cv::Mat& values)
      : padded_(cv::Mat1f::zeros(values.rows + 2 * kReach, values.cols + 2 * kReach + kLanes)),
        inner_(padded_({{kReach, kReach}, values.size()})) {
    values.convertTo(inner_, CV_32F);
  }

  const cv::Mat1f& values() const { return inner_; }
  Eigen::Map<Lanes> At(cv::Point at) {
    return Eigen::Map<Lanes>(&padded_(at.y + kReach, at.x + kReach));
  }

 private:
  cv::Mat1f padded_;
  cv::Mat1f inner_;
};

struct Block {
  cv::Point position;
  Lanes unknown;  // 1 or 0.
  std::array<Lanes, kSide * kSide> stencil;
};

Lanes Dot(const Colours& a, const Colours& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

// Solves (the window's scatter matrix + regularisation) x = right, by LDL' decomposition, which
// single precision can bear where the colours lie along a line and cofactors cannot.
Colours SolveScatter(const std::array<Colours, 9>& deviations, const Colours& right) {
  std::array<Colours, 3> scatter;
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b <= a; ++b) {
      scatter[a][b] = Lanes::Constant(a == b ? kRegularisation : 0);
      for (const Colours& deviation : deviations) scatter[a][b] += deviation[a] * deviation[b];
    }
  }
  const Lanes l10 = scatter[1][0] / scatter[0][0];
  const Lanes l20 = scatter[2][0] / scatter[0][0];
  const Lanes d1 = scatter[1][1] - l10 * scatter[1][0];
  const Lanes u21 = scatter[2][1] - l20 * scatter[1][0];
  const Lanes l21 = u21 / d1;
  const Lanes d2 = scatter[2][2] - l20 * scatter[2][0] - l21 * u21;
  const Lanes y1 = right[1] - l10 * right[0];
  const Lanes x2 = (right[2] - l20 * right[0] - l21 * y1) / d2;
  const Lanes x1 = y1 / d1 - l21 * x2;
  return {right[0] / scatter[0][0] - l10 * x1 - l20 * x2, x1, x2};
}

// Adds what the windows at `offset` from the block's pixels contribute to its rows of the matrix.
void AddWindows(std::vector<Plane>& rgb, cv::Point offset, Block& block) {
  const cv::Point centre = block.position + offset;
  const cv::Size size = rgb[0].values().size();
  if (centre.y < 1 || centre.y > size.height - 2) return;
  Lanes inside;
  for (int lane = 0; lane < kLanes; ++lane) {
    inside[lane] = centre.x + lane >= 1 && centre.x + lane <= size.width - 2;
  }
  std::array<Colours, 9> deviations;
  for (int channel = 0; channel < 3; ++channel) {
    Lanes mean = Lanes::Zero();
    for (int pixel = 0; pixel < 9; ++pixel) {
      deviations[pixel][channel] =
          rgb[channel].At(centre + cv::Point(pixel % 3 - 1, pixel / 3 - 1));
      mean += deviations[pixel][channel];
    }
    mean *= 1 / 9.0F;
    for (Colours& deviation : deviations) deviation[channel] -= mean;
  }
  const Colours slope = SolveScatter(deviations, deviations[4 - 3 * offset.y - offset.x]);
  const int middle = kCentre + offset.y * kSide + offset.x;
  for (int pixel = 0; pixel < 9; ++pixel) {
    block.stencil[middle + (pixel / 3 - 1) * kSide + pixel % 3 - 1] -=
        inside * (1 / 9.0F + Dot(slope, deviations[pixel]));
  }
  block.stencil[kCentre] += inside;
}

std::vector<Block> BuildLaplacian(const cv::Mat3b& rgb, const cv::Mat1b& trimap,
                                  const Context& context) {
  std::vector<cv::Point> positions;
  for (int y = 0; y < trimap.rows; ++y) {
    const uint8_t* const end = trimap[y] + trimap.cols;
    for (const uint8_t* at = trimap[y]; (at = std::find(at, end, kUnknown)) != end;
         at += std::min<ptrdiff_t>(kLanes, end - at)) {
      positions.emplace_back(at - trimap[y], y);
    }
  }
  std::vector<cv::Mat> channels;
  cv::split(rgb, channels);
  std::vector<Plane> planes(channels.begin(), channels.end());

  std::vector<Block> blocks(positions.size());
  constexpr int kBlocksPerTask = 4096;
  context.ForEach((blocks.size() + kBlocksPerTask - 1) / kBlocksPerTask, [&](int task) {
    const size_t first = task * kBlocksPerTask;
    for (size_t index = first; index < std::min(blocks.size(), first + kBlocksPerTask); ++index) {
      Block& block = blocks[index];
      block.position = positions[index];
      for (int lane = 0; lane < kLanes; ++lane) {
        const int x = block.position.x + lane;
        block.unknown[lane] = x < trimap.cols && trimap(block.position.y, x) == kUnknown;
      }
      block.stencil.fill(Lanes::Zero());
      for (int window = 0; window < 9; ++window) {
        AddWindows(planes, {window % 3 - 1, window / 3 - 1}, block);
      }
    }
  });
  return blocks;
}

Lanes Multiply(const Block& block, Plane& values) {
  Lanes sum = Lanes::Zero();
  for (int row = 0; row < kSide; ++row) {
    Lanes row_sum = Lanes::Zero();
    for (int column = 0; column < kSide; ++column) {
      row_sum += block.stencil[row * kSide + column] *
                 values.At(block.position + cv::Point(column - kReach, row - kReach));
    }
    sum += row_sum;
  }
  return sum * block.unknown;
}

// What conjugate gradients keeps for each block.
struct State {
  cv::Point position;
  Lanes residual;
  Lanes preconditioner;
  Lanes product;
};

}  // namespace

cv::Mat1f SmoothAlpha(const cv::Mat3b& rgb, const cv::Mat1b& trimap, const cv::Mat1f& estimate,
                      const cv::Mat1f& weight, const Context& context) {
  std::vector<Block> blocks = BuildLaplacian(rgb, trimap, context);
  Plane alpha(estimate);
  Plane direction(weight);
  std::vector<State> states;
  states.reserve(blocks.size());
  for (Block& block : blocks) {
    // Starting from the estimate, only the Laplacian leaves a residual.
    const Lanes residual = -Multiply(block, alpha);
    block.stencil[kCentre] += direction.At(block.position);
    states.push_back(
        {block.position, residual, block.stencil[kCentre].max(1e-3F).inverse(), Lanes::Zero()});
  }
  cv::Mat1f(direction.values()).setTo(0);

  // A fixed number of steps bounds the time; from so good a start, more would change little.
  float previous_norm = 1;
  for (int step = 0; step < kSteps; ++step) {
    context.Checkpoint();
    Lanes norms = Lanes::Zero();
    for (const State& state : states) norms += state.residual.square() * state.preconditioner;
    const float norm = norms.sum();
    if (norm < 1e-6F) break;
    for (const State& state : states) {
      direction.At(state.position) = state.residual * state.preconditioner +
                                     norm / previous_norm * direction.At(state.position);
    }
    Lanes curvature = Lanes::Zero();
    for (size_t index = 0; index < blocks.size(); ++index) {
      states[index].product = Multiply(blocks[index], direction);
      curvature += states[index].product * direction.At(states[index].position);
    }
    if (!(curvature.sum() > 0)) break;
    const float length = norm / curvature.sum();
    for (State& state : states) {
      alpha.At(state.position) += length * direction.At(state.position);
      state.residual -= length * state.product;
    }
    previous_norm = norm;
  }
  return alpha.values();
}

}  // namespace kerf
