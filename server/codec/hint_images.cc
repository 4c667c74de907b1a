#include "server/codec/hint_images.h"

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>
#include <span>

#include "absl/strings/str_format.h"
#include "core/object/hints.h"
#include "server/codec/colour.h"
#include "server/codec/raster.h"

namespace kerf {
namespace {

// Halfway from mid-grey to black and to white, which is where an anti-aliased edge lies.
constexpr int kLightestDark = 64;
// Ringing carries mid-grey past those halfway points, but not this near to black or white.
constexpr int kLightestPureDark = 24;
// Channels further apart than this are a colour, not a tinted grey.
constexpr int kGreatestTint = 96;
constexpr int kGreatestOpenCvLabel = 3;

// Of a continuous 8-bit image.
int Greatest(const cv::Mat& image) {
  uint8_t greatest = 0;
  for (const uint8_t value : std::span(image.data, image.dataend - image.data))
    greatest = std::max(greatest, value);
  return greatest;
}

// Grey or RGB, black where transparent. Shades are labels here, so no profile applies.
absl::StatusOr<Raster> ReadHint(std::string_view file, cv::Size picture_size,
                                const DecodeOptions& options, const Context& context) {
  const absl::StatusOr<ImageInfo> info = ProbeImage(file, options);
  if (!info.ok()) return info.status();
  if (info->size != picture_size) {
    const bool turned = info->size == cv::Size(picture_size.height, picture_size.width);
    return absl::InvalidArgumentError(absl::StrFormat(
        "its size is %dx%d, but the image's is %dx%d%s", info->size.width, info->size.height,
        picture_size.width, picture_size.height,
        turned ? "; one of them may have an EXIF orientation that the other lacks" : ""));
  }
  absl::StatusOr<Raster> raster = ReadRaster(file, options, Narrowing::kScale, context);
  if (raster.ok() && raster->sixteen_bit && Greatest(raster->colour) <= 1) {
    // 8-bit values, saved from a wider array.
    raster->colour.release();
    raster->alpha.release();
    raster = ReadRaster(file, options, Narrowing::kClip, context);
  }
  if (!raster.ok()) return raster;
  if (raster->colour.channels() == 4) raster->colour = ToSrgb(raster->colour, {}, context);
  if (!raster->alpha.empty()) {
    // Half of the brush's own opacity is the edge of an anti-aliased stroke.
    cv::threshold(raster->alpha, raster->alpha, Greatest(raster->alpha) / 2.0, 255,
                  cv::THRESH_BINARY);
    context.ForEachStrip(picture_size, [&](cv::Range rows) {
      raster->colour.rowRange(rows).setTo(0, raster->alpha.rowRange(rows) == 0);
    });
  }
  return raster;
}

// Refuses colours, since no convention says whether red or green is the object.
absl::StatusOr<cv::Mat1b> ToShades(const cv::Mat& colour, const Context& context) {
  if (colour.channels() == 1) return cv::Mat1b(colour);
  cv::Mat1b shades(colour.size());
  cv::Mat1b tints(colour.size());
  context.ForEachStrip(colour.size(), [&](cv::Range rows) {
    cv::cvtColor(colour.rowRange(rows), shades.rowRange(rows), cv::COLOR_RGB2GRAY);
    cv::Mat rgb[3];
    cv::split(colour.rowRange(rows), rgb);
    cv::subtract(cv::max(rgb[0], cv::max(rgb[1], rgb[2])), cv::min(rgb[0], cv::min(rgb[1], rgb[2])),
                 tints.rowRange(rows));
  });
  if (Greatest(tints) <= kGreatestTint) return shades;
  cv::Point at;
  cv::minMaxLoc(tints, nullptr, nullptr, nullptr, &at);
  const auto& rgb = colour.at<cv::Vec3b>(at);
  return absl::InvalidArgumentError(
      absl::StrFormat("it has the colour #%02x%02x%02x at (%d, %d); paint the background black and "
                      "the object white, and leave the rest grey or transparent",
                      rgb[0], rgb[1], rgb[2], at.x, at.y));
}

// Of a lossy file's dark pixels, keeps those that touch pure dark or lie wholly among dark ones.
cv::Mat1b FindDark(const cv::Mat1b& shades) {
  cv::Mat1b darkest;
  cv::Mat1b lightest;
  cv::erode(shades, darkest, cv::Mat());
  cv::dilate(shades, lightest, cv::Mat());
  return (shades <= kLightestDark) & ((darkest <= kLightestPureDark) | (lightest <= kLightestDark));
}

cv::Mat1b ClassifyExactShades(cv::Mat1b shades, const Context& context) {
  context.ForEachStrip(shades.size(), [&](cv::Range rows) {
    for (uint8_t& shade : std::span(shades[rows.start], rows.size() * shades.cols)) {
      shade = shade <= kLightestDark         ? kBackground
              : shade >= 255 - kLightestDark ? kObject
                                             : kUnknown;
    }
  });
  return shades;
}

cv::Mat1b ClassifyLossyShades(const cv::Mat1b& shades, const Context& context) {
  cv::Mat1b trimap(shades.size());
  context.ForEachStrip(shades.size(), [&](cv::Range rows) {
    const cv::Range padded(std::max(0, rows.start - 1), std::min(shades.rows, rows.end + 1));
    const cv::Mat1b source = shades.rowRange(padded);
    const cv::Mat1b dark = FindDark(source);
    const cv::Mat1b light = FindDark(~source);
    const cv::Mat1b marks = light | (~dark & kUnknown);
    marks.rowRange(rows - padded.start).copyTo(trimap.rowRange(rows));
  });
  return trimap;
}

absl::StatusOr<cv::Mat1b> ClassifyOpenCvLabels(cv::Mat1b labels) {
  if (const int greatest = Greatest(labels); greatest > kGreatestOpenCvLabel) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "it is declared as OpenCV's mask of 0 to 3, but holds the value %d", greatest));
  }
  cv::Mat1b table(1, 256, kUnknown);
  table(0, cv::GC_BGD) = kBackground;
  table(0, cv::GC_FGD) = kObject;
  cv::LUT(labels, table, labels);
  return labels;
}

