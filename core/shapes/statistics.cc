#include "core/shapes/statistics.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "core/shapes/runs.h"

namespace kerf {
namespace {

// Integers, so that the order in which strips are added cannot matter.
struct Sums {
  int64_t area = 0;
  int64_t doubled_x = 0;
  int64_t doubled_y = 0;
  std::array<int64_t, 3> colour{};
  cv::Rect box;

  void AddRun(int y, int begin, int end) {
    const int64_t length = end - begin;
    area += length;
    doubled_x += length * (begin + end);
    doubled_y += length * (2 * y + 1);
    box |= cv::Rect(begin, y, end - begin, 1);
  }

  void AddColours(const uint8_t* rgb, int pixels) {
    // Sixteen pixels fill three vectors, and 256 bytes fit a 16-bit sum.
    constexpr int kGroup = 16;
    while (pixels >= 2 * kGroup) {
      const int groups = std::min(pixels / kGroup, 256);
      std::array<uint16_t, 3 * kGroup> lanes{};
      for (int group = 0; group < groups; ++group, rgb += lanes.size()) {
        for (size_t lane = 0; lane < lanes.size(); ++lane) lanes[lane] += rgb[lane];
      }
      AddPixels(lanes.data(), kGroup);
      pixels -= groups * kGroup;
    }
    AddPixels(rgb, pixels);
  }

  template <class Value>
  void AddPixels(const Value* rgb, int pixels) {
    std::array<int, 3> sum{};
    for (int pixel = 0; pixel < pixels; ++pixel) {
      for (int channel = 0; channel < 3; ++channel) sum[channel] += rgb[3 * pixel + channel];
    }
    for (int channel = 0; channel < 3; ++channel) colour[channel] += sum[channel];
  }

  void Add(const Sums& other) {
    area += other.area;
    doubled_x += other.doubled_x;
    doubled_y += other.doubled_y;
    for (int channel = 0; channel < 3; ++channel) colour[channel] += other.colour[channel];
    box |= other.box;
  }

  SegmentStatistics Finish() const {
    if (area == 0) return {};
    const auto pixels = static_cast<double>(area);
    return {area,
            box,
            cv::Point2d(doubled_x, doubled_y) / (2 * pixels),
            {colour[0] / pixels, colour[1] / pixels, colour[2] / pixels}};
  }
};

// Sums the labels from `first` to count - 1; their colours too, unless `rgb` is empty.
template <class Pixel>
std::vector<Sums> Sum(const cv::Mat3b& rgb, const cv::Mat_<Pixel>& labels, int first, int count,
                      const Context& context) {
  std::vector<Sums> totals(count);
  std::mutex mutex;
  context.ForEachStrip(labels.size(), [&](cv::Range rows) {
    std::vector<Sums> sums(count);
    for (int y = rows.start; y < rows.end; ++y) {
      ForEachRun(labels[y], labels.cols, [&](int begin, int end, int label) {
        if (label < first) return;
        sums[label].AddRun(y, begin, end);
        if (!rgb.empty()) sums[label].AddColours(rgb.ptr(y, begin), end - begin);
      });
    }
    const std::lock_guard lock(mutex);
    for (int label = first; label < count; ++label) totals[label].Add(sums[label]);
  });
  return totals;
}

}  // namespace

SegmentStatistics MeasureMask(const Picture& picture, const cv::Mat1b& mask,
                              const Context& context) {
  return Sum(picture.rgb, mask, 1, 2, context)[1].Finish();
}

cv::Rect BoundingBox(const cv::Mat1b& mask, const Context& context) {
  return Sum({}, mask, 1, 2, context)[1].box;
}

std::vector<SegmentStatistics> MeasureRegions(const Picture& picture, const cv::Mat1w& labels,
                                              int count, const Context& context) {
  std::vector<SegmentStatistics> statistics(count);
  std::ranges::transform(Sum(picture.rgb, labels, 0, count, context), statistics.begin(),
                         &Sums::Finish);
  return statistics;
}

}  // namespace kerf
