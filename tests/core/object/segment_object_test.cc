#include "core/object/segment_object.h"

#include <gmock/gmock.h>

#include <cmath>
#include <vector>

#include "core/object/strokes.h"
#include "tests/core/instruction_sets.h"
#include "tests/core/object/scenes.h"

namespace kerf {
namespace {

class EachObjectMethod : public testing::TestWithParam<ObjectMethod> {
 protected:
  const ObjectOptions options_ = {.method = GetParam(), .want_confidence = true};
};

std::string MethodName(const testing::TestParamInfo<ObjectMethod>& info) {
  return std::array{"Auto", "Ncst", "GrabCut"}[info.index];
}

INSTANTIATE_TEST_SUITE_P(, EachObjectMethod,
                         testing::Values(ObjectMethod::kAuto, ObjectMethod::kNcst,
                                         ObjectMethod::kGrabCut),
                         MethodName);

TEST_P(EachObjectMethod, CutsOutTheObjectInABox) {
  OnEachInstructionSet([&] {
    const Staged staged = Ellipse();
    EXPECT_GT(Iou(Cut(staged.picture, InBox(staged.box), options_), staged.truth), 0.93);
  });
}

TEST_P(EachObjectMethod, TakesABoxThatFillsTheFrame) {
  const Staged staged = Ellipse();
  EXPECT_GT(Iou(Cut(staged.picture, InBox({0, 0, 160, 120}), options_), staged.truth), 0.93);
}

TEST_P(EachObjectMethod, SettlesALargePictureAtFullResolution) {
  const Staged staged = Ellipse({1501, 1003}, 4);
  EXPECT_GT(Iou(Cut(staged.picture, InBox(staged.box), options_), staged.truth),
            GetParam() == ObjectMethod::kNcst ? 0.97 : 0.99);
}

TEST_P(EachObjectMethod, ReportsEachRound) {
  const Staged staged = Ellipse();
  std::vector<int> indices;
  cv::Mat1b preview;
  Context context;
  context.on_iteration = [&](const Iteration& round) {
    indices.push_back(round.index);
    EXPECT_TRUE(std::isfinite(round.data_energy));
    EXPECT_GT(round.pair_energy, 0);
    EXPECT_GT(round.kl_divergence, 0);
    preview = round.preview({80, 60});
  };
  const ObjectResult result = *SegmentObject(staged.picture, InBox(staged.box), options_, context);
  ASSERT_EQ(std::ssize(indices), result.iterations);
  EXPECT_EQ(indices.back(), result.iterations);
  EXPECT_NE(result.stop_reason, StopReason::kMaxIterations);
  EXPECT_GT(Iou(preview, Ellipse({80, 60}).truth), 0.85);
}

Hints RandomHints(cv::Size size, cv::RNG& random) {
  const auto point = [&] {
    return cv::Point2d(random.uniform(0.0, 1.0 * size.width),
                       random.uniform(0.0, 1.0 * size.height));
  };
  Hints hints;
  if (random(2)) hints.box = cv::Rect2d(point(), point()) + cv::Size2d(1.1, 0.1);
  if (random(2)) {
    hints.trimap = cv::Mat1b(size, kUnknown);
    for (int i = random(6); i > 0; --i) {
      hints.trimap(cv::Rect(cv::Rect2d(point(), point())) & cv::Rect({}, size)) =
          random(2) ? kObject : kBackground;
    }
  }
  for (int i = random(3); i > 0; --i)
    hints.strokes.push_back({random(2) == 1, {point(), point()}, 1});
  if (random(3) == 0) {
    hints.earlier_mask = cv::Mat1b(size, 0);
    cv::circle(hints.earlier_mask, point(), size.width / 3, 1, cv::FILLED);
  }
  return hints;
}

TEST_P(EachObjectMethod, NeverOverrulesAMark) {
  const std::array<cv::Size, 7> sizes = {
      {{1, 1}, {2, 1}, {1, 40}, {50, 2}, {5, 5}, {41, 33}, {420, 301}}};
  for (int seed = 0; seed < 70; ++seed) {
    SCOPED_TRACE(seed);
    cv::RNG random(seed + 1);
    const cv::Size size = sizes[seed < 6 ? 6 : seed % 6];
    const Picture picture =
        seed % 5 == 0 ? Picture{cv::Mat3b(size, kTeal), {}} : Ellipse(size).picture;
    const Hints hints = RandomHints(size, random);
    cv::Mat1b marks = hints.trimap.empty() ? cv::Mat1b(size, kUnknown) : hints.trimap.clone();
    PaintStrokes(hints.strokes, marks);

    const ObjectResult result = SegmentObject(picture, hints, options_).value();
    ASSERT_EQ(result.mask.size(), size);
    EXPECT_EQ(cv::countNonZero((result.mask != kObject) & (result.mask != kBackground)), 0);
    EXPECT_EQ(cv::countNonZero((marks != kUnknown) & (marks != result.mask)), 0);
    EXPECT_THAT(result.confidence, testing::AllOf(testing::Ge(0), testing::Le(1)));
  }
}

// Not by ncst, to which an edge is a texture of its own, some pixels wide.
TEST(SegmentObject, CutsTwoFlatColoursExactly) {
  for (const int side : {60, 300, 900}) {
    cv::Mat1b truth(side, side, uint8_t{0});
    truth(cv::Rect(side / 5, side / 4, side / 2, side / 3)) = 255;
    cv::circle(truth, {side * 3 / 5, side * 3 / 5}, side / 5, 255, cv::FILLED);
    cv::circle(truth, {side * 3 / 5, side * 3 / 5}, side / 12, 0, cv::FILLED);
    Picture picture = {cv::Mat3b(side, side, kTeal), {}};
    picture.rgb.setTo(kOrange, truth);
    const cv::Rect box = Grown(cv::boundingRect(truth), side / 15, truth.size());
    EXPECT_EQ(Differences(Cut(picture, InBox(box)), truth), 0) << side;
    EXPECT_EQ(Differences(Cut(picture, {}), truth), 0) << side;
    EXPECT_EQ(Differences(Cut(picture, InBox(box), {.method = ObjectMethod::kGrabCut}), truth), 0)
        << side;
  }
}

TEST(SegmentObject, PutsNoHaloOnASmallFlatObject) {
  for (const int radius : {10, 30, 50}) {
    cv::Mat1b truth(900, 1000, uint8_t{0});
    cv::circle(truth, {500, 400}, radius, 255, cv::FILLED);
    Picture picture = {cv::Mat3b(truth.size(), cv::Vec3b::all(255)), {}};
    picture.rgb.setTo(kOrange, truth);
    Hints hints;
    hints.strokes = {Click({500, 400}, true)};
    const ObjectResult result = *SegmentObject(picture, hints, {.want_confidence = true});
    EXPECT_EQ(Differences(result.mask, truth), 0) << radius;
    EXPECT_GT(result.confidence, 0.9) << radius;
  }
}

TEST(SegmentObject, CutsTwoFlatHalvesExactly) {
  cv::Mat1b truth(300, 400, uint8_t{0});
  truth.colRange(0, 200) = 255;
  Picture picture = {cv::Mat3b(truth.size(), kTeal), {}};
  picture.rgb.setTo(kOrange, truth);
  EXPECT_EQ(Differences(Cut(picture, InBox({0, 0, 200, 300})), truth), 0);
  EXPECT_EQ(Differences(Cut(picture, InBox({0, 0, 230, 300})), truth), 0);
}

TEST(SegmentObject, FindsNothingInOneFlatColour) {
  const Picture picture = {cv::Mat3b(90, 120, kTeal), {}};
  EXPECT_EQ(cv::countNonZero(Cut(picture, InBox({20, 20, 60, 50}))), 0);
  EXPECT_EQ(cv::countNonZero(Cut(picture, {})), 0);
}

TEST(SegmentObject, FindsAFaintOrSmallObjectInItsBox) {
  for (const auto& [radius, contrast] : {std::pair{30, 6}, {4, 80}, {10, 20}}) {
    cv::Mat1b truth(120, 160, uint8_t{0});
    cv::circle(truth, {70, 65}, radius, 255, cv::FILLED);
    Picture picture = {cv::Mat3b(truth.size(), cv::Vec3b::all(100)), {}};
    picture.rgb.setTo(cv::Vec3b::all(100 + contrast), truth);
    AddGrain(picture.rgb, 1);
    EXPECT_GT(Iou(Cut(picture, InBox({30, 20, 100, 85})), truth), 0.85) << radius;
  }
}

TEST(SegmentObject, TellsTexturesOfOneColourApart) {
  Staged staged = Ellipse({240, 200});
  staged.picture.rgb.forEach([&](cv::Vec3b& pixel, const int* at) {
    pixel = cv::Vec3b::all(at[staged.truth(at[0], at[1]) != 0 ? 0 : 1] / 2 % 2 == 0 ? 90 : 160);
  });
  AddGrain(staged.picture.rgb, 8);
  EXPECT_GT(Iou(Cut(staged.picture, InBox(staged.box)), staged.truth), 0.93);
}

TEST(SegmentObject, KeepsAThinPart) {
  Staged staged = Ellipse({900, 700}, 0);
  cv::Mat1b stalk(staged.truth.size(), 0);
  cv::line(stalk, {450, 350}, {480, 40}, 255, 2);
  stalk -= staged.truth;
  staged.picture.rgb.setTo(kOrange, stalk);
  AddGrain(staged.picture.rgb, 3);
  const cv::Mat1b mask = Cut(staged.picture, InBox({180, 20, 540, 560}));
  EXPECT_GT(cv::mean(mask, stalk)[0], 0.9 * 255);
  EXPECT_GT(Iou(mask, staged.truth | stalk), 0.99);
}

TEST(SegmentObject, LeavesAPaleProductsShadowBehind) {
  Staged staged = Ellipse({480, 400}, 0);
  cv::Mat3b& rgb = staged.picture.rgb = cv::Vec3b::all(250);
  cv::ellipse(rgb, {270, 290}, {150, 30}, 0, 0, 360, cv::Scalar::all(180), cv::FILLED);
  cv::GaussianBlur(rgb, rgb, {}, 10);
  rgb.setTo(cv::Vec3b::all(232), staged.truth);
  AddGrain(rgb, 1);
  EXPECT_GT(Iou(Cut(staged.picture, {}), staged.truth), 0.98);
}

TEST(SegmentObject, FindsTheMainObjectOnABusyGround) {
  const Staged staged = Ellipse({200, 150}, 25);
  EXPECT_GT(Iou(Cut(staged.picture, {}), staged.truth), 0.95);
}

TEST(SegmentObject, TransparentPixelsAreBackground) {
  Staged staged = Ellipse();
  staged.picture.alpha = cv::Mat1b(staged.truth.size(), 255);
  const cv::Rect hole(70, 50, 12, 12);
  staged.picture.alpha(hole) = 0;
  staged.truth(hole) = 0;
  const cv::Mat1b mask = Cut(staged.picture, InBox(staged.box));
  EXPECT_EQ(cv::countNonZero(mask(hole)), 0);
  EXPECT_GT(Iou(mask, staged.truth), 0.95);
}

TEST(SegmentObject, KeepsAnObjectThatIsAlreadyCutOut) {
  Staged staged = Ellipse();
  staged.picture.rgb.rowRange(0, 60) = kTeal;
  staged.picture.rgb.setTo(0, ~staged.truth);
  staged.picture.alpha = staged.truth;
  EXPECT_EQ(Differences(Cut(staged.picture, {}), staged.truth), 0);
}

TEST(SegmentObject, IsMoreConfidentOfAClearObject) {
  const auto confidence = [](double grain) {
    const Staged staged = Ellipse({160, 120}, grain);
    return SegmentObject(staged.picture, InBox(staged.box), {.want_confidence = true})->confidence;
  };
  EXPECT_GT(confidence(5), 0.9);
  EXPECT_LT(confidence(400), confidence(5) - 0.1);
}

TEST(SegmentObject, GivesTheSameBytesInAnyOrderOfWork) {
  const Staged staged = Ellipse({1400, 1000}, 40);
  Context backwards;
  backwards.run_parallel = [](int count, const std::function<void(int)>& task) {
    while (count-- > 0) task(count);
  };
  EXPECT_EQ(Differences(SegmentObject(staged.picture, InBox(staged.box), {}, backwards)->mask,
                        Cut(staged.picture, InBox(staged.box))),
            0);
}

TEST(SegmentObject, StopsWhenAsked) {
  const Staged staged = Ellipse();
  bool seen = false;
  Context context;
  context.on_iteration = [&](const Iteration&) { seen = true; };
  context.should_stop = [&] { return seen; };
  EXPECT_THROW(SegmentObject(staged.picture, InBox(staged.box), {}, context).IgnoreError(),
               Interrupted);
}

}  // namespace
}  // namespace kerf
