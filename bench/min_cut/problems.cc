#include "bench/min_cut/problems.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <string>

namespace kerf {
namespace {

constexpr double kUnitsPerNat = 256;
constexpr double kGamma = 50;
// Far beyond what a pixel's weights can outweigh. It keeps a vanishing density finite.
constexpr double kMaxCost = 700;

// One of cv::grabCut's models: five weights, then the means, then the covariances.
class Mixture {
 public:
  explicit Mixture(const cv::Mat1d& model) {
    for (int k = 0; k < 5; ++k) {
      if (model(k) == 0) continue;
      const cv::Matx33d covariance(&model(20 + 9 * k));
      gaussians_.push_back({model(k) / std::sqrt(cv::determinant(covariance)),
                            cv::Vec3d(&model(5 + 3 * k)), covariance.inv()});
    }
  }

  double Cost(const cv::Vec3d& colour) const {
    double density = 0;
    for (const auto& [scale, mean, precision] : gaussians_) {
      density += scale * std::exp(-0.5 * (colour - mean).dot(precision * (colour - mean)));
    }
    return std::min(kMaxCost, -std::log(density));
  }

 private:
  struct Gaussian {
    double scale;
    cv::Vec3d mean;
    cv::Matx33d precision;
  };
  std::vector<Gaussian> gaussians_;
};

GridMinCut::Weights ContrastWeights(const cv::Mat3b& pixels) {
  cv::Mat3f padded;
  cv::copyMakeBorder(cv::Mat3f(pixels), padded, 1, 1, 1, 1, cv::BORDER_REPLICATE);
  const cv::Rect inner({1, 1}, pixels.size());
  std::array<cv::Mat1f, 4> squares;
  double mean = 0;
  for (int d = 0; d < 4; ++d) {
    const cv::Mat3f step =
        padded(inner) - padded(inner + cv::Point(kNeighbourDx[d], kNeighbourDy[d]));
    cv::transform(step.mul(step), squares[d], cv::Matx13f(1, 1, 1));
    mean += cv::mean(squares[d])[0] / 4;
  }
  GridMinCut::Weights weights;
  for (int d = 0; d < 4; ++d) {
    cv::exp(squares[d] / (-2 * mean), squares[d]);
    squares[d].convertTo(weights[d], CV_32S,
                         kUnitsPerNat * kGamma / std::hypot(kNeighbourDx[d], kNeighbourDy[d]));
  }
  return weights;
}

Problem WithEqualWeights(const cv::Mat1i& gain) {
  const cv::Mat1i straight(gain.size(), cvRound(kUnitsPerNat * kGamma));
  const cv::Mat1i diagonal(straight / std::sqrt(2));
  return {{straight, diagonal, straight, diagonal}, {gain}};
}

}  // namespace

std::vector<Photograph> ReadPhotographs(const std::filesystem::path& set, int limit) {
  std::ifstream table(set / "box.tsv");
  std::string name;
  std::getline(table, name);
  std::vector<std::pair<std::string, cv::Rect>> rows;
  for (cv::Rect box; table >> name >> box.x >> box.y >> box.width >> box.height;) {
    rows.emplace_back(name, box);
  }
  std::vector<Photograph> photographs;
  const size_t count = std::min<size_t>(limit, rows.size());
  for (size_t i = 0; i < count; ++i) {
    const auto& [stem, box] = rows[i * rows.size() / count];
    for (const auto& file : std::filesystem::directory_iterator(set / "images")) {
      if (file.path().stem() == stem) photographs.push_back({cv::imread(file.path()), box});
    }
  }
  return photographs;
}

Photograph Shrunk(const Photograph& photograph, int cells) {
  const double scale = std::sqrt(cells / static_cast<double>(photograph.box.area()));
  Photograph shrunk;
  cv::resize(photograph.pixels, shrunk.pixels, {}, scale, scale, cv::INTER_AREA);
  shrunk.box = {photograph.box.tl() * scale, photograph.box.br() * scale};
  return shrunk;
}

Problem GrabCutProblem(const Photograph& photograph, int rounds) {
  const cv::Rect box = photograph.box & cv::Rect({1, 1}, photograph.pixels.size() - cv::Size(2, 2));
  const cv::Rect window = box - cv::Point(1, 1) + cv::Size(2, 2);
  const cv::Mat3b pixels = photograph.pixels(window);
  Problem problem{ContrastWeights(pixels), {}};
  GridMinCut cut(window.size());
  cut.SetPairs(problem.weights);
  cv::Mat1b labels(photograph.pixels.size(), cv::GC_BGD);
  labels(box) = cv::GC_FGD;
  for (int round = 0; round < rounds && cv::countNonZero(labels) > 0; ++round) {
    cv::Mat background_model;
    cv::Mat object_model;
    cv::setRNGSeed(0);
    cv::grabCut(photograph.pixels, labels, {}, background_model, object_model, /*iterCount=*/0,
                cv::GC_INIT_WITH_MASK);
    const Mixture background(background_model);
    const Mixture object(object_model);
    cv::Mat1i& gain = problem.gains.emplace_back(window.size(), -kPinnedGain);
    for (int y = 1; y <= box.height; ++y) {
      for (int x = 1; x <= box.width; ++x) {
        const cv::Vec3d colour = pixels(y, x);
        gain(y, x) = cvRound(kUnitsPerNat * (background.Cost(colour) - object.Cost(colour)));
      }
    }
    cut.SetTerminals(gain);
    cv::bitwise_and(cut.Solve(), cv::GC_FGD, labels(window));
  }
  return problem;
}

Problem FlatProblem(cv::Size size) {
  cv::Mat1i gain(size, -kPinnedGain);
  gain(cv::Rect({1, 1}, size - cv::Size(2, 2))) = 0;
  cv::circle(gain, size / 2, size.height / 8, kPinnedGain, cv::FILLED);
  return WithEqualWeights(gain);
}

Problem NoiseProblem(cv::Size size) {
  cv::Mat1i gain(size);
  cv::RNG(1).fill(gain, cv::RNG::NORMAL, 0, 10 * kUnitsPerNat);
  return WithEqualWeights(gain);
}

}  // namespace kerf
