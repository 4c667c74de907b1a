// Makes and reads image files for the codec's tests, with other libraries than the codec's own.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <opencv2/core.hpp>
#include <string>

#include "absl/status/statusor.h"
#include "core/context.h"

namespace kerf {

// Smooth, with no symmetry. 8 bits.
cv::Mat Gradient(cv::Size size, int channels);

cv::Mat Noise(cv::Size size, int type);

struct Metadata {
  int orientation = 1;
  std::string icc_profile{};
  bool cmyk = false;
};

// By libvips. `how` is a suffix with options: ".png[interlace]".
std::string Save(const cv::Mat& pixels, const std::string& how, const Metadata& metadata = {});

// Some builds of libvips, conda-forge's among them, read GIF but cannot write it.
bool CanSave(const std::string& how);

std::string SaveBmp(const cv::Mat3b& rgb);

// With its length and checksum.
std::string PngChunk(const std::string& type, const std::string& data);

// By libpng, with the file's own depth and channels.
cv::Mat LoadPng(const std::string& file);

// The greatest difference of any sample, or infinity for images of different shapes.
double Difference(const cv::Mat& a, const cv::Mat& b);

// Runs each task on a thread of its own.
Context ThreadedContext();

MATCHER_P(IsRefused, words, "is INVALID_ARGUMENT and mentions " + std::string(words)) {
  *result_listener << arg.status().ToString();
  return absl::IsInvalidArgument(arg.status()) &&
         arg.status().message().find(words) != absl::string_view::npos;
}

}  // namespace kerf
