// Texture by quaternion principal components (Shi and Funt, 2007), as Li and Dong use it. A colour
// is the pure quaternion Ri + Gj + Bk, and a window a vector of those.
#pragma once

#include <array>
#include <opencv2/core/mat.hpp>

#include "core/context.h"

namespace kerf {

inline constexpr int kTextureWindow = 7;

// One quaternion (real part first) for each pixel of a window, row by row.
using QuaternionWindow = std::array<cv::Vec4f, kTextureWindow * kTextureWindow>;

// The leading principal component, of length 1, of the windows that lie within one superpixel,
// sampled half a window apart.
QuaternionWindow LeadingComponent(const cv::Mat3b& rgb, const cv::Mat1i& superpixels,
                                  const Context& context = {});

// The projection of each pixel's window on the leading component.
cv::Mat4f QuaternionTexture(const cv::Mat3b& rgb, const cv::Mat1i& superpixels,
                            const Context& context = {});

}  // namespace kerf
