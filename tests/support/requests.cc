#include "tests/support/requests.h"

#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "google/protobuf/text_format.h"

namespace kerf {

TwoDiscs::TwoDiscs(cv::Size size) : rgb(size, cv::Vec3b(30, 60, 150)) {
  const cv::Scalar colours[] = {{200, 30, 30}, {210, 200, 40}};
  for (int disc = 0; disc < 2; ++disc) {
    truth[disc] = cv::Mat1b::zeros(size);
    const cv::Point centre(size.width * (1 + 2 * disc) / 4, size.height / 2);
    cv::circle(truth[disc], centre, size.width / (6 + 2 * disc), 255, cv::FILLED);
    rgb.setTo(colours[disc], truth[disc]);
  }
  cv::Mat3b noise(size);
  cv::RNG(1).fill(noise, cv::RNG::UNIFORM, 0, 16);
  rgb += noise;
}

v1::SegmentRequest TwoDiscs::Request() const { return RawRequest(rgb); }

v1::SegmentRequest TwoDiscs::BoxRequest(const std::string& outputs) const {
  v1::SegmentRequest request = With(Request(), "outputs {" + outputs + "}");
  AddBox(request, 0);
  return request;
}

v1::Target& TwoDiscs::AddBox(v1::SegmentRequest& request, int disc) const {
  const cv::Rect tight = cv::boundingRect(truth[disc]);
  const double slack = 0.07 * tight.width;
  v1::Target& target = *request.mutable_objects()->add_targets();
  target.mutable_box()->set_x(tight.x - slack);
  target.mutable_box()->set_y(tight.y - slack);
  target.mutable_box()->set_width(tight.width + 2 * slack);
  target.mutable_box()->set_height(tight.height + 2 * slack);
  return target;
}

v1::SegmentRequest With(v1::SegmentRequest request, const std::string& fields) {
  EXPECT_TRUE(google::protobuf::TextFormat::MergeFromString(fields, &request)) << fields;
  return request;
}

v1::SegmentRequest RawRequest(const cv::Mat3b& rgb) {
  v1::SegmentRequest request;
  v1::RawPixels& raw = *request.mutable_image()->mutable_raw();
  raw.set_width(rgb.cols);
  raw.set_height(rgb.rows);
  raw.set_data(rgb.ptr<char>(), 3 * rgb.total());
  return request;
}

v1::SegmentRequest EndlessRequest() {
  const TwoDiscs scene({1000, 1000});
  v1::SegmentRequest request =
      With(scene.Request(), "objects { method: OBJECT_METHOD_NCST } outputs { alpha_png: true }");
  for (int i = 0; i < 256; ++i) {
    request = With(std::move(request),
                   "objects { targets { box { x: 9 y: 9 width: 980 height: 980 } } }");
  }
  return request;
}

cv::Mat1b RawMask(const v1::SegmentResponse& response, int object) {
  cv::Mat1b mask(static_cast<int>(response.height()), static_cast<int>(response.width()),
                 uint8_t{0});
  const std::string& bytes = response.objects().at(object).labels_raw();
  EXPECT_EQ(bytes.size(), mask.total());
  bytes.copy(mask.ptr<char>(), mask.total());
  return mask;
}

double Iou(const cv::Mat1b& a, const cv::Mat1b& b) {
  return static_cast<double>(cv::countNonZero(a & b)) / cv::countNonZero(a | b);
}

std::string Outputs(v1::SegmentResponse response) {
  response.clear_request_id();
  response.clear_timings();
  return response.SerializeAsString();
}

}  // namespace kerf
