#include "core/features/mean_shift.h"

#include <array>
#include <opencv2/core.hpp>

#include "core/features/lab.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/features/mean_shift.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kerf::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// `planes` hold the samples, with a margin that no window leaves. `centre` and `radius` are in
// their pixels.
cv::Vec3f ClimbToMode(const std::array<cv::Mat, 3>& planes, cv::Point centre, cv::Vec3f colour,
                      float radius, float range) {
  constexpr int kMaxSteps = 10;
  // Of the bandwidths, squared.
  constexpr float kSettledShift = 0.01F;
  const hn::CappedTag<float, 16> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  const int reach = static_cast<int>(radius);
  for (int step = 0; step < kMaxSteps; ++step) {
    auto count = hn::Zero(d), sum_x = count, sum_y = count;
    auto sum_l = count, sum_a = count, sum_b = count;
    for (int left = -reach; left <= reach; left += lanes) {
      const auto dx = hn::Iota(d, static_cast<float>(left));
      const auto room = hn::NegMulAdd(dx, dx, hn::Set(d, radius * radius));
      for (int row = -reach; row <= reach; ++row) {
        const auto gap = [&](int channel) HWY_ATTR {
          const float* samples = planes[channel].ptr<float>(centre.y + row) + centre.x + left;
          return hn::Sub(hn::LoadU(d, samples), hn::Set(d, colour[channel]));
        };
        const auto dl = gap(0), da = gap(1), db = gap(2);
        const auto dy = hn::Set(d, static_cast<float>(row));
        const auto distance = hn::MulAdd(dl, dl, hn::MulAdd(da, da, hn::Mul(db, db)));
        const auto inside =
            hn::And(hn::Le(distance, hn::Set(d, range * range)), hn::Le(hn::Mul(dy, dy), room));
        const auto weight = hn::IfThenElseZero(inside, hn::Set(d, 1.0F));
        count = hn::Add(count, weight);
        sum_x = hn::MulAdd(weight, dx, sum_x);
        sum_y = hn::MulAdd(weight, dy, sum_y);
        sum_l = hn::MulAdd(weight, dl, sum_l);
        sum_a = hn::MulAdd(weight, da, sum_a);
        sum_b = hn::MulAdd(weight, db, sum_b);
      }
    }
    const auto total = [&](auto sums) HWY_ATTR { return hn::GetLane(hn::SumOfLanes(d, sums)); };
    const float samples = total(count);
    if (samples == 0) break;
    const cv::Vec3f tint = cv::Vec3f(total(sum_l), total(sum_a), total(sum_b)) / samples;
    const cv::Point2f move = cv::Point2f(total(sum_x), total(sum_y)) / samples;
    colour += tint;
    centre += static_cast<cv::Point>(move);
    if (tint.dot(tint) / (range * range) + move.dot(move) / (radius * radius) < kSettledShift)
      break;
  }
  return colour;
}

}  // namespace kerf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerf {
namespace {

HWY_EXPORT(ClimbToMode);

}  // namespace

cv::Mat3f MeanShiftModes(const cv::Mat3f& colours, int spatial_bandwidth, float range_bandwidth,
                         const Context& context) {
  constexpr int kPixelsPerTask = 4096;
  constexpr float kAlikeShare = 0.4F;
  // The margin has room for a window and a vector, and a colour that is never in range.
  const int margin = spatial_bandwidth / 2 + 1;
  const cv::Size padded((colours.cols + 1) / 2 + 2 * margin + 16,
                        (colours.rows + 1) / 2 + 2 * margin);
  cv::Mat3f samples(padded, cv::Vec3f::all(1e6F));
  for (int y = 0; y < colours.rows; y += 2) {
    for (int x = 0; x < colours.cols; x += 2)
      samples(y / 2 + margin, x / 2 + margin) = colours(y, x);
  }
  std::array<cv::Mat, 3> planes;
  cv::split(samples, planes.data());

  cv::Mat3f modes(colours.size());
  const auto settle = [&](cv::Point at) {
    // The pixels of a 2x2 block start from one window, so those of much one colour climb alike.
    const cv::Point corner = at / 2 * 2;
    for (int i = 0; i < 4; ++i) {
      const cv::Point earlier = corner + cv::Point(i % 2, i / 2);
      if (earlier == at) break;
      if (earlier.x < colours.cols &&
          Distance(colours(earlier), colours(at)) < kAlikeShare * range_bandwidth) {
        return modes(earlier);
      }
    }
    return HWY_DYNAMIC_DISPATCH(ClimbToMode)(planes, at / 2 + cv::Point(margin, margin),
                                             colours(at), spatial_bandwidth / 2.0F,
                                             range_bandwidth);
  };
  const int rows = 2 * (1 + kPixelsPerTask / 2 / colours.cols);
  context.ForEach((colours.rows + rows - 1) / rows, [&](int task) {
    for (int y = task * rows; y < std::min(colours.rows, (task + 1) * rows); ++y) {
      for (int x = 0; x < colours.cols; ++x) modes(y, x) = settle({x, y});
    }
  });
  return modes;
}

}  // namespace kerf
#endif
