#include "server/codec/encode.h"

#include <opencv2/imgproc.hpp>

#include "server/codec/cutout.h"
#include "server/codec/decode.h"
#include "server/codec/overlay.h"
#include "tests/codec/files.h"

namespace kerf {
namespace {

TEST(Encode, PngsReadBackExactlyOnAnyNumberOfThreads) {
  for (const cv::Size size :
       {cv::Size(1, 1), cv::Size(1, 700), cv::Size(300'000, 2), cv::Size(701, 500)}) {
    const cv::Mat1b grey = Noise(size, CV_8UC1);
    const cv::Mat1w labels = Noise(size, CV_16UC1);
    EXPECT_EQ(Difference(LoadPng(EncodeGreyPng(grey)), grey), 0) << size;
    EXPECT_EQ(Difference(LoadPng(EncodeLabelPng(labels)), labels), 0) << size;

    const Picture picture{Gradient(size, 3), grey};
    cv::Mat rgba;
    cv::merge(std::vector<cv::Mat>{picture.rgb, picture.alpha}, rgba);
    const std::string file = EncodePicture(picture, OutputFormat::kPng, 90).value();
    EXPECT_EQ(Difference(LoadPng(file), rgba), 0) << size;
    EXPECT_TRUE(file == EncodePicture(picture, OutputFormat::kPng, 90, ThreadedContext()).value());
  }
}

TEST(Encode, GrainyPngsReadBackExactlyAndAreNoLargerThanTheirPixels) {
  for (const int levels : {2, 3, 9, 256}) {
    for (const int width : {333, 334, 335}) {
      cv::Mat3b rgb(400, width);
      cv::RNG(levels).fill(rgb, cv::RNG::UNIFORM, 0, levels);
      Noise({width, 3}, CV_8UC3).copyTo(rgb.rowRange(100, 103));  // Bytes that a sample may miss.
      const std::string file = EncodePicture({rgb, {}}, OutputFormat::kPng, 90).value();
      EXPECT_EQ(Difference(LoadPng(file), rgb), 0) << levels << " levels, width " << width;
      EXPECT_LT(file.size(), 3.1 * rgb.total());
    }
  }
}

TEST(Encode, APngDoesNotDependOnWhereItsMemoryLies) {
  const cv::Mat1b mask = cv::Mat1b::zeros(4, 4);
  const std::string first = EncodeGreyPng(mask);
  std::vector<std::string> ballast;
  for (int trial = 0; trial < 300; ++trial) {
    ballast.emplace_back(90'000, 'x');
    ASSERT_EQ(EncodeGreyPng(mask), first) << trial;
  }
}

TEST(Encode, MasksComeOutSmall) {
  cv::Mat1b mask(1500, 2000, uint8_t{0});
  cv::circle(mask, {900, 700}, 600, 255, cv::FILLED);
  const std::string file = EncodeGreyPng(mask);
  EXPECT_LT(file.size(), 30'000);
  EXPECT_EQ(Difference(LoadPng(file), mask), 0);
}

TEST(Encode, RefusesWhatAFormatCannotHold) {
  const Picture wide{cv::Mat3b::zeros(1, 70'000), {}};
  EXPECT_THAT(EncodePicture(wide, OutputFormat::kWebp, 90), IsRefused("16383"));
  EXPECT_THAT(EncodePicture(wide, OutputFormat::kJpeg, 90), IsRefused("65500"));
  const Picture clear{cv::Mat3b::zeros(2, 2), cv::Mat1b::zeros(2, 2)};
  EXPECT_THAT(EncodePicture(clear, OutputFormat::kJpeg, 90), IsRefused("transparency"));
}

TEST(Encode, StopsWhenAsked) {
  for (const OutputFormat format : {OutputFormat::kPng, OutputFormat::kWebp, OutputFormat::kJpeg}) {
    int polls = 0;
    Context context;
    context.should_stop = [&] { return ++polls > 1; };
    EXPECT_THROW(EncodePicture({Gradient({99, 99}, 3), {}}, format, 90, context).IgnoreError(),
                 Interrupted);
  }
}

// A red disc with a soft edge, over green.
class CutoutTest : public testing::Test {
 protected:
  CutoutTest() {
    cv::circle(matte_, {50, 40}, 25, 255, cv::FILLED);
    cv::blur(matte_, matte_, {5, 5});
    picture_.rgb.forEach([&](cv::Vec3b& pixel, const int* at) {
      const double share = matte_(at[0], at[1]) / 255.0;
      pixel = cv::Vec3d(kRed) * share + cv::Vec3d(10, 220, 30) * (1 - share);
    });
  }

  Picture Cut() {
    cutout_ = EncodeCutout(picture_, matte_, options_).value();
    Picture cut = DecodeImage(cutout_.file).value();
    EXPECT_EQ(cut.rgb.size(), cutout_.size);
    return cut;
  }

  // How far the visible pixels stray from the disc's colour.
  static double Fringe(const Picture& cut) {
    return cv::norm(cut.rgb, cv::Mat3b(cut.rgb.size(), kRed), cv::NORM_INF, cut.alpha > 20);
  }

  static inline const cv::Vec3b kRed{200, 40, 40};
  cv::Mat1b matte_ = cv::Mat1b::zeros(90, 160);
  Picture picture_{cv::Mat3b(90, 160), {}};
  CutoutOptions options_;
  Cutout cutout_;
};

TEST_F(CutoutTest, HasTheMatteAndNoTraceOfTheBackground) {
  const Picture cut = Cut();
  EXPECT_EQ(Difference(cut.alpha, matte_), 0);
  EXPECT_LE(Fringe(cut), 10);
  EXPECT_EQ(cut.rgb(40, 50), kRed);
  EXPECT_EQ(cv::norm(LoadPng(cutout_.file), cv::NORM_INF, matte_ == 0), 0);
}

TEST_F(CutoutTest, WebpKeepsTheMatteExactly) {
  options_.format = OutputFormat::kWebp;
  const Picture cut = Cut();
  EXPECT_EQ(Difference(cut.alpha, matte_), 0);
  EXPECT_LE(Fringe(cut), 20);
}

TEST_F(CutoutTest, GoesOverAColourOrInJpegOverWhite) {
  options_.format = OutputFormat::kJpeg;
  EXPECT_EQ(Cut().rgb(5, 150), cv::Vec3b(255, 255, 255));
  options_.format = OutputFormat::kPng;
  options_.background = kRed;
  const Picture cut = Cut();
  EXPECT_TRUE(cut.alpha.empty());
  EXPECT_LE(Difference(cut.rgb, cv::Mat3b(matte_.size(), kRed)), 5);
}

TEST_F(CutoutTest, CropsWithAMarginThatMayOverhang) {
  options_.crop = true;
  options_.margin = 20;
  const Picture cut = Cut();
  EXPECT_EQ(cutout_.source, cv::Rect(3, -7, 95, 95));
  EXPECT_EQ(cv::boundingRect(cut.alpha), cv::Rect(20, 20, 55, 55));
  matte_ = 0;
  EXPECT_EQ(Cut().rgb.size(), matte_.size());
}

TEST_F(CutoutTest, ShrinksWithoutADarkRimAndNeverEnlarges) {
  options_.max_width = 1000;
  EXPECT_EQ(Cut().rgb.size(), matte_.size());
  options_.max_height = 27;
  const Picture cut = Cut();
  EXPECT_EQ(cut.rgb.size(), cv::Size(48, 27));
  EXPECT_LE(Fringe(cut), 14);
  EXPECT_NEAR(cv::mean(cut.alpha)[0], cv::mean(matte_)[0], 0.5);
}

TEST_F(CutoutTest, LeavesTheColoursOfTheSourcesOwnSoftEdge) {
  picture_.alpha = matte_;
  EXPECT_EQ(cv::norm(Cut().rgb, picture_.rgb, cv::NORM_INF, matte_), 0);
}

TEST_F(CutoutTest, NamesAnOptionOutOfRange) {
  options_.margin = -1;
  EXPECT_THAT(EncodeCutout(picture_, matte_, options_), IsRefused("margin is -1"));
}

TEST(Overlay, DimsTheBackgroundAndOutlinesEachObjectInItsOwnColour) {
  const Picture picture{cv::Mat3b(700, 800, {120, 120, 120}), {}};
  std::vector<cv::Mat1b> masks = {cv::Mat1b::zeros(700, 800), cv::Mat1b::zeros(700, 800)};
  masks[0](cv::Rect(100, 100, 200, 500)) = 255;
  masks[1](cv::Rect(500, 100, 200, 500)) = 255;
  const cv::Mat3b one = DrawObjects(picture, {masks[0]}).rgb;
  EXPECT_EQ(one(300, 200), picture.rgb(300, 200));
  EXPECT_LT(one(300, 400)[1], 80);
  const cv::Mat3b both = DrawObjects(picture, masks).rgb;
  EXPECT_GT(cv::norm(both(300, 100), both(300, 500)), 200);
  // No seam where strips meet.
  EXPECT_EQ(Difference(both.rowRange(110, 590), cv::repeat(both.row(110), 480, 1)), 0);
  EXPECT_EQ(Difference(both, DrawObjects(picture, masks, ThreadedContext()).rgb), 0);
}

TEST(Overlay, DrawsRegionBordersAndShowsTransparency) {
  Picture picture{cv::Mat3b(40, 60, {0, 90, 0}), cv::Mat1b(40, 60, 255)};
  cv::Mat1w labels = cv::Mat1w::zeros(40, 60);
  labels.colRange(30, 60) = 1;
  picture.alpha.colRange(30, 60) = 0;
  const Picture overlay = DrawRegions(picture, labels, MeasureRegions(picture, labels, 2));
  EXPECT_TRUE(overlay.alpha.empty());
  EXPECT_EQ(overlay.rgb(20, 10), picture.rgb(20, 10));
  EXPECT_GT(overlay.rgb(20, 29)[0], 240);
  EXPECT_NE(overlay.rgb(4, 44), overlay.rgb(4, 52));
}

}  // namespace
}  // namespace kerf
