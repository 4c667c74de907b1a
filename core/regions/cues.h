// What `auto` measures at each pixel of the working picture.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"

namespace kerf {

inline constexpr int kPaletteSize = 32;
inline constexpr int kTextureKinds = 40;

// Every image has the working picture's size, and is continuous.
struct Cues {
  // Lab with a and b doubled: light and shade vary within objects, and hue between them.
  cv::Mat3f colours;
  // The colours blurred a little, the size of their gradient, and that size's local mean.
  cv::Mat3f smooth_colours;
  cv::Mat1f gradient;
  cv::Mat1f clutter;
  // The colours blurred widely, and their standard deviation under that blur.
  cv::Mat3f broad_colours;
  cv::Mat1f broad_spread;
  // The size of the grey gradient in the detailed picture: high only on edges that are in focus.
  cv::Mat1f sharpness;
  // The structure tensor as three numbers on the colours' scale: its energy, on a log scale, and
  // the two components of its orientation.
  cv::Mat3f texture;
  // The nearest colour in a palette fitted to this picture.
  cv::Mat1i palette_entries;
  // The structure tensor, quantised by energy and orientation.
  cv::Mat1b texture_kinds;
};

// `detailed` is the same picture as `working`, and from one to two times as wide.
Cues MeasureCues(const cv::Mat3b& working, const cv::Mat3b& detailed, const Context& context);

}  // namespace kerf
