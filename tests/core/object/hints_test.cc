#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "core/object/marks.h"
#include "core/object/strokes.h"
#include "tests/core/object/scenes.h"

namespace kerf {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string Refusal(const Hints& hints, const ObjectOptions& options = {}) {
  const absl::Status status = SegmentObject(Ellipse().picture, hints, options).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
  return std::string(status.message());
}

Hints WithStrokes(std::vector<Stroke> strokes, Hints hints = {}) {
  hints.strokes = std::move(strokes);
  return hints;
}

TEST(Hints, BadOnesAreRefusedByName) {
  EXPECT_THAT(Refusal(InBox({200, 10, 20, 20})),
              AllOf(HasSubstr("200,10,20,20"), HasSubstr("outside"), HasSubstr("160x120")));
  EXPECT_THAT(Refusal(InBox({10, 10, -5, 20})), HasSubstr("positive width"));
  EXPECT_THAT(Refusal(InBox({0.6, 0.1, 0.5, 1})), HasSubstr("fractions of the image"));
  EXPECT_THAT(Refusal(InBox({NAN, 10, 5, 20})), HasSubstr("no pixel coordinate"));
  EXPECT_THAT(Refusal(WithStrokes({{true, {}, 1}})), HasSubstr("strokes[0] has no points"));
  EXPECT_THAT(Refusal(WithStrokes({Click({5, 5}, true, -1)})), HasSubstr("width -1"));
  EXPECT_THAT(Refusal(WithStrokes({Click({5, 5}, true), Click({500, 5}, true)})),
              HasSubstr("strokes[1] at 500,5 lies outside"));
  Hints hints;
  hints.trimap = cv::Mat1b(10, 20, kUnknown);
  EXPECT_THAT(Refusal(hints), AllOf(HasSubstr("trimap is 20x10"), HasSubstr("160x120")));
  EXPECT_THAT(Refusal({}, {.components = 9}), HasSubstr("components is 9"));
  EXPECT_THAT(Refusal({}, {.smoothness = NAN}), HasSubstr("smoothness"));
}

TEST(Hints, AnOverhangingBoxIsClippedAndReported) {
  const Staged staged = Ellipse();
  const ObjectResult result = *SegmentObject(staged.picture, InBox({-7.5, 10, 150, 200}), {});
  EXPECT_TRUE(result.box_clipped);
  EXPECT_GT(Iou(result.mask, staged.truth), 0.95);
  EXPECT_FALSE(SegmentObject(staged.picture, InBox({0, 0, 160, 120}), {})->box_clipped);
}

TEST(Hints, AClickOutsideTheBoxExtendsTheObject) {
  const Staged staged = Ellipse();
  const Hints short_box = InBox({35, 20, 70, 80});
  EXPECT_EQ(cv::countNonZero(Cut(staged.picture, short_box).colRange(105, 160)), 0);
  const cv::Mat1b mask = Cut(staged.picture, WithStrokes({Click({112, 66}, true)}, short_box));
  EXPECT_GT(Iou(mask, staged.truth), 0.95);
}

TEST(Hints, OneClickPicksOneOfTwoLikeObjects) {
  Picture picture = {cv::Mat3b(120, 240, kTeal), {}};
  cv::Mat1b left(picture.rgb.size(), 0);
  cv::circle(left, {60, 60}, 35, 255, cv::FILLED);
  picture.rgb.setTo(kOrange, left);
  cv::circle(picture.rgb, {170, 60}, 35, kOrange, cv::FILLED);
  AddGrain(picture.rgb, 8);
  EXPECT_GT(Iou(Cut(picture, WithStrokes({Click({65, 55}, true)})), left), 0.95);
}

TEST(Hints, AClickInABoxAddsThePartThatItIsOn) {
  Staged staged = Ellipse({320, 240}, 0);
  cv::Mat3b& rgb = staged.picture.rgb;
  const cv::Vec3b brown(120, 80, 40);
  cv::Mat1b hat(rgb.size(), 0);
  hat(cv::Rect(130, 30, 60, 45)) = 255;
  hat -= staged.truth;
  // The outside has the part's colour too, so that a box alone would leave it.
  rgb.colRange(0, 62) = brown;
  rgb.setTo(brown, hat);
  AddGrain(rgb, 8);
  const cv::Mat1b mask =
      Cut(staged.picture, WithStrokes({Click({160, 45}, true)}, InBox({70, 22, 180, 170})));
  EXPECT_GT(Iou(mask, staged.truth | hat), 0.97);
}

TEST(Correction, ChangesTheMaskAroundTheStrokeAlone) {
  Staged staged = Ellipse({320, 240}, 0);
  const cv::Rect missed(150, 30, 30, 45), extra(60, 130, 40, 40), untouched(280, 10, 20, 20);
  cv::Mat1b wanted = staged.truth.clone();
  wanted(missed) = 255;
  staged.picture.rgb.setTo(cv::Vec3b(200, 200, 60), wanted - staged.truth);
  AddGrain(staged.picture.rgb, 6);
  Hints hints = WithStrokes({Click({165, 45}, true), Click({70, 160}, false)});
  hints.earlier_mask = staged.truth.clone();
  hints.earlier_mask(extra) = 255;
  hints.earlier_mask(untouched) = 255;
  wanted(untouched) = 255;

  const cv::Mat1b mask = Cut(staged.picture, hints);
  EXPECT_LT(Differences(mask, wanted), 0.05 * Differences(hints.earlier_mask, wanted))
      << "extra in " << cv::boundingRect(mask - wanted) << ", missed in "
      << cv::boundingRect(wanted - mask);
  EXPECT_EQ(Differences(mask.colRange(200, 320), hints.earlier_mask.colRange(200, 320)), 0);
}

TEST(Correction, StrokesThatAgreeChangeNothing) {
  Hints hints = WithStrokes({Click({30, 30}, true), Click({140, 100}, false)});
  hints.earlier_mask = cv::Mat1b(120, 160, uint8_t{0});
  hints.earlier_mask(cv::Rect(10, 10, 60, 50)) = 255;
  EXPECT_EQ(Differences(Cut(Ellipse().picture, hints), hints.earlier_mask), 0);
}

TEST(PaintStrokes, MarksWhatTheBrushCovers) {
  for (int seed = 1; seed <= 40; ++seed) {
    cv::RNG random(seed);
    const cv::Point2d from(random.uniform(-5.0, 35.0), random.uniform(-5.0, 25.0));
    const cv::Point2d to(random.uniform(-5.0, 35.0), random.uniform(-5.0, 25.0));
    const double radius = random.uniform(0.0, 6.0);
    cv::Mat1b trimap(20, 30, kUnknown);
    PaintStrokes(std::array{Stroke{true, {from, to}, 2 * radius}}, trimap);
    for (int i = 0; i < 600; ++i) {
      const cv::Point2d centre = cv::Point2d(cv::Point(i % 30, i / 30)) + cv::Point2d(0.5, 0.5);
      const double along =
          std::clamp((centre - from).dot(to - from) / (to - from).dot(to - from), 0.0, 1.0);
      const double distance = cv::norm(from + along * (to - from) - centre);
      if (distance < std::max(radius, 0.5) - 1e-6) {
        ASSERT_EQ(trimap(i), kObject) << seed;
      } else if (distance > std::max(radius, 0.71)) {
        ASSERT_EQ(trimap(i), kUnknown) << seed;
      }
    }
  }
}

TEST(PaintStrokes, ALaterStrokeWins) {
  cv::Mat1b trimap(9, 9, kUnknown);
  PaintStrokes(std::array{Click({4.5, 4.5}, true, 1e9), Click({4, 4}, false, 0)}, trimap);
  EXPECT_EQ(cv::countNonZero(trimap == kObject), 80);
  EXPECT_EQ(trimap(4, 4), kBackground);
}

TEST(HalveMarks, KeepsThinMarksAndDropsConflicts) {
  const cv::Mat1b trimap = (cv::Mat1b(2, 7) << 128, 255, 0, 128, 0, 255, 128,  //
                            128, 128, 128, 128, 128, 128, 128);
  EXPECT_EQ(Differences(HalveMarks(trimap, {}), (cv::Mat1b(1, 4) << 255, 0, 128, 128)), 0);
}

}  // namespace
}  // namespace kerf
