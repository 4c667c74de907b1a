#include "core/cut/band.h"

#include <gtest/gtest.h>

#include <opencv2/core.hpp>

namespace kerf {
namespace {

TEST(Band, CutsAsTheWholeGridDoesWithTheRestPinned) {
  for (int seed = 1; seed <= 40; ++seed) {
    cv::RNG random(seed);
    const cv::Size size(1 + random(40), 1 + random(12));
    cv::Mat1b dice(size);
    random.fill(dice, cv::RNG::UNIFORM, 0, 100);
    const cv::Mat1b open = dice < seed * 2;
    cv::Mat1b labels = (dice & 1) * 255;
    const auto weight = [](cv::Point from, cv::Point to, int) {
      return (from + to).dot({3, 5}) % 11;
    };

    GridMinCut::Weights weights;
    cv::Mat1i terminals(size);
    for (int d = 0; d < 4; ++d) {
      weights[d].create(size);
      weights[d].forEach([&](int& entry, const int* at) {
        const cv::Point from(at[1], at[0]);
        entry = std::abs(weight(from, from + cv::Point(kNeighbourDx[d], kNeighbourDy[d]), d));
      });
    }
    labels.convertTo(terminals, CV_32S, 2.0 * kPinnedGain / 255, -kPinnedGain);
    terminals = cv::min(cv::max(terminals, -kPinnedGain), kPinnedGain);

    Band band(open);
    ASSERT_EQ(std::ssize(band.pixels()), cv::countNonZero(open));
    cv::Mat1f gains(1, size.area());
    for (size_t i = 0; i < band.pixels().size(); ++i) {
      gains(i) = terminals(band.pixels()[i]) = random.uniform(-30, 30);
    }
    band.Cut(gains, weight, labels, {});

    GridMinCut grid(size);
    grid.SetPairs(weights);
    grid.SetTerminals(terminals);
    EXPECT_EQ(cv::countNonZero(labels != grid.Solve()), 0) << seed;
  }
}

}  // namespace
}  // namespace kerf
