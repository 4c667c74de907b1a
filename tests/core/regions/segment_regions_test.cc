#include "core/regions/segment_regions.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <opencv2/imgproc.hpp>
#include <string>
#include <vector>

#include "core/regions/partition.h"

namespace kerf {
namespace {

using testing::HasSubstr;

const cv::Vec3b kRed(200, 30, 30);
const cv::Vec3b kBlue(30, 60, 200);

cv::Mat3b Noise(cv::Size size) {
  cv::Mat3b rgb(size);
  cv::RNG(1).fill(rgb, cv::RNG::UNIFORM, 0, 256);
  return rgb;
}

// Overlapping discs of random colours, with grain. The layout scales with the size.
cv::Mat3b Discs(cv::Size size, int seed = 1) {
  cv::RNG random(seed);
  cv::Mat3b rgb(size, cv::Vec3b(120, 130, 140));
  for (int disc = 0; disc < 14; ++disc) {
    cv::Vec3d place;
    cv::Vec3b colour;
    random.fill(place, cv::RNG::UNIFORM, 0, 1);
    random.fill(colour, cv::RNG::UNIFORM, 0, 230);
    cv::circle(rgb, cv::Point2d(place[0] * size.width, place[1] * size.height),
               cvRound((0.08 + 0.15 * place[2]) * size.height), colour, cv::FILLED);
  }
  return rgb + Noise(size) / 12;
}

// Also checks what holds for every result: connected regions, numbered in scan order.
RegionResult Segment(const Picture& picture, const RegionOptions& options = {},
                     const Context& context = {}) {
  RegionResult result = SegmentRegions(picture, options, context).value();
  EXPECT_EQ(result.labels.size(), picture.rgb.size());
  const Partition pieces = FlatZones(result.labels);
  EXPECT_EQ(pieces.count, result.region_count);
  EXPECT_EQ(cv::countNonZero(pieces.ids != cv::Mat1i(result.labels)), 0);
  return result;
}

int Differences(const cv::Mat& a, const cv::Mat& b) { return cv::countNonZero(a != b); }

// The share of the picture that lies in the `coarse` region that holds most of its `fine` one.
double Nesting(const cv::Mat1w& fine, const cv::Mat1w& coarse) {
  std::map<int, std::map<int, int>> overlaps;
  for (int pixel = 0; pixel < fine.size().area(); ++pixel) ++overlaps[fine(pixel)][coarse(pixel)];
  double nested = 0;
  for (const auto& [label, areas] : overlaps) {
    nested += std::ranges::max_element(areas, {}, [](auto entry) { return entry.second; })->second;
  }
  return nested / fine.size().area();
}

class EachMethod : public testing::TestWithParam<RegionMethod> {
 protected:
  const RegionOptions options_ = {.method = GetParam()};
};

std::string MethodName(const testing::TestParamInfo<RegionMethod>& info) {
  return std::array{"Auto", "MultiComponent", "MapMl"}[info.index];
}

INSTANTIATE_TEST_SUITE_P(Regions, EachMethod,
                         testing::Values(RegionMethod::kAuto, RegionMethod::kMultiComponent,
                                         RegionMethod::kMapMl),
                         MethodName);

TEST_P(EachMethod, AFlatPictureIsOneRegion) {
  for (const cv::Size size : {cv::Size(1, 1), {1, 2}, {500, 1}, {1, 500}, {3, 3}, {301, 203}}) {
    for (const cv::Vec3b& colour : {kRed, cv::Vec3b::all(0), cv::Vec3b::all(255)}) {
      EXPECT_EQ(Segment({cv::Mat3b(size, colour), {}}, options_).region_count, 1) << size;
    }
  }
}

TEST_P(EachMethod, TwoFlatColoursAreCutExactly) {
  for (const cv::Size size : {cv::Size(2, 1), {9, 1}, {3000, 1}, {8, 8}, {64, 64}, {333, 201}}) {
    cv::Mat3b rgb(size, kRed);
    cv::Mat1w truth(size, 0);
    const cv::Range right((size.width + 1) / 3, size.width);
    rgb.colRange(right) = kBlue;
    truth.colRange(right) = 1;
    EXPECT_EQ(Differences(Segment({rgb, {}}, options_).labels, truth), 0) << size;
    EXPECT_EQ(Differences(Segment({rgb.t(), {}}, options_).labels, truth.t()), 0) << size;
  }
}

TEST_P(EachMethod, ALargeGreyDiscIsCutAtFullResolution) {
  cv::Mat1b disc(777, 1033, uint8_t{0});
  cv::circle(disc, {460, 390}, 233, 1, cv::FILLED);
  cv::Mat3b rgb(disc.size(), cv::Vec3b::all(40));
  rgb.setTo(cv::Scalar::all(190), disc);
  EXPECT_EQ(Differences(Segment({rgb, {}}, options_).labels, cv::Mat1w(disc)), 0);
}

TEST_P(EachMethod, NoiseOfAnyShapeGivesValidRegions) {
  for (const cv::Size size : {cv::Size(2, 2), {1, 37}, {700, 1}, {2, 900}, {7, 7}, {33, 31}}) {
    Segment({Noise(size), {}}, options_);
  }
  const RegionResult result = Segment({Noise({160, 120}), {}}, options_);
  EXPECT_LE(result.region_count, 5);
  EXPECT_EQ(result.stop_reason, StopReason::kConverged);
}

TEST_P(EachMethod, TransparentPixelsAreARegionWhateverTheyHide) {
  cv::Mat1b alpha(90, 120, uint8_t{0});
  cv::circle(alpha, {60, 45}, 30, 255, cv::FILLED);
  for (const cv::Vec3b& colour : {cv::Vec3b::all(0), cv::Vec3b::all(255), kRed}) {
    for (cv::Mat3b rgb : {cv::Mat3b(alpha.size(), colour), Noise(alpha.size())}) {
      rgb.setTo(colour, alpha);
      EXPECT_EQ(Differences(Segment({rgb, alpha}, options_).labels, cv::Mat1w(alpha / 255)), 0);
    }
  }
}

TEST_P(EachMethod, NeitherTaskOrderNorRowPaddingChangesTheResult) {
  const cv::Mat3b padded = Discs({910, 700})(cv::Rect(3, 2, 901, 695));
  Context backwards;
  backwards.run_parallel = [](int count, const std::function<void(int)>& task) {
    while (count > 0) task(--count);
  };
  RegionOptions options = options_;
  options.max_iterations = 2;
  EXPECT_EQ(Differences(SegmentRegions({padded, {}}, options, backwards)->labels,
                        Segment({padded.clone(), {}}, options).labels),
            0);
}

TEST_P(EachMethod, ReportsEachRound) {
  std::vector<Iteration> rounds;
  Context context;
  context.on_iteration = [&](const Iteration& round) {
    rounds.push_back(round);
    const cv::Mat1b preview = round.preview({80, 60});
    EXPECT_EQ(preview.size(), cv::Size(80, 60));
    EXPECT_LT(cv::norm(preview, cv::NORM_INF), round.labels);
    EXPECT_GT(cv::countNonZero(preview), 0);
  };
  const RegionResult result = Segment({Discs({160, 120}), {}}, options_, context);
  ASSERT_EQ(rounds.size(), result.iterations);
  for (int index = 0; index < result.iterations; ++index) {
    EXPECT_EQ(rounds[index].index, index + 1);
    EXPECT_GT(rounds[index].data_energy, 0);
    EXPECT_GT(rounds[index].pair_energy, 0);
    EXPECT_GE(rounds[index].components, rounds[index].labels);
  }
}

TEST_P(EachMethod, StopsAtWhicheverCheckpointIsAsked) {
  const Picture picture = {Discs({64, 48}), {}};
  int polls = 0;
  int limit = std::numeric_limits<int>::max();
  Context context;
  context.should_stop = [&] { return ++polls >= limit; };
  Segment(picture, options_, context);
  const int total = polls;
  for (const int stop_at : {1, total / 3, total / 2, total}) {
    polls = 0;
    limit = stop_at;
    EXPECT_THROW(SegmentRegions(picture, options_, context).IgnoreError(), Interrupted);
    EXPECT_EQ(polls, stop_at);
  }
}

std::vector<Iteration> Rounds(const cv::Mat3b& rgb, const RegionOptions& options) {
  std::vector<Iteration> rounds;
  Context context;
  context.on_iteration = [&](const Iteration& round) { rounds.push_back(round); };
  Segment({rgb, {}}, options, context);
  return rounds;
}

TEST(Regions, MultiComponentNeverGainsALabel) {
  for (int seed = 1; seed <= 8; ++seed) {
    int labels = 10;
    for (const Iteration& round :
         Rounds(Discs({120, 90}, seed),
                {.method = RegionMethod::kMultiComponent, .gamma = 20.0 * seed * seed})) {
      EXPECT_LE(round.labels, labels) << "seed " << seed;
      labels = round.labels;
    }
  }
}

TEST(Regions, SeparatePiecesAreComponentsOfOneLabelExceptInMapMl) {
  cv::Mat3b rgb(40, 200, kRed);
  for (int x = 10; x < 200; x += 40) rgb(cv::Rect(x, 10, 20, 20)) = kBlue;
  const Iteration shared = Rounds(rgb, {.method = RegionMethod::kMultiComponent}).back();
  EXPECT_EQ(shared.labels, 2);
  EXPECT_EQ(shared.components, 6);
  EXPECT_EQ(Rounds(rgb, {.method = RegionMethod::kMapMl}).back().labels, 6);
}

TEST(Regions, GammaAndTheCapOnRoundsTakeEffect) {
  const Picture picture = {Discs({120, 90}), {}};
  RegionOptions options = {.method = RegionMethod::kMapMl, .max_iterations = 1, .gamma = 100'000};
  const RegionResult smooth = Segment(picture, options);
  EXPECT_EQ(smooth.iterations, 1);
  EXPECT_EQ(smooth.stop_reason, StopReason::kMaxIterations);
  options.gamma = 10;
  EXPECT_GT(Segment(picture, options).region_count, smooth.region_count);
}

TEST(Regions, AutoGivesTheNumberAskedFor) {
  const Picture picture = {Discs({400, 300}), {}};
  for (const int count : {1, 2, 7, 50, 1000}) {
    EXPECT_EQ(Segment(picture, {.region_count = count}).region_count, count);
  }
  EXPECT_EQ(Segment({cv::Mat3b(99, 99, kRed), {}}, {.region_count = 5}).region_count, 1);
}

TEST(Regions, CoarserResultsJoinFinerOnes) {
  const Picture picture = {Discs({240, 180}), {}};
  const RegionResult finest = Segment(picture, {.coarseness = 0});
  RegionResult finer = finest;
  for (const double coarseness : {0.25, 0.5, 0.75, 1.0}) {
    const RegionResult coarser = Segment(picture, {.coarseness = coarseness});
    EXPECT_LE(coarser.region_count, finer.region_count);
    EXPECT_GT(Nesting(finer.labels, coarser.labels), 0.99);
    finer = coarser;
  }
  EXPECT_LT(4 * finer.region_count, finest.region_count);
}

TEST(Regions, AutoAgreesWithTheThumbnail) {
  const cv::Mat3b rgb = Discs({1500, 1100});
  cv::Mat3b thumbnail;
  cv::resize(rgb, thumbnail, {300, 220}, 0, 0, cv::INTER_AREA);
  const cv::Mat1w small = Segment({thumbnail, {}}).labels;
  cv::Mat1w large;
  cv::resize(SegmentRegions({rgb, {}}, {})->labels, large, small.size(), 0, 0,
             cv::INTER_NEAREST_EXACT);
  EXPECT_GT(cv::norm(small, cv::NORM_INF), 8);
  EXPECT_GT(Nesting(small, large), 0.97);
  EXPECT_GT(Nesting(large, small), 0.97);
}

TEST(Regions, AutoSeparatesTexturesOfTheSameColours) {
  cv::Mat3b rgb(200, 300);
  cv::Mat1w truth(rgb.size());
  for (int y = 0; y < rgb.rows; ++y) {
    for (int x = 0; x < rgb.cols; ++x) {
      truth(y, x) = x < 140 ? 0 : 1;
      rgb(y, x) = cv::Vec3b::all((x < 140 ? x : y) % 4 < 2 ? 80 : 150);
    }
  }
  const RegionResult result = Segment({rgb + Noise(rgb.size()) / 6, {}}, {.region_count = 2});
  EXPECT_LT(Differences(result.labels, truth), 0.03 * static_cast<double>(rgb.total()));
}

TEST(Regions, RefusesOptionsOutOfRangeByName) {
  const auto refusal = [](const RegionOptions& options) {
    const absl::Status status = SegmentRegions({Noise({4, 4}), {}}, options).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
    return std::string(status.message());
  };
  EXPECT_THAT(refusal({.max_iterations = 0}), HasSubstr("max_iterations is 0"));
  EXPECT_EQ(refusal({.coarseness = 1.5}), "coarseness is 1.5, but must be from 0 to 1");
  EXPECT_THAT(refusal({.coarseness = std::nan("")}), HasSubstr("coarseness"));
  EXPECT_THAT(refusal({.region_count = 65536}), HasSubstr("region_count"));
  EXPECT_THAT(refusal({.gamma = -1}), HasSubstr("gamma"));
}

}  // namespace
}  // namespace kerf
