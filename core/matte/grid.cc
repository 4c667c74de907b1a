#include "core/matte/grid.h"

#include <vector>

namespace kerf {

cv::Mat Grid::Average(const cv::Mat& image, const Context& context) const {
  if (cell == 1) return image(area);
  const int channels = image.channels();
  const int row_values = area.width * channels;
  cv::Mat averages(Size(), image.type());
  ForEachStrip(context, [&](cv::Range rows) {
    std::vector<int> sums(row_values);
    for (int row = rows.start; row < rows.end; ++row) {
      const cv::Rect line = Pixels({0, row, averages.cols, 1});
      std::ranges::fill(sums, 0);
      for (int y = line.y; y < line.br().y; ++y) {
        std::transform(sums.begin(), sums.end(), image.ptr(y, area.x), sums.begin(), std::plus());
      }
      uint8_t* out = averages.ptr(row);
      for (int left = 0; left < area.width; left += cell) {
        const int width = std::min(cell, area.width - left);
        const float scale = 1.0F / (width * line.height);
        for (int channel = 0; channel < channels; ++channel) {
          int sum = 0;
          for (int x = left; x < left + width; ++x) sum += sums[x * channels + channel];
          *out++ = cvRound(sum * scale);
        }
      }
    }
  });
  return averages;
}

}  // namespace kerf
