// How a fuzzer states what must hold for every input.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <opencv2/core.hpp>
#include <string>

#include "absl/status/status.h"
#include "kerf/v1/kerf.pb.h"

namespace kerf {

inline void Require(bool holds, const std::string& promise) {
  if (holds) return;
  std::fprintf(stderr, "BROKEN PROMISE: %s\n", promise.c_str());
  std::abort();
}

inline bool Same(const cv::Mat& a, const cv::Mat& b) {
  return a.size() == b.size() && a.type() == b.type() && cv::norm(a, b, cv::NORM_INF) == 0;
}

// Whether it is OK. A failure must blame the input, in words that a caller's library can parse.
inline bool Accepted(const absl::Status& status) {
  if (status.ok()) return true;
  Require(absl::IsInvalidArgument(status) || absl::IsResourceExhausted(status),
          "bad input is refused as such: " + status.ToString());
  v1::Error error;
  error.set_message(std::string(status.message()));
  Require(!status.message().empty() && error.ParseFromString(error.SerializeAsString()),
          "a refusal is explained in UTF-8: " + status.ToString());
  return false;
}

}  // namespace kerf
