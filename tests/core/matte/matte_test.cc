#include "core/matte/matte.h"

#include <gtest/gtest.h>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>
#include <thread>

namespace kerf {
namespace {

// An object of known opacity over a background, both graded in colour and a little noisy.
struct Scene {
  explicit Scene(const cv::Mat1b& opacity) : truth(opacity), mask(opacity > 127) {
    const cv::Mat3b object_corners({2, 2},
                                   {{200, 60, 40}, {220, 120, 30}, {160, 40, 60}, {230, 90, 90}});
    const cv::Mat3b background_corners(
        {2, 2}, {{30, 160, 60}, {40, 120, 200}, {90, 200, 90}, {20, 90, 120}});
    cv::Mat object;
    cv::Mat background;
    cv::resize(object_corners, object, truth.size());
    cv::resize(background_corners, background, truth.size());
    cv::blendLinear(object, background, cv::Mat1f(truth), 255 - cv::Mat1f(truth), picture.rgb);
    cv::Mat3b noise(truth.size());
    cv::RNG(1).fill(noise, cv::RNG::UNIFORM, 0, 4);
    picture.rgb += noise;
  }

  // The matte's error as a share of the hard cut's.
  double RelativeError(const cv::Mat1b& matte) const {
    return cv::norm(matte, truth, cv::NORM_L1) / cv::norm(mask, truth, cv::NORM_L1);
  }

  cv::Mat1b Trimap(int reach) const {
    const cv::Mat1b kernel = cv::Mat1b::ones(2 * reach + 1, 2 * reach + 1);
    cv::Mat1b inner;
    cv::Mat1b outer;
    cv::erode(truth == 255, inner, kernel);
    cv::dilate(truth != 0, outer, kernel);
    return inner | (outer & kUnknown);
  }

  cv::Mat1b truth;
  cv::Mat1b mask;
  Picture picture;
};

cv::Mat1b Disc(int side, int blur) {
  cv::Mat1b opacity = cv::Mat1b::zeros(side, side);
  cv::circle(opacity, {side / 2, side / 2}, side * 2 / 5, 255, cv::FILLED);
  cv::blur(opacity, opacity, {blur, blur});
  return opacity;
}

bool Equal(const cv::Mat& a, const cv::Mat& b) { return cv::norm(a, b, cv::NORM_INF) == 0; }

TEST(Matte, FindsHairsAnywhereInATrimapsUnknownArea) {
  cv::Mat1b opacity = cv::Mat1b::zeros(200, 200);
  opacity.rowRange(120, 200) = 255;
  for (int x = 10; x < 190; x += 13) cv::line(opacity, {x, 125}, {x + 9, 60}, 255, 1, cv::LINE_AA);
  cv::GaussianBlur(opacity, opacity, {}, 0.9);
  const Scene scene(opacity);
  Hints hints;
  hints.trimap = scene.Trimap(6);
  const cv::Mat1b matte = SolveMatte(scene.picture, scene.mask, hints);
  EXPECT_LT(scene.RelativeError(matte), 0.3);
  EXPECT_EQ(cv::norm(matte, hints.trimap, cv::NORM_INF, hints.trimap != kUnknown), 0);
}

TEST(Matte, SoftensABandAroundTheCutAndNothingElse) {
  const Scene scene(Disc(300, 5));
  const cv::Mat1b matte = SolveMatte(scene.picture, scene.mask, {});
  EXPECT_LT(scene.RelativeError(matte), 0.35);
  EXPECT_EQ(cv::norm(matte, scene.mask, cv::NORM_INF, scene.Trimap(3) != kUnknown), 0);
}

TEST(Matte, KeepsALargePicturesDetailOnAnyNumberOfThreads) {
  const Scene scene(Disc(1500, 3));
  const cv::Mat1b matte = SolveMatte(scene.picture, scene.mask, {});
  EXPECT_LT(scene.RelativeError(matte), 0.35);
  Context threaded;
  threaded.run_parallel = [](int count, const std::function<void(int)>& task) {
    std::vector<std::jthread> threads;
    for (int index = count - 1; index >= 0; --index) threads.emplace_back(task, index);
  };
  EXPECT_TRUE(Equal(matte, SolveMatte(scene.picture, scene.mask, {}, threaded)));
}

TEST(Matte, KeepsFlatArtworkCrisp) {
  for (const int side : {200, 1500}) {
    // The grey outline could pass for a half-transparent edge of the black.
    Picture picture{cv::Mat3b(side, side, {255, 255, 255}), {}};
    const cv::Point centre(side / 2, side / 2);
    cv::circle(picture.rgb, centre, side * 2 / 5, cv::Scalar::all(128), cv::FILLED);
    cv::circle(picture.rgb, centre, side * 2 / 5 - std::max(3, side / 200), cv::Scalar::all(0),
               cv::FILLED);
    cv::line(picture.rgb, centre, {side - 5, 9}, {200, 0, 0});
    cv::Mat1b mask;
    cv::inRange(picture.rgb, cv::Scalar::all(0), cv::Scalar::all(254), mask);
    EXPECT_EQ(cv::countNonZero(SolveMatte(picture, mask, {}) != mask), 0) << side;
  }
}

TEST(Matte, ObeysTheBoxAndStrokes) {
  Scene scene(Disc(300, 7));
  Hints hints;
  hints.box = cv::Rect2d(0, 0, 200, 300);
  scene.mask.colRange(200, 300) = 0;
  hints.strokes = {{.is_object = false, .points = {{150, 30}}, .width = 20}};
  cv::circle(scene.mask, {150, 30}, 11, 0, cv::FILLED);
  const cv::Mat1b matte = SolveMatte(scene.picture, scene.mask, hints);
  EXPECT_EQ(cv::countNonZero(matte.colRange(200, 300)), 0);
  EXPECT_EQ(cv::countNonZero(matte(cv::Rect(148, 21, 4, 18))), 0);
}

TEST(Matte, OfACutOutIsItsOwnAlpha) {
  Scene scene(Disc(200, 5));
  scene.picture.alpha = scene.truth;
  EXPECT_TRUE(Equal(SolveMatte(scene.picture, scene.truth != 0, {}), scene.truth));
}

TEST(Matte, LeavesDegenerateCutsAlone) {
  for (const cv::Size size : {cv::Size(1, 1), cv::Size(1, 40), cv::Size(40, 1), cv::Size(9, 9)}) {
    for (const int filled : {0, size.area() / 2, size.area()}) {
      cv::Mat1b mask = cv::Mat1b::zeros(size);
      std::fill_n(mask.data, filled, 255);
      Picture picture{cv::Mat3b(size, {9, 9, 9}), {}};
      picture.rgb.setTo(cv::Scalar(200, 90, 9), mask);
      EXPECT_TRUE(Equal(SolveMatte(picture, mask, {}), mask)) << size << filled;
    }
  }
}

TEST(Matte, StopsWhenAsked) {
  const Scene scene(Disc(100, 5));
  int polls = 0;
  Context context;
  context.should_stop = [&] { return ++polls > 12; };
  EXPECT_THROW(SolveMatte(scene.picture, scene.mask, {}, context), Interrupted);
}

}  // namespace
}  // namespace kerf
