// Generated pictures with known truth, and requests about them.
#pragma once

#include <opencv2/core/mat.hpp>
#include <string>

#include "kerf/v1/kerf.pb.h"

namespace kerf {

// A noisy red disc and a noisy yellow one, side by side on noisy blue.
struct TwoDiscs {
  explicit TwoDiscs(cv::Size size = {160, 96});

  // A request for regions, with raw pixels.
  v1::SegmentRequest Request() const;
  // A request for the first disc, by its box, with `outputs` in protobuf's text format.
  v1::SegmentRequest BoxRequest(const std::string& outputs = "labels_raw: true") const;
  // Adds a target with a loose box around that disc.
  v1::Target& AddBox(v1::SegmentRequest& request, int disc) const;

  cv::Mat3b rgb;
  cv::Mat1b truth[2];
};

// Merges in fields written in protobuf's text format.
v1::SegmentRequest With(v1::SegmentRequest request, const std::string& fields);

v1::SegmentRequest RawRequest(const cv::Mat3b& rgb);

// Keeps a worker busy for minutes, unless it is stopped. It counts as a large job.
v1::SegmentRequest EndlessRequest();

// The labels_raw of an object.
cv::Mat1b RawMask(const v1::SegmentResponse& response, int object = 0);

double Iou(const cv::Mat1b& a, const cv::Mat1b& b);

// Serialised without the request id and the timings, which differ from call to call.
std::string Outputs(v1::SegmentResponse response);

}  // namespace kerf
