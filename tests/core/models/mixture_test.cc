#include "core/models/mixture.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <opencv2/core.hpp>

#include "core/models/costs.h"
#include "core/models/gaussian_family.h"
#include "core/models/tensor_family.h"
#include "tests/core/instruction_sets.h"

namespace kerf {
namespace {

cv::Mat1f Normal(int count, double mean, double deviation, cv::RNG& random) {
  cv::Mat1f values(1, count);
  random.fill(values, cv::RNG::NORMAL, mean, deviation);
  return values;
}

Mixture Fitted(const Planes& samples, int components) {
  Mixture mixture(std::make_shared<GaussianFamily>(std::vector(samples.size(), 1e-4F)), components);
  for (int round = 0; round < 3; ++round) mixture.Fit(samples);
  return mixture;
}

Terms MeanTerms(const Planes& features) {
  Terms sums = SumTerms(features, false, cv::Mat1i(features[0].size(), 0), 1)[0];
  for (double& sum : sums) sum /= features[0].total();
  return sums;
}

Planes RandomTensors(int count, cv::RNG& random) {
  const cv::Mat1f x = Normal(count, 3, 10, random), y = Normal(count, 0, 5, random);
  return TensorFeatures({x.mul(x) + 2, x.mul(y), y.mul(y) + 2});
}

cv::Matx22d TensorAt(const Planes& features, int i) {
  return {features[0](i), features[1](i), features[1](i), features[2](i)};
}

double SquaredDistance(const cv::Matx22d& a, const cv::Matx22d& b) {
  return (cv::trace(a.inv() * b + b.inv() * a) - 4) / 4;
}

TEST(EvaluateCosts, MatchesThePlainSum) {
  OnEachInstructionSet([] {
    cv::RNG random(1);
    // More than a block, and no whole number of vectors.
    constexpr int kPixels = 293;
    const Planes features = {Normal(kPixels, 0, 1, random), Normal(kPixels, 1, 1, random)};
    for (int count = 1; count <= kMaxComponents; ++count) {
      std::vector<Terms> coefficients(count);
      for (Terms& terms : coefficients)
        std::generate_n(terms.begin(), 6, [&] { return random.gaussian(1); });
      const Costs hard = EvaluateCosts(features, true, coefficients, Minimum::kHard);
      const Costs soft = EvaluateCosts(features, true, coefficients, Minimum::kSoft);
      for (int i = 0; i < kPixels; ++i) {
        const double x = features[0](i), y = features[1](i);
        const Terms terms = {1, x, y, x * x, x * y, y * y};
        double likelihood = 0;
        for (const Terms& component : coefficients) {
          likelihood += std::exp(-Dot(component, terms));
          EXPECT_LE(hard.cost(i), Dot(component, terms) + 1e-4);
        }
        EXPECT_NEAR(hard.cost(i), Dot(coefficients[hard.cheapest(i)], terms), 1e-4);
        EXPECT_NEAR(soft.cost(i), -std::log(likelihood), 0.04);
      }
    }
  });
}

TEST(Evidence, IsLinearThenLogarithmic) {
  OnEachInstructionSet([] {
    const cv::Mat1f object = (cv::Mat1f(1, 3) << 1, 1000, 5);
    const cv::Mat1f background = (cv::Mat1f(1, 3) << 1.01, 0, 5);
    const cv::Mat1f evidence = Evidence(object, background, 2);
    EXPECT_NEAR(evidence(0), 0.01, 1e-4);
    EXPECT_NEAR(evidence(1), -2 * std::log(501), 1e-3);
    EXPECT_EQ(evidence(2), 0);
  });
}

TEST(Mixture, FindsTwoClustersAndTheirWeights) {
  cv::RNG random(2);
  cv::Mat1f samples;
  cv::hconcat(Normal(3000, -20, 2, random), Normal(1000, 30, 2, random), samples);
  const cv::Mat1f cost = Fitted({samples}, 2).Cost({(cv::Mat1f(1, 2) << -20, 30)});
  const double at_centre = std::log(2 * std::sqrt(2 * std::numbers::pi));
  EXPECT_NEAR(cost(0), at_centre - std::log(0.75), 0.06);
  EXPECT_NEAR(cost(1), at_centre - std::log(0.25), 0.06);
}

TEST(Mixture, DivergenceIsTheGaussianKl) {
  cv::RNG random(3);
  const Mixture narrow = Fitted({Normal(20000, 0, 1, random)}, 1);
  const Mixture wide = Fitted({Normal(20000, 3, 2, random)}, 1);
  EXPECT_NEAR(narrow.Divergence(wide), std::log(2) + (1 + 9) / 8.0 - 0.5, 0.05);
  EXPECT_NEAR(wide.Divergence(wide), 0, 1e-9);
}

TEST(Mixture, OneRepeatedSampleMakesOneFiniteComponent) {
  const Planes samples(3, cv::Mat1f(1, 50, 7.0F));
  const Mixture mixture = Fitted(samples, 5);
  EXPECT_EQ(mixture.size(), 1);
  EXPECT_TRUE(cv::checkRange(mixture.Cost(samples)));
}

TEST(TensorFamily, DistanceIsThePapers) {
  cv::RNG random(4);
  const Planes tensors = RandomTensors(20, random);
  const Terms from_first =
      TensorFamily().SquaredDistance(MeanTerms(Gather(tensors, std::array{0})));
  const cv::Mat1f squares = EvaluateCosts(tensors, false, {&from_first, 1}, Minimum::kHard).cost;
  const Contrasts contrasts = TensorContrasts(tensors);
  const double scale = contrasts[0](0) / squares(1);
  for (int i = 1; i < 20; ++i) {
    const double expected = SquaredDistance(TensorAt(tensors, 0), TensorAt(tensors, i));
    EXPECT_NEAR(squares(i) / expected, 1, 1e-3);
    const double between = SquaredDistance(TensorAt(tensors, i - 1), TensorAt(tensors, i));
    EXPECT_NEAR(contrasts[0](i - 1) / between / scale, 1, 1e-3);
  }
}

TEST(TensorFamily, NoTensorIsNearerToTheMembersThanTheirMean) {
  cv::RNG random(5);
  const Planes tensors = RandomTensors(30, random);
  const Terms distance = TensorFamily().SquaredDistance(MeanTerms(tensors));
  const cv::Matx22d mean(4 * distance[4], 2 * distance[5], 2 * distance[5], 4 * distance[6]);
  const auto spread = [&](const cv::Matx22d& centre) {
    double sum = 0;
    for (int i = 0; i < 30; ++i) sum += SquaredDistance(TensorAt(tensors, i), centre);
    return sum;
  };
  for (int trial = 0; trial < 50; ++trial) {
    const double shear = random.gaussian(0.3);
    EXPECT_GE(spread(mean + cv::Matx22d(random.gaussian(0.3), shear, shear, random.gaussian(0.3))),
              spread(mean));
  }
}

TEST(SamplePixels, TakesAllOfAFewAndSomeOfMany) {
  cv::Mat1b mask(10, 10, uint8_t{0});
  mask(2, 3) = mask(9, 9) = 1;
  EXPECT_EQ(SamplePixels(mask, 5), (std::vector{23, 99}));
  mask.rowRange(4, 8) = 255;
  const std::vector<int> pixels = SamplePixels(mask, 5);
  EXPECT_EQ(pixels.size(), 5);
  for (const int pixel : pixels) EXPECT_NE(mask(pixel), 0);
}

}  // namespace
}  // namespace kerf
