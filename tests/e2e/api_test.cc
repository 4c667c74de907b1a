// What callers get for good requests.
#include <opencv2/imgproc.hpp>

#include "server/codec/decode.h"
#include "server/codec/encode.h"
#include "tests/support/outcome_matchers.h"
#include "tests/support/requests.h"
#include "tests/support/server_process.h"

namespace kerf {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

Picture Decoded(const std::string& file) { return DecodeImage(file).value(); }

cv::Mat1b Grey(const std::string& file) {
  cv::Mat1b grey;
  cv::extractChannel(Decoded(file).rgb, grey, 0);
  return grey;
}

class Api : public testing::Test {
 protected:
  v1::SegmentResponse Segment(const v1::SegmentRequest& request) const {
    const Outcome outcome = caller_.Segment(request);
    EXPECT_THAT(outcome, Succeeded());
    return outcome.response;
  }
  cv::Mat1b Mask(const v1::SegmentRequest& request) const {
    return RawMask(Segment(With(request, "outputs { labels_raw: true }")));
  }

  const Caller caller_{SharedServer().address()};
  const TwoDiscs scene_;
};

TEST_F(Api, CutsAnObjectOutOfAFileAndDescribesIt) {
  v1::SegmentRequest request;
  request.mutable_image()->set_encoded(*EncodePicture({scene_.rgb, {}}, OutputFormat::kJpeg, 95));
  scene_.AddBox(request, 0).set_id("disc");
  const v1::SegmentResponse response = Segment(request);
  EXPECT_EQ(cv::Size(response.width(), response.height()), scene_.rgb.size());
  const v1::ObjectResult& object = response.objects().at(0);
  const cv::Mat1b mask = Grey(object.labels_png());
  EXPECT_GT(Iou(mask, scene_.truth[0]), 0.93);
  EXPECT_EQ(object.id(), "disc");
  EXPECT_EQ(object.segment().area(), cv::countNonZero(mask));
  const v1::Box& box = object.segment().box();
  EXPECT_EQ(cv::Rect(box.x(), box.y(), box.width(), box.height()), cv::boundingRect(mask));
  EXPECT_NEAR(object.segment().centroid().x(), 40.5, 1);
  EXPECT_NEAR(object.segment().mean_color().red(), 207, 10);
  EXPECT_NE(object.stop_reason(), v1::STOP_REASON_UNSPECIFIED);
  EXPECT_GT(response.timings().decode_ms() * response.timings().segment_ms(), 0);
}

TEST_F(Api, ReturnsOnlyWhatWasAskedFor) {
  const v1::SegmentResponse response = Segment(scene_.BoxRequest(""));
  const v1::ObjectResult& object = response.objects().at(0);
  EXPECT_GT(object.segment().area(), 0);
  EXPECT_EQ(object.labels_png() + object.labels_raw() + object.alpha_png() + object.cutout() +
                response.overlay(),
            "");
  EXPECT_FALSE(object.has_confidence() || object.segment().has_rle() ||
               object.segment().has_polygons());
}

TEST_F(Api, EveryOutputShowsTheSameObject) {
  const v1::SegmentResponse response = Segment(scene_.BoxRequest(R"(
      labels_png: true labels_raw: true confidence: true alpha_png: true
      cutout { crop: true margin: 3 } overlay { format: IMAGE_FORMAT_JPEG })"));
  const v1::ObjectResult& object = response.objects().at(0);
  const cv::Mat1b mask = RawMask(response);
  EXPECT_EQ(Iou(Grey(object.labels_png()), mask), 1);
  EXPECT_GT(Iou(Grey(object.alpha_png()) > 127, mask), 0.95);
  EXPECT_THAT(object.confidence(), testing::AllOf(testing::Gt(0.5), testing::Le(1)));
  const v1::Box& box = object.cutout_box();
  const cv::Rect shown(box.x(), box.y(), box.width(), box.height());
  EXPECT_NEAR(shown.width, object.segment().box().width() + 6, 4);
  EXPECT_GT(Iou(Decoded(object.cutout()).alpha > 127, mask(shown)), 0.95);
  EXPECT_THAT(response.overlay(), StartsWith("\xFF\xD8"));
  EXPECT_EQ(Decoded(response.overlay()).rgb.size(), mask.size());
}

TEST_F(Api, FramesACutoutAsAsked) {
  const std::string file = Segment(scene_.BoxRequest(R"(cutout {
      format: IMAGE_FORMAT_WEBP background { green: 255 } max_width: 80 })"))
                               .objects()
                               .at(0)
                               .cutout();
  EXPECT_THAT(file, StartsWith("RIFF"));
  const Picture cutout = Decoded(file);
  EXPECT_EQ(cutout.rgb.size(), cv::Size(80, 48));
  EXPECT_LT(cv::norm(cv::Vec3d(cutout.rgb(2, 70)) - cv::Vec3d(0, 255, 0)), 10);
}

TEST_F(Api, AMarginMayBeFarLargerThanThePicture) {
  const auto response = Segment(TwoDiscs({32, 20}).BoxRequest("cutout { crop: true margin: 900 }"));
  EXPECT_GT(Decoded(response.objects().at(0).cutout()).rgb.cols, 1800);
}

TEST_F(Api, ReadsRawPixelsInEveryLayout) {
  const std::string expected = Outputs(Segment(scene_.BoxRequest()));
  for (const auto& [layout, conversion] : {std::pair(v1::PIXEL_LAYOUT_BGR, cv::COLOR_RGB2BGR),
                                           std::pair(v1::PIXEL_LAYOUT_RGBA, cv::COLOR_RGB2RGBA),
                                           std::pair(v1::PIXEL_LAYOUT_BGRA, cv::COLOR_RGB2BGRA)}) {
    cv::Mat pixels;
    cv::cvtColor(scene_.rgb, pixels, conversion);
    v1::SegmentRequest request = scene_.BoxRequest();
    request.mutable_image()->mutable_raw()->set_layout(layout);
    request.mutable_image()->mutable_raw()->set_data(pixels.data,
                                                     pixels.total() * pixels.elemSize());
    EXPECT_EQ(Outputs(Segment(request)), expected) << layout;
  }
}

TEST_F(Api, HintsAndResultsFollowTheOrientationThatWasAskedFor) {
  cv::Mat3b stored;
  cv::rotate(scene_.rgb, stored, cv::ROTATE_90_COUNTERCLOCKWISE);
  std::string jpeg = *EncodePicture({stored, {}}, OutputFormat::kJpeg, 95);
  const char orientation_6[] =
      "\xFF\xE1\0\x22"
      "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
  jpeg.insert(2, orientation_6, sizeof orientation_6 - 1);
  v1::SegmentRequest request = scene_.BoxRequest();
  request.mutable_image()->set_encoded(jpeg);
  EXPECT_GT(Iou(Mask(request), scene_.truth[0]), 0.93);
  EXPECT_EQ(Mask(With(request, "image { stored_orientation: true }")).size(), stored.size());
}

TEST_F(Api, TakesATrimapOrStrokesOrNoHintAtAll) {
  cv::Mat1b trimap(scene_.rgb.size(), 0);
  cv::circle(trimap, {40, 48}, 34, 128, cv::FILLED);
  cv::circle(trimap, {40, 48}, 15, 255, cv::FILLED);
  v1::SegmentRequest request = scene_.Request();
  v1::Target& target = *request.mutable_objects()->add_targets();
  target.set_trimap(EncodeGreyPng(trimap));
  EXPECT_GT(Iou(Mask(request), scene_.truth[0]), 0.95);
  target.set_trimap(EncodeGreyPng((trimap == 255) / 255 + (trimap == 128) / 85));
  target.set_trimap_is_opencv_mask(true);
  EXPECT_GT(Iou(Mask(request), scene_.truth[0]), 0.95);

  EXPECT_GT(Iou(Mask(With(scene_.Request(), R"(objects { targets {
      strokes { points { x: 110 y: 48 } points { x: 130 y: 48 } width: 4 }
      strokes { points { x: 10 y: 8 } points { x: 150 y: 8 } background: true } } })")),
                scene_.truth[1]),
            0.9);
  const cv::Rect left(0, 0, 80, 96);
  EXPECT_GT(
      Iou(Mask(With(RawRequest(scene_.rgb(left).clone()), "objects {}")), scene_.truth[0](left)),
      0.9);
}

TEST_F(Api, CorrectsAnEarlierMaskGivenInAnyEncoding) {
  const v1::SegmentResponse first = Segment(
      scene_.BoxRequest("labels_raw: true labels_png: true rle: true polygons { tolerance: 0 }"));
  const v1::ObjectResult& object = first.objects().at(0);
  EXPECT_THAT(object.segment().rle().size(), ElementsAre(96, 160));
  v1::Mask masks[3];
  masks[0].set_png(object.labels_png());
  *masks[1].mutable_rle() = object.segment().rle();
  *masks[2].mutable_polygons() = object.segment().polygons();
  for (const v1::Mask& mask : masks) {
    v1::SegmentRequest request = With(
        scene_.Request(), "objects { targets { strokes { points { x: 120 y: 48 } width: 5 } } }");
    *request.mutable_objects()->mutable_targets(0)->mutable_earlier_mask() = mask;
    const cv::Mat1b corrected = Mask(request);
    EXPECT_EQ(Iou(corrected.colRange(0, 80), RawMask(first).colRange(0, 80)), 1);
    EXPECT_GT(Iou(corrected.colRange(80, 160), scene_.truth[1].colRange(80, 160)), 0.9);
  }
}

TEST_F(Api, EachOfSeveralObjectsHasItsOwnResultOrError) {
  for (const bool no_overlap : {false, true}) {
    v1::SegmentRequest request =
        With(scene_.BoxRequest("labels_raw: true alpha_png: true overlay {}"),
             R"(objects { targets { id: "lost" box { x: 900 y: 0 width: 5 height: 5 } } })");
    scene_.AddBox(request, 1);
    request.mutable_objects()->set_no_overlap(no_overlap);
    const v1::SegmentResponse response = Segment(request);
    ASSERT_EQ(response.objects_size(), 3);
    EXPECT_GT(Iou(RawMask(response, 0), scene_.truth[0]), 0.95);
    EXPECT_GT(Iou(RawMask(response, 2), scene_.truth[1]), 0.95);
    EXPECT_EQ(response.objects(1).id(), "lost");
    EXPECT_EQ(response.objects(1).error().code(), 3);
    EXPECT_THAT(response.objects(1).error().message(), HasSubstr("objects.targets[1]"));
  }
}

TEST_F(Api, WithoutOverlapAPixelGoesToItsMarkerOrElseTheSmallest) {
  const cv::Mat1b both = scene_.truth[0] | scene_.truth[1];
  v1::SegmentRequest request = With(scene_.Request(), R"(outputs { labels_raw: true }
      objects { no_overlap: true targets { strokes { points { x: 120.5 y: 48.5 } } } })");
  request.mutable_objects()->mutable_targets(0)->mutable_earlier_mask()->set_png(
      EncodeGreyPng(both));
  scene_.AddBox(request, 1);
  const v1::SegmentResponse response = Segment(request);
  EXPECT_EQ(cv::countNonZero(RawMask(response, 0) & RawMask(response, 1)), 0);
  EXPECT_GT(Iou(RawMask(response, 0), scene_.truth[0]), 0.95);
  EXPECT_GT(Iou(RawMask(response, 1), scene_.truth[1]), 0.95);
  EXPECT_EQ(RawMask(response, 0)(48, 120), 255);
}

TEST_F(Api, SaysWhenABoxWasClippedOrHoldsNothing) {
  const auto result = [&](const char* target) {
    return Segment(With(scene_.Request(), std::string("objects { targets {") + target + "} }"))
        .objects()
        .at(0);
  };
  const v1::ObjectResult clipped = result("box { x: -20 y: 10 width: 95 height: 76 }");
  EXPECT_TRUE(clipped.box_clipped());
  EXPECT_FALSE(clipped.no_object());
  const v1::ObjectResult painted_out = result(R"(box { x: 30 y: 40 width: 20 height: 20 }
      strokes { points { x: 40 y: 50 } width: 80 background: true })");
  EXPECT_FALSE(painted_out.box_clipped());
  EXPECT_TRUE(painted_out.no_object());
}

TEST_F(Api, AnImageAloneGivesItsRegions) {
  EXPECT_THAT(Segment(scene_.Request()).regions().labels_png(), StartsWith("\x89PNG"));
  const v1::SegmentResponse response = Segment(With(scene_.Request(), R"(
      regions { region_count: 3 } outputs { labels_raw: true rle: true polygons {} overlay {} })"));
  const v1::RegionsResult& regions = response.regions();
  ASSERT_EQ(regions.segments_size(), 3);
  cv::Mat1w labels(scene_.rgb.size());
  ASSERT_EQ(regions.labels_raw().size(), 2 * labels.total());
  regions.labels_raw().copy(labels.ptr<char>(), 2 * labels.total());
  EXPECT_GT(Iou(labels == 1, scene_.truth[0]), 0.9);
  EXPECT_EQ(regions.segments(2).area(), cv::countNonZero(labels == 2));
  EXPECT_EQ(regions.segments(0).polygons().pieces().at(0).holes_size(), 2);
  EXPECT_NE(regions.segments(2).rle().counts(), "");
  EXPECT_EQ(Decoded(response.overlay()).rgb.size(), labels.size());
}

TEST_F(Api, EveryMethodAnswersEvenForFlatAndTinyPictures) {
  for (const cv::Size size : {cv::Size(1, 1), cv::Size(1, 40), cv::Size(40, 1), cv::Size(24, 24)}) {
    const v1::SegmentRequest flat = RawRequest(cv::Mat3b(size, cv::Vec3b(90, 90, 90)));
    for (const std::string method : {"1", "2", "3"}) {
      EXPECT_EQ(Segment(With(flat, "regions { method: " + method + "}")).regions().segments_size(),
                1);
      const cv::Mat1b mask = Mask(With(flat, "objects { method: " + method + R"(
          targets { box { width: 40 height: 40 } strokes { points { x: 0.5 y: 0.5 } } } })"));
      EXPECT_EQ(mask(0, 0), 255) << size << " by method " << method;
    }
  }
}

TEST_F(Api, AStreamReportsEachStageAndRoundAndThenTheSameResult) {
  for (const v1::SegmentRequest& request : {scene_.BoxRequest(), scene_.Request()}) {
    const Outcome outcome = caller_.Stream(request, 40);
    ASSERT_THAT(outcome, Succeeded());
    std::vector<v1::Stage> stages;
    int rounds = 0;
    for (const v1::SegmentStreamResponse& event : outcome.events) {
      if (event.has_stage()) stages.push_back(event.stage());
      if (!event.has_iteration()) continue;
      const v1::Iteration& round = event.iteration();
      EXPECT_EQ(stages.back(), v1::STAGE_SEGMENT);
      EXPECT_EQ(round.index(), ++rounds);
      EXPECT_EQ(round.energy(), round.data_energy() + round.pair_energy());
      EXPECT_EQ(Grey(round.preview_png()).size(), cv::Size(40, 24));
    }
    EXPECT_THAT(stages, ElementsAre(v1::STAGE_QUEUED, v1::STAGE_DECODE, v1::STAGE_SEGMENT,
                                    v1::STAGE_ENCODE));
    EXPECT_GT(rounds, 0);
    EXPECT_TRUE(outcome.events.back().has_result());
    EXPECT_EQ(Outputs(outcome.response), Outputs(Segment(request)));
  }
}

TEST_F(Api, LargeRequestsAndRepliesReachAStockClient) {
  const TwoDiscs large({2400, 1800});
  v1::SegmentRequest request = large.BoxRequest();
  EXPECT_THAT(caller_.Segment(request), PastLimit("RESPONSE_BYTES", "SegmentStream"));

  const Outcome streamed = caller_.Stream(request);
  ASSERT_THAT(streamed, Succeeded());
  EXPECT_TRUE(streamed.events.back().chunk().last());
  EXPECT_GT(Iou(RawMask(streamed.response), large.truth[0]), 0.98);

  request.set_max_response_bytes(8 << 20);
  const Outcome whole =
      Caller(SharedServer().address(), {.receive_limit = 8 << 20}).Segment(request);
  EXPECT_TRUE(Outputs(whole.response) == Outputs(streamed.response)) << whole;
}

TEST_F(Api, ReflectionListsAndDescribesTheServices) {
  const auto ask = [&](const std::string& question) {
    const auto rpc = caller_.Open("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo");
    rpc->Send(question);
    return rpc->Receive();
  };
  const auto describe = [&](const std::string& symbol) {
    return ask(std::string{'\x22', static_cast<char>(symbol.size())} + symbol);
  };
  EXPECT_THAT(ask({'\x3A', '\0'}), HasSubstr("kerf.v1.SegmentationService"));
  EXPECT_THAT(describe("kerf.v1.SegmentationService"), HasSubstr("SegmentStreamRequest"));
  EXPECT_THAT(describe("grpc.health.v1.Health"), HasSubstr("HealthCheckRequest"));
}

}  // namespace
}  // namespace kerf
