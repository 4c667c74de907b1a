#include "core/features/quaternion_texture.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <vector>

namespace kerf {
namespace {

constexpr int kArea = kTextureWindow * kTextureWindow;
constexpr int kValues = 3 * kArea;

// One quaternion for each real number in a window.
using Filter = std::array<cv::Vec4f, kValues>;

// The quaternion i, j or k. OpenCV's product and conj() of Vec4f are the quaternions' own.
cv::Vec4f Unit(int channel) {
  cv::Vec4f unit;
  unit[channel + 1] = 1;
  return unit;
}

// One window a row, less their mean.
cv::Mat1f SampleWindows(const cv::Mat3b& rgb, const cv::Mat1i& superpixels) {
  constexpr int kStride = kTextureWindow / 2;
  std::vector<uint8_t> values;
  for (int y = 0; y + kTextureWindow <= rgb.rows; y += kStride) {
    for (int x = 0; x + kTextureWindow <= rgb.cols; x += kStride) {
      bool within = true;
      for (int row = y; within && row < y + kTextureWindow; ++row) {
        const int* ids = superpixels[row] + x;
        within = std::count(ids, ids + kTextureWindow, superpixels(y, x)) == kTextureWindow;
      }
      for (int row = y; within && row < y + kTextureWindow; ++row) {
        values.insert(values.end(), rgb.ptr(row, x), rgb.ptr(row, x) + 3 * kTextureWindow);
      }
    }
  }
  if (values.empty()) return {};
  cv::Mat1f windows = cv::Mat(values).reshape(1, static_cast<int>(values.size()) / kValues);
  cv::Mat1f sum;
  cv::reduce(windows, sum, 0, cv::REDUCE_SUM);
  for (int row = 0; row < windows.rows; ++row) {
    for (int i = 0; i < kValues; ++i) windows(row, i) -= sum(i) / windows.rows;
  }
  return windows;
}

// The projection of a window m on u, the sum of conj(u) m, as a filter on m's real numbers.
Filter Projection(const QuaternionWindow& component) {
  Filter filter;
  for (int i = 0; i < kValues; ++i) filter[i] = component[i / 3].conj() * Unit(i % 3);
  return filter;
}

// The windows' covariance times `component`: the sum of m conj(projection of m).
QuaternionWindow TimesCovariance(const cv::Mat1f& windows, const QuaternionWindow& component) {
  const Filter filter = Projection(component);
  Filter sums = {};
  for (int row = 0; row < windows.rows; ++row) {
    const float* window = windows[row];
    cv::Vec4f projection;
    for (int i = 0; i < kValues; ++i) projection += filter[i] * window[i];
    for (int i = 0; i < kValues; ++i) sums[i] += projection * window[i];
  }
  QuaternionWindow product = {};
  for (int i = 0; i < kValues; ++i) product[i / 3] += Unit(i % 3) * sums[i].conj();
  return product;
}

}  // namespace

// By power iteration. It starts from the plain average, which on photographs is nearly the answer.
QuaternionWindow LeadingComponent(const cv::Mat3b& rgb, const cv::Mat1i& superpixels,
                                  const Context& context) {
  constexpr int kMaxSteps = 20;
  constexpr double kSettled = 1e-3;
  const cv::Mat1f windows = SampleWindows(rgb, superpixels);
  QuaternionWindow component;
  component.fill({1.0F / kTextureWindow, 0, 0, 0});
  for (int step = 0; step < kMaxSteps; ++step) {
    context.Checkpoint();
    QuaternionWindow next = TimesCovariance(windows, component);
    const double length = cv::norm(next);
    if (length < 1) break;  // The windows are all alike.
    for (cv::Vec4f& entry : next) entry /= length;
    const double change = cv::norm(next, component);
    component = next;
    if (change < kSettled) break;
  }
  return component;
}

cv::Mat4f QuaternionTexture(const cv::Mat3b& rgb, const cv::Mat1i& superpixels,
                            const Context& context) {
  const Filter filter = Projection(LeadingComponent(rgb, superpixels, context));
  std::array<cv::Mat, 3> channels;
  cv::split(cv::Mat3f(rgb), channels.data());
  std::array<cv::Mat, 4> parts;
  context.ForEach(4, [&](int part) {
    parts[part] = cv::Mat1f::zeros(rgb.size());
    cv::Mat1f kernel(kTextureWindow, kTextureWindow);
    cv::Mat response;
    for (int channel = 0; channel < 3; ++channel) {
      for (int i = 0; i < kArea; ++i) kernel(i) = filter[3 * i + channel][part];
      cv::filter2D(channels[channel], response, CV_32F, kernel, {-1, -1}, 0, cv::BORDER_REPLICATE);
      parts[part] += response;
    }
  });
  cv::Mat texture;
  cv::merge(parts, texture);
  return texture;
}

}  // namespace kerf
