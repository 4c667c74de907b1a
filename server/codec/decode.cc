#include "server/codec/decode.h"

#include <opencv2/imgproc.hpp>

#include "absl/strings/str_format.h"
#include "server/codec/colour.h"
#include "server/codec/raster.h"

namespace kerf {
namespace {

// Mid-grey stands apart from the black and the white artwork that is usual on transparency.
const cv::Vec3b kHiddenColour(128, 128, 128);

Picture ToPicture(const Raster& raster, const Context& context) {
  Picture picture{ToSrgb(raster.colour, raster.icc_profile, context), raster.alpha};
  if (picture.alpha.empty()) return picture;
  context.ForEachStrip(picture.rgb.size(), [&](cv::Range rows) {
    picture.rgb.rowRange(rows).setTo(kHiddenColour, picture.alpha.rowRange(rows) == 0);
  });
  return picture;
}

int Channels(PixelLayout layout) {
  if (layout == PixelLayout::kGrey) return 1;
  return layout == PixelLayout::kRgb || layout == PixelLayout::kBgr ? 3 : 4;
}

int64_t RowBytes(const RawImage& raw) { return int64_t{raw.size.width} * Channels(raw.layout); }

int64_t Stride(const RawImage& raw) { return raw.stride == 0 ? RowBytes(raw) : raw.stride; }

}  // namespace

absl::StatusOr<Picture> DecodeImage(std::string_view file, const DecodeOptions& options,
                                    const Context& context) {
  const absl::StatusOr<Raster> raster = ReadRaster(file, options, Narrowing::kScale, context);
  if (!raster.ok()) return raster.status();
  return ToPicture(*raster, context);
}

absl::Status RawImage::Validate() const {
  if (size.empty()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the size is %dx%d; width and height must be positive", size.width, size.height));
  }
  if (Stride(*this) < RowBytes(*this)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the stride is %d, less than the %d bytes of a row", stride, RowBytes(*this)));
  }
  // The last row's padding may be left off.
  const double whole = static_cast<double>(Stride(*this)) * size.height;
  const auto given = static_cast<double>(pixels.size());
  if (given > whole || given < Stride(*this) * (size.height - 1.0) + RowBytes(*this)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("there are %d bytes of pixels, but %dx%d with %d channels takes %.0f",
                        pixels.size(), size.width, size.height, Channels(layout), whole));
  }
  return absl::OkStatus();
}

absl::StatusOr<Picture> DecodeRaw(const RawImage& raw, const Context& context) {
  if (absl::Status status = raw.Validate(); !status.ok()) return status;
  const cv::Mat pixels(raw.size, CV_8UC(Channels(raw.layout)), const_cast<char*>(raw.pixels.data()),
                       Stride(raw));
  Picture picture = ToPicture(RasterOfPixels(pixels, context), context);
  if (raw.layout == PixelLayout::kBgr || raw.layout == PixelLayout::kBgra) {
    context.ForEachStrip(raw.size, [&](cv::Range rows) {
      cv::cvtColor(picture.rgb.rowRange(rows), picture.rgb.rowRange(rows), cv::COLOR_BGR2RGB);
    });
  }
  return picture;
}

}  // namespace kerf
