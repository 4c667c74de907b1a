#include "server/codec/cutout.h"

#include <algorithm>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>
#include <span>

#include "core/matte/foreground.h"
#include "core/range.h"
#include "core/shapes/statistics.h"

namespace kerf {
namespace {

constexpr int kWidestMargin = 4096;
const cv::Vec3b kWhite(255, 255, 255);

cv::Size FitWithin(cv::Size size, const CutoutOptions& options) {
  double scale = 1;
  if (options.max_width > 0) scale = std::min(scale, 1.0 * options.max_width / size.width);
  if (options.max_height > 0) scale = std::min(scale, 1.0 * options.max_height / size.height);
  return {std::max(1, cvRound(size.width * scale)), std::max(1, cvRound(size.height * scale))};
}

// The object on transparent black, which shows nothing of the background and compresses well.
Picture Extract(const Picture& picture, const cv::Mat1b& matte, cv::Rect object, cv::Rect source,
                const Context& context) {
  Picture cut{cv::Mat3b(source.size()), cv::Mat1b(source.size())};
  const cv::Rect placed = object - source.tl();
  context.ForEachStrip(source.size(), [&](cv::Range rows) {
    cut.rgb.rowRange(rows).setTo(0);
    cut.alpha.rowRange(rows).setTo(0);
    const cv::Rect part = placed & cv::Rect(0, rows.start, source.width, rows.size());
    if (!part.empty()) matte(part + source.tl()).copyTo(cut.alpha(part));
  });
  if (!object.empty()) EstimateForeground(picture, matte, object, cut.rgb(placed), context);
  return cut;
}

// Sets each channel of each pixel that is not opaque to adjust(value, channel, opacity).
template <class Adjust>
void AdjustTranslucent(Picture& cut, const Context& context, Adjust adjust) {
  context.ForEachStrip(cut.rgb.size(), [&](cv::Range rows) {
    for (int y = rows.start; y < rows.end; ++y) {
      uint8_t* rgb = cut.rgb.ptr(y);
      for (const int opacity : std::span(cut.alpha[y], cut.alpha.cols)) {
        if (opacity != 255) {
          for (int channel = 0; channel < 3; ++channel)
            rgb[channel] = adjust(rgb[channel], channel, opacity);
        }
        rgb += 3;
      }
    }
  });
}

void PutOver(const cv::Vec3b& colour, Picture& cut, const Context& context) {
  AdjustTranslucent(cut, context, [colour](int value, int channel, int opacity) {
    return opacity == 0 ? colour[channel]
                        : (value * opacity + colour[channel] * (255 - opacity) + 127) / 255;
  });
}

// One direction at a time, so that it can be done in strips.
cv::Mat Shrink(const cv::Mat& image, cv::Size size, const Context& context) {
  cv::Mat narrow(image.rows, size.width, image.type());
  context.ForEachStrip(image.size(), [&](cv::Range rows) {
    cv::resize(image.rowRange(rows), narrow.rowRange(rows), {size.width, rows.size()}, 0, 0,
               cv::INTER_AREA);
  });
  cv::Mat small(size, image.type());
  context.ForEachStrip({narrow.rows, narrow.cols}, [&](cv::Range columns) {
    cv::resize(narrow.colRange(columns), small.colRange(columns), {columns.size(), size.height}, 0,
               0, cv::INTER_AREA);
  });
  return small;
}

void ShrinkPicture(Picture& cut, cv::Size size, const Context& context) {
  // Colours are averaged by opacity, or the transparent black would darken the rim.
  if (!cut.alpha.empty()) PutOver({0, 0, 0}, cut, context);
  cut.rgb = Shrink(cut.rgb, size, context);
  if (cut.alpha.empty()) return;
  cut.alpha = Shrink(cut.alpha, size, context);
  AdjustTranslucent(cut, context, [](int value, int /*channel*/, int opacity) {
    return opacity == 0 ? 0 : std::min(255, (value * 255 + opacity / 2) / opacity);
  });
}

}  // namespace

absl::Status CutoutOptions::Validate() const {
  absl::Status status = CheckRange("quality", quality, 1, 100);
  status.Update(CheckRange("margin", margin, 0, kWidestMargin));
  status.Update(CheckRange("max_width", max_width, 0, INT32_MAX));
  status.Update(CheckRange("max_height", max_height, 0, INT32_MAX));
  return status;
}

absl::StatusOr<Cutout> EncodeCutout(const Picture& picture, const cv::Mat1b& matte,
                                    const CutoutOptions& options, const Context& context) {
  if (absl::Status status = options.Validate(); !status.ok()) return status;
  const cv::Rect object = BoundingBox(matte, context);
  cv::Rect source({}, matte.size());
  if (options.crop && !object.empty()) {
    source = object - cv::Point(1, 1) * options.margin + cv::Size(2, 2) * options.margin;
  }
  Picture cut = Extract(picture, matte, object, source, context);
  if (options.background || options.format == OutputFormat::kJpeg) {
    PutOver(options.background.value_or(kWhite), cut, context);
    cut.alpha.release();
  }
  const cv::Size size = FitWithin(source.size(), options);
  if (size != source.size()) ShrinkPicture(cut, size, context);
  absl::StatusOr<std::string> file = EncodePicture(cut, options.format, options.quality, context);
  if (!file.ok()) return file.status();
  return Cutout{*std::move(file), size, source};
}

int64_t CutoutMemoryBytes(cv::Size size, const CutoutOptions& options) {
  const cv::Size source = size + cv::Size(2, 2) * (options.crop ? options.margin : 0);
  // A crop may have any shape, so each side is limited on its own.
  const cv::Size largest(
      options.max_width > 0 ? std::min(source.width, options.max_width) : source.width,
      options.max_height > 0 ? std::min(source.height, options.max_height) : source.height);
  const int64_t shrinking =
      largest == source ? 0 : 3 * int64_t{largest.width} * (source.height + largest.height);
  return 4 * int64_t{source.width} * source.height +
         std::max(
             {ForegroundMemoryBytes(size), shrinking, EncodeMemoryBytes(largest, options.format)});
}

}  // namespace kerf
