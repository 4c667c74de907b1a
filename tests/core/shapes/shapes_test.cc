#include <gmock/gmock.h>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "core/shapes/polygons.h"
#include "core/shapes/rle.h"
#include "core/shapes/statistics.h"

namespace kerf {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kLabels = 4;

// From pure noise, with its diagonal contacts and nested holes, to large blobs.
cv::Mat1w RandomLabels(int seed) {
  cv::RNG random(seed + 1);
  const cv::Size size(random.uniform(1, 90), random.uniform(1, 40));
  const int grain = 1 << seed % 6;
  cv::Mat1f field(size.height / grain + 1, size.width / grain + 1);
  random.fill(field, cv::RNG::UNIFORM, -0.4, kLabels - 0.6);
  cv::resize(field, field, size);
  return field;
}

bool Equal(const cv::Mat& a, const cv::Mat& b) { return cv::norm(a, b, cv::NORM_INF) == 0; }

TEST(Statistics, AgreeWithOpenCv) {
  for (int seed = 0; seed < 30; ++seed) {
    cv::Mat1w labels = RandomLabels(seed);
    if (seed == 5) cv::resize(labels, labels, {9000, 70}, 0, 0, cv::INTER_NEAREST);
    Picture picture{cv::Mat3b(labels.size()), {}};
    cv::RNG(seed).fill(picture.rgb, cv::RNG::UNIFORM, cv::Scalar(0, 100, 250),
                       cv::Scalar::all(256));
    const std::vector<SegmentStatistics> regions = MeasureRegions(picture, labels, kLabels);
    for (int label = 0; label < kLabels; ++label) {
      const cv::Mat1b mask = labels == label;
      const cv::Moments moments = cv::moments(mask, true);
      for (const SegmentStatistics& measured : {regions[label], MeasureMask(picture, mask)}) {
        EXPECT_EQ(measured.area, moments.m00);
        std::vector<cv::Point> points;
        cv::findNonZero(mask, points);
        EXPECT_EQ(measured.box, cv::boundingRect(points));
        if (measured.area == 0) continue;
        EXPECT_NEAR(measured.centroid.x, moments.m10 / moments.m00 + 0.5, 1e-6);
        EXPECT_NEAR(measured.centroid.y, moments.m01 / moments.m00 + 0.5, 1e-6);
        for (int c = 0; c < 3; ++c)
          EXPECT_NEAR(measured.mean_colour[c], cv::mean(picture.rgb, mask)[c], 1e-6);
      }
    }
  }
}

RleCounts NaiveRle(const cv::Mat1b& mask) {
  RleCounts counts = {0};
  for (const uint8_t value : cv::Mat1b(mask.t())) {
    if ((value != 0) != (counts.size() % 2 == 0)) counts.push_back(0);
    ++counts.back();
  }
  return counts;
}

TEST(Rle, AgreesWithANaiveCoderBothWays) {
  for (int seed = 0; seed < 60; ++seed) {
    const cv::Mat1w labels = RandomLabels(seed);
    const std::vector<RleCounts> regions = RegionsToRle(labels, kLabels);
    for (int label = 0; label < kLabels; ++label) {
      const cv::Mat1b mask = labels == label;
      const RleCounts counts = NaiveRle(mask);
      EXPECT_EQ(regions[label], counts);
      EXPECT_EQ(MaskToRle(mask), counts);
      EXPECT_TRUE(Equal(RleToMask(counts, mask.size()).value(), mask));
      EXPECT_EQ(DecompressRle(CompressRle(counts)).value(), counts);
    }
  }
}

// The strings are pycocotools 2.0.11's for the same masks.
TEST(Rle, StringsAreThoseOfPycocotools) {
  cv::Mat1b steps = cv::Mat1b::zeros(1000, 1200);
  steps(cv::Rect(700, 10, 2, 900)) = 255;
  steps(cv::Rect(702, 500, 2, 17)) = 255;
  steps(cv::Rect(1198, 0, 2, 1000)) = 255;
  const std::pair<cv::Mat1b, const char*> cases[] = {{steps, "Zc[e0Tl0T30Z?]TOY<0lmQ?om1"},
                                                     {cv::Mat1b::eye(3, 4) * 255, "0130000"},
                                                     {cv::Mat1b::zeros(5, 7), "S1"},
                                                     {cv::Mat1b(5, 7, 255), "0S1"}};
  for (const auto& [mask, text] : cases) {
    EXPECT_EQ(CompressRle(MaskToRle(mask)), text);
    EXPECT_TRUE(Equal(RleToMask(DecompressRle(text).value(), mask.size()).value(), mask));
  }
}

TEST(Rle, TakesEmptyRunsAndRefusesMalformedCounts) {
  EXPECT_TRUE(Equal(RleToMask({1, 1, 0, 1, 1, 0}, {2, 2}).value(), cv::Mat1b::eye(2, 2) == 0));
  EXPECT_THAT(RleToMask({3, 2}, {2, 2}).status().ToString(), HasSubstr("add up to 5"));
  EXPECT_THAT(DecompressRle("1 2").status().ToString(), HasSubstr("invalid character"));
  EXPECT_THAT(DecompressRle("1o").status().ToString(), HasSubstr("unfinished"));
  EXPECT_THAT(DecompressRle("O").status().ToString(), HasSubstr("out of range"));
  EXPECT_THAT(DecompressRle("oooooooooooooo0").status().ToString(), HasSubstr("too long"));
}

double SignedArea(const Ring& ring) {
  return cv::contourArea(std::vector<cv::Point2f>(ring.begin(), ring.end()), true);
}

TEST(Polygons, TraceCornersAndHoles) {
  cv::Mat1b mask = cv::Mat1b::zeros(9, 9);
  mask(cv::Rect(1, 2, 6, 5)) = 255;
  mask(4, 3) = 0;
  const std::vector<Polygon> polygons = MaskToPolygons(mask, 0);
  ASSERT_EQ(polygons.size(), 1);
  EXPECT_EQ(polygons[0].outer, (Ring{{1, 2}, {7, 2}, {7, 7}, {1, 7}}));
  EXPECT_THAT(polygons[0].holes, ElementsAre(Ring{{3, 4}, {3, 5}, {4, 5}, {4, 4}}));
}

TEST(Polygons, AtZeroToleranceFillBackExactly) {
  for (int seed = 0; seed < 40; ++seed) {
    const cv::Mat1w labels = RandomLabels(seed);
    const auto regions = RegionsToPolygons(labels, kLabels, 0);
    for (int label = 0; label < kLabels; ++label) {
      const cv::Mat1b mask = label == 0 ? labels != 0 : labels == label;
      const std::vector<Polygon> polygons = label == 0 ? MaskToPolygons(mask, 0) : regions[label];
      EXPECT_TRUE(Equal(FillPolygons(polygons, mask.size()).value(), mask)) << seed;
      cv::Mat pieces;
      EXPECT_EQ(polygons.size(), cv::connectedComponents(mask, pieces, 4) - 1);
      for (const Polygon& polygon : polygons) {
        EXPECT_GT(SignedArea(polygon.outer), 0);
        for (const Ring& hole : polygon.holes) EXPECT_LT(SignedArea(hole), 0);
      }
    }
  }
}

TEST(Polygons, StayWithinTheTolerance) {
  for (int seed = 0; seed < 30; ++seed) {
    const cv::Mat1b mask = RandomLabels(seed) > 1;
    const double tolerance = 0.5 + seed % 4;
    const std::vector<Polygon> exact = MaskToPolygons(mask, 0);
    const std::vector<Polygon> simple = MaskToPolygons(mask, tolerance);
    ASSERT_EQ(simple.size(), exact.size());
    for (size_t index = 0; index < exact.size(); ++index) {
      const std::vector<cv::Point2f> ring(simple[index].outer.begin(), simple[index].outer.end());
      ASSERT_GE(ring.size(), 3);
      for (const cv::Point2d& point : exact[index].outer) {
        EXPECT_LE(std::abs(cv::pointPolygonTest(ring, point, true)), tolerance + 1e-4);
      }
    }
  }
}

TEST(Polygons, SimplifiedRegionsStillTileThePicture) {
  cv::Mat1w labels = cv::Mat1w::zeros(200, 300);
  cv::circle(labels, {100, 100}, 70, 1, cv::FILLED);
  cv::circle(labels, {210, 160}, 80, 2, cv::FILLED);
  cv::circle(labels, {90, 90}, 25, 3, cv::FILLED);
  cv::Mat1b cover = cv::Mat1b::zeros(labels.size());
  for (const std::vector<Polygon>& region : RegionsToPolygons(labels, kLabels, 2)) {
    EXPECT_LT(region[0].outer.size(), 50);
    cover += FillPolygons(region, labels.size()).value() / 255;
  }
  EXPECT_EQ(cv::countNonZero(cover != 1), 0);
}

TEST(Polygons, FillOverlapsOverhangsAndStrayHoles) {
  const Ring left = {{-50, -50}, {3.4, -50}, {3.4, 50}, {-50, 50}};
  const Ring middle = {{2, 0}, {2, 1}, {5.6, 1}, {5.6, 0}};
  const auto row = [](const std::vector<Polygon>& polygons) {
    return std::vector<uint8_t>(cv::Mat1b(FillPolygons(polygons, {7, 1}).value() / 255));
  };
  EXPECT_THAT(row({{left, {}}, {middle, {}}}), ElementsAre(1, 1, 1, 1, 1, 1, 0));
  EXPECT_THAT(row({{left, {middle, middle}}}), ElementsAre(1, 1, 0, 0, 0, 0, 0));
  EXPECT_THAT(FillPolygons({{{{0, 0}, {1, 1}}, {}}}, {4, 4}).status().ToString(),
              HasSubstr("2 points"));
  EXPECT_THAT(FillPolygons({{{{0, 0}, {1, 1}, {NAN, 2}}, {}}}, {4, 4}).status().ToString(),
              HasSubstr("finite"));
}

}  // namespace
}  // namespace kerf
