#include <gtest/gtest.h>

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "core/cut/min_cut.h"
#include "core/features/contrast.h"
#include "core/features/diffusion.h"
#include "core/features/geodesic.h"
#include "core/features/opponent_colour.h"
#include "core/features/resample.h"
#include "core/features/structure_tensor.h"
#include "tests/core/instruction_sets.h"

namespace kerf {
namespace {

const std::array<cv::Size, 5> kSizes = {{{1, 1}, {1, 9}, {9, 1}, {37, 6}, {134, 5}}};

template <class Image>
Image Noise(cv::Size size, double high, int seed = 1) {
  Image image(size);
  cv::RNG(seed).fill(image, cv::RNG::UNIFORM, 0, high);
  return image;
}

double Deviation(const cv::Mat& image) {
  cv::Scalar mean, deviation;
  cv::meanStdDev(image, mean, deviation);
  return deviation[0];
}

TEST(Halve, AveragesEachBlock) {
  OnEachInstructionSet([] {
    for (const cv::Size size : kSizes) {
      const auto rgb = Noise<cv::Mat3b>(size, 256);
      cv::Mat3b even, expected;
      cv::copyMakeBorder(rgb, even, 0, size.height % 2, 0, size.width % 2, cv::BORDER_REPLICATE);
      cv::resize(even, expected, HalfOf(size), 0, 0, cv::INTER_AREA);
      EXPECT_EQ(cv::norm(Halve(rgb), expected, cv::NORM_INF), 0) << size;
    }
  });
}

TEST(Double, LeavesNoSeamBetweenStrips) {
  const cv::Size size(2001, 399);
  const auto mask = Noise<cv::Mat1b>(HalfOf(size), 256);
  const cv::Mat whole = Resized(mask, mask.size() * 2)(cv::Rect({}, size));
  EXPECT_EQ(cv::norm(Double(mask, size), whole, cv::NORM_INF), 0);
}

TEST(ShrunkTo, BoundsEvenASliver) {
  EXPECT_EQ(ShrunkTo({400, 100}, 100), cv::Size(20, 5));
  EXPECT_EQ(ShrunkTo({7, 3}, 100), cv::Size(7, 3));
  EXPECT_EQ(ShrunkTo({60000, 1}, 100), cv::Size(100, 1));
}

TEST(OpponentColour, SeparatesBrightnessFromHue) {
  OnEachInstructionSet([] {
    cv::Mat3b rgb(1, 35, cv::Vec3b(90, 90, 90));
    rgb(0, 3) = rgb(0, 34) = {200, 50, 125};
    const Planes colour = OpponentColour(rgb);
    EXPECT_NEAR(colour[0](0, 0), 90 - 128, 1e-4);
    EXPECT_EQ(cv::countNonZero(colour[1]), 2);
    EXPECT_EQ(cv::countNonZero(colour[2]), 0);
    EXPECT_GT(colour[1](0, 3), 100);
    EXPECT_FLOAT_EQ(colour[1](0, 3), colour[1](0, 34));
  });
}

TEST(Contrast, IsTheSquaredDistanceToTheNeighbour) {
  OnEachInstructionSet([] {
    for (const cv::Size size : kSizes) {
      const Planes planes = {Noise<cv::Mat1f>(size, 10, 1), Noise<cv::Mat1f>(size, 10, 2)};
      for (int d = 0; d < 4; ++d) {
        cv::Mat1f expected(size, 0.0F);
        for (int i = 0; i < size.area(); ++i) {
          const cv::Point from(i % size.width, i / size.width);
          const cv::Point to = from + cv::Point(kNeighbourDx[d], kNeighbourDy[d]);
          if (!to.inside({{}, size})) continue;
          for (const auto& plane : planes) expected(from) += std::pow(plane(to) - plane(from), 2);
        }
        EXPECT_LT(cv::norm(Contrast(planes, planes, d), expected, cv::NORM_INF), 1e-3) << size;
      }
    }
  });
}

TEST(Diffuse, EvensOutAreasAndKeepsTheirBorder) {
  OnEachInstructionSet([] {
    auto plane = Noise<cv::Mat1f>({61, 40}, 4);
    plane.colRange(30, 61) += 50;
    Planes planes = {plane.clone()};
    Diffuse(planes, 20);
    EXPECT_NEAR(cv::mean(planes[0])[0], cv::mean(plane)[0], 1e-3);
    EXPECT_LT(Deviation(planes[0].colRange(0, 30)), 0.7 * Deviation(plane.colRange(0, 30)));
    EXPECT_NEAR(cv::mean(planes[0].col(30) - planes[0].col(29))[0], 50, 1);
  });
}

TEST(Diffuse, LeavesFlatArtworkAlone) {
  cv::Mat1f plane(20, 20, 3.0F);
  plane(cv::Rect(5, 5, 4, 4)) = 9;
  Planes planes = {plane.clone()};
  Diffuse(planes, 10);
  EXPECT_EQ(cv::norm(planes[0], plane, cv::NORM_INF), 0);
}

TEST(GeodesicDistance, MatchesRelaxationToAFixedPoint) {
  OnEachInstructionSet([] {
    const cv::Size size(37, 12);
    Contrasts steps;
    for (int d = 0; d < 4; ++d) steps[d] = Noise<cv::Mat1f>(size, 0.4, d + 1) + StepLength(d);
    cv::Mat1f expected(size, kFar);
    expected(7, 20) = 0;
    expected(0, 0) = 3;
    const cv::Mat1f distance = GeodesicDistance(expected, steps);
    for (int i = 0; i < 40 * 4 * size.area(); ++i) {
      const int d = i % 4;
      const cv::Point from(i / 4 % size.width, i / 4 / size.width % size.height);
      const cv::Point to = from + cv::Point(kNeighbourDx[d], kNeighbourDy[d]);
      if (!to.inside({{}, size})) continue;
      expected(to) = std::min(expected(to), expected(from) + steps[d](from));
      expected(from) = std::min(expected(from), expected(to) + steps[d](from));
    }
    EXPECT_LT(cv::norm(distance, expected, cv::NORM_INF), 1e-3);
  });
}

TEST(TexturePlanes, TellStripesApartByDirection) {
  cv::Mat3b rgb(64, 128);
  rgb.forEach([](cv::Vec3b& pixel, const int* at) {
    pixel = cv::Vec3b::all((at[at[1] < 64 ? 1 : 0] / 2 % 2) * 200);
  });
  const Planes texture = TexturePlanes(rgb, {64, 32});
  EXPECT_NEAR(texture[0](16, 16), texture[0](16, 48), 0.01);
  EXPECT_GT(texture[1](16, 16), 0.5);
  EXPECT_LT(texture[1](16, 48), -0.5);
}

TEST(CompactStructureTensor, IsPositiveSemidefinite) {
  const Planes tensor = CompactStructureTensor(RgbPlanes(Noise<cv::Mat3b>({40, 30}, 256)));
  EXPECT_TRUE(cv::checkRange(tensor[0], true, nullptr, 1, 1e6));
  const cv::Mat1f determinant = tensor[0].mul(tensor[2]) - tensor[1].mul(tensor[1]);
  EXPECT_TRUE(cv::checkRange(determinant, true, nullptr, 0, 1e12));
}

}  // namespace
}  // namespace kerf
