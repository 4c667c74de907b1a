#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "core/features/colour_edges.h"
#include "core/features/lab.h"
#include "core/features/mean_shift.h"
#include "core/features/quaternion_texture.h"
#include "core/regions/k_means.h"

namespace kerf {
namespace {

template <typename Image>
Image Noise(cv::Size size, double low, double high) {
  Image image(size);
  cv::RNG(7).fill(image, cv::RNG::UNIFORM, low, high);
  return image;
}

void OnEachInstructionSet(const std::function<void()>& test) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Lab, MatchesPublishedValues) {
  const cv::Mat3b rgb = (cv::Mat3b(1, 5) << cv::Vec3b(0, 0, 0), cv::Vec3b(255, 255, 255),
                         cv::Vec3b(255, 0, 0), cv::Vec3b(0, 0, 255), cv::Vec3b(10, 10, 10));
  const cv::Mat3f expected = (cv::Mat3f(1, 5) << cv::Vec3f(0, 0, 0), cv::Vec3f(100, 0, 0),
                              cv::Vec3f(53.24F, 80.09F, 67.20F),
                              cv::Vec3f(32.30F, 79.19F, -107.86F), cv::Vec3f(2.74F, 0, 0));
  EXPECT_LT(cv::norm(ToLab(rgb), expected, cv::NORM_INF), 0.03);
}

TEST(FindNearest, MatchesANaiveSearch) {
  const auto points = Noise<cv::Mat1f>({83, 7}, -50, 50);
  const auto centres = Noise<cv::Mat1f>({7, 9}, -40, 40);
  OnEachInstructionSet([&] {
    const NearestCentres nearest = FindNearest(points, centres);
    for (int point = 0; point < points.cols; ++point) {
      std::vector<double> distances(centres.rows);
      for (int centre = 0; centre < centres.rows; ++centre) {
        distances[centre] = cv::norm(points.col(point).t(), centres.row(centre), cv::NORM_L2SQR);
      }
      const auto least = std::ranges::min_element(distances);
      EXPECT_EQ(nearest.indices[point], least - distances.begin());
      EXPECT_NEAR(nearest.squared_distances[point], *least, 0.01);
    }
  });
}

TEST(KMeans, FindsClustersAndInventsNone) {
  const cv::Mat1f points = (cv::Mat1f(1, 6) << 0, 2, 100, 104, 500, 500);
  cv::Mat1f centres;
  cv::sort(KMeans(points, 3, 10), centres, cv::SORT_EVERY_COLUMN);
  EXPECT_EQ(std::vector<float>(centres), std::vector<float>({1, 102, 500}));
  EXPECT_EQ(KMeans(points, 10, 10).rows, 5);
}

cv::Vec3f NaiveMode(const cv::Mat3f& colours, cv::Point pixel, float radius, float range) {
  cv::Vec3f colour = colours(pixel);
  cv::Point centre(pixel.x / 2, pixel.y / 2);
  for (int step = 0; step < 10; ++step) {
    cv::Vec3f tint;
    cv::Point2f move;
    float count = 0;
    for (int y = 0; y < colours.rows; y += 2) {
      for (int x = 0; x < colours.cols; x += 2) {
        const cv::Point2f offset = cv::Point(x / 2, y / 2) - centre;
        if (cv::norm(offset) > radius || Distance(colours(y, x), colour) > range) continue;
        tint += colours(y, x) - colour;
        move += offset;
        ++count;
      }
    }
    if (count == 0) break;
    colour += tint / count;
    centre += static_cast<cv::Point>(move / count);
    if (std::hypot(cv::norm(tint) / range, cv::norm(move) / radius) / count < 0.1) break;
  }
  return colour;
}

TEST(MeanShift, MatchesANaiveClimb) {
  const auto colours = Noise<cv::Mat3f>({25, 19}, 0, 24);
  cv::Mat3f expected(colours.size());
  for (int y = 0; y < colours.rows; ++y) {
    for (int x = 0; x < colours.cols; ++x) {
      // The first like colour in the pixel's 2x2 block, which may be its own.
      const std::array<cv::Point, 4> block = {
          {{x & ~1, y & ~1}, {std::min(x | 1, colours.cols - 1), y & ~1}, {x & ~1, y}, {x, y}}};
      const cv::Point first = *std::ranges::find_if(
          block, [&](cv::Point at) { return Distance(colours(at), colours(y, x)) < 4.4F; });
      expected(y, x) =
          first == cv::Point(x, y) ? NaiveMode(colours, first, 6.5F, 11) : expected(first);
    }
  }
  OnEachInstructionSet([&] {
    // Rounding can tip a window's centre to the next pixel, and so send a rare climb elsewhere.
    const cv::Mat1f errors = SquaredNorms(MeanShiftModes(colours, 13, 11) - expected);
    EXPECT_LE(cv::countNonZero(errors > 1e-4), 0.01 * static_cast<double>(colours.total()));
  });
}

// The real matrix of multiplying by q from the left.
cv::Matx44d LeftProduct(const cv::Vec4d& q) {
  return {q[0], -q[1], -q[2], -q[3], q[1], q[0],  -q[3], q[2],
          q[2], q[3],  q[0],  -q[1], q[3], -q[2], q[1],  q[0]};
}

// Every eigenvalue of a quaternion covariance is one of its real 196x196 form.
TEST(QuaternionTexture, ProjectsOnTheComponentOfGreatestVariance) {
  // Stripes, whose leading component is far from the plain average.
  auto rgb = Noise<cv::Mat3b>({31, 22}, 0, 30);
  for (int x = 0; x < rgb.cols; x += 2) rgb.col(x) += cv::Scalar(120, 10, 60);
  const cv::Mat1i one_superpixel(rgb.size(), 0);
  const cv::Mat4f texture = QuaternionTexture(rgb, one_superpixel);

  cv::Mat3d mean(7, 7, cv::Vec3d());
  std::vector<cv::Mat3d> windows;
  std::vector<cv::Vec4f> projections;
  for (int y = 0; y + 7 <= rgb.rows; y += 3) {
    for (int x = 0; x + 7 <= rgb.cols; x += 3) {
      mean += windows.emplace_back(rgb(cv::Rect(x, y, 7, 7)));
      projections.push_back(texture(y + 3, x + 3));
    }
  }
  const int count = static_cast<int>(windows.size());
  mean /= count;
  cv::Mat1d samples(4 * 49, 4 * count);
  for (int window = 0; window < count; ++window) {
    for (int i = 0; i < 49; ++i) {
      const cv::Vec3d colour = windows[window](i) - mean(i);
      cv::Mat(LeftProduct({0, colour[0], colour[1], colour[2]}))
          .copyTo(samples(cv::Rect(4 * window, 4 * i, 4, 4)));
    }
  }
  cv::Mat1d eigenvalues;
  cv::eigen(samples * samples.t() / count, eigenvalues);
  cv::Scalar centre;
  cv::Scalar deviation;
  cv::meanStdDev(projections, centre, deviation);
  EXPECT_NEAR(deviation.dot(deviation) / eigenvalues(0), 1, 1e-3);
}

TEST(QuaternionTexture, IgnoresWindowsThatCrossSuperpixels) {
  cv::Mat3b rgb(20, 40, cv::Vec3b(200, 40, 40));
  cv::Mat1i superpixels(rgb.size(), 0);
  rgb.colRange(20, 40) = cv::Vec3b(10, 90, 250);
  superpixels.colRange(20, 40) = 1;
  // The remaining windows are flat, so the component weighs all of a window's pixels alike.
  for (const cv::Vec4f& entry : LeadingComponent(rgb, superpixels)) {
    EXPECT_NEAR(cv::norm(entry), 1.0 / 7, 1e-4);
  }
}

TEST(ColourEdges, SeeABorderThatGreyWouldNot) {
  cv::Mat3b rgb(30, 30, cv::Vec3b(200, 100, 0));
  rgb.rowRange(15, 30) = cv::Vec3b(0, 100, 200);
  const ColourGradient gradient = DiZenzoGradient(rgb);
  EXPECT_NEAR(gradient.direction(15, 10), std::numbers::pi / 2, 0.01);
  const cv::Mat1b edges = CannyEdges(gradient, HistogramSparseness(gradient.magnitude));
  EXPECT_EQ(cv::countNonZero(edges), 30);
  EXPECT_EQ(cv::countNonZero(edges.rowRange(14, 16)), 30);
}

TEST(ColourEdges, SparsenessRunsFromEvenToSingle) {
  cv::Mat1f magnitudes(1, 256, 3.5F);
  EXPECT_NEAR(HistogramSparseness(magnitudes), 1, 1e-6);
  for (int bin = 0; bin < 256; ++bin) magnitudes(bin) = bin + 0.5F;
  EXPECT_NEAR(HistogramSparseness(magnitudes), 0, 1e-6);
}

}  // namespace
}  // namespace kerf