// Labels would otherwise read as all black, and give an empty result.
absl::Status CheckNotLabels(const cv::Mat1b& shades) {
  const int greatest = Greatest(shades);
  if (greatest == 0 || greatest > kGreatestOpenCvLabel) return absl::OkStatus();
  return absl::InvalidArgumentError(
      greatest == 1
          ? "it holds only 0 and 1, which are both black; use 0 for background, 128 for "
            "unknown and 255 for the object, or declare it as OpenCV's mask"
          : "it holds only values from 0 to 3, like a cv::grabCut mask; declare it as "
            "OpenCV's mask, or use 0 for background, 128 for unknown and 255 for the object");
}

cv::Mat1b BrightestChannel(const cv::Mat& colour, const Context& context) {
  if (colour.channels() == 1) return colour;
  cv::Mat1b brightest(colour.size());
  context.ForEachStrip(colour.size(), [&](cv::Range rows) {
    cv::Mat rgb[3];
    cv::split(colour.rowRange(rows), rgb);
    cv::Mat(cv::max(rgb[0], cv::max(rgb[1], rgb[2]))).copyTo(brightest.rowRange(rows));
  });
  return brightest;
}

}  // namespace

absl::StatusOr<cv::Mat1b> DecodeTrimap(std::string_view file, cv::Size picture_size,
                                       TrimapEncoding encoding, const DecodeOptions& options,
                                       const Context& context) {
  const absl::StatusOr<Raster> raster = ReadHint(file, picture_size, options, context);
  if (!raster.ok()) return raster.status();
  if (encoding == TrimapEncoding::kOpenCv && raster->lossy) {
    return absl::InvalidArgumentError(
        "lossy compression does not keep OpenCV's values of 0 to 3 apart; save the mask as PNG");
  }
  const absl::StatusOr<cv::Mat1b> shades = ToShades(raster->colour, context);
  if (!shades.ok()) return shades.status();

  absl::StatusOr<cv::Mat1b> trimap;
  if (encoding == TrimapEncoding::kOpenCv) {
    trimap = ClassifyOpenCvLabels(*shades);
  } else {
    if (raster->alpha.empty()) {
      if (absl::Status status = CheckNotLabels(*shades); !status.ok()) return status;
    }
    trimap = raster->lossy ? ClassifyLossyShades(*shades, context)
                           : ClassifyExactShades(*shades, context);
  }
  if (trimap.ok() && !raster->alpha.empty()) trimap->setTo(kUnknown, raster->alpha == 0);
  return trimap;
}

absl::StatusOr<cv::Mat1b> DecodeMask(std::string_view file, cv::Size picture_size,
                                     const DecodeOptions& options, const Context& context) {
  const absl::StatusOr<Raster> raster = ReadHint(file, picture_size, options, context);
  if (!raster.ok()) return raster.status();
  if (!raster->alpha.empty() && cv::countNonZero(raster->alpha) < picture_size.area()) {
    return raster->alpha;
  }
  cv::Mat1b mask = BrightestChannel(raster->colour, context);
  const int greatest = Greatest(mask);
  if (greatest > 1 && greatest <= kGreatestOpenCvLabel) {
    return absl::InvalidArgumentError(
        "it holds values from 0 to 3, like a cv::grabCut mask; use 0 for background, and 1 or 255 "
        "for the object");
  }
  cv::threshold(mask, mask, greatest / 2.0, kObject, cv::THRESH_BINARY);
  return mask;
}

int64_t HintImageMemoryBytes(const ImageInfo& info) {
  return info.decode_bytes + 2 * int64_t{info.size.width} * info.size.height;
}

}  // namespace kerf
