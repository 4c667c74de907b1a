// TIFF and GIF, through libvips. Rows are pulled on the calling thread, so it starts no threads,
// and in order, so it needs no temporary file.
#include <cmath>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "server/codec/bytes.h"
#include "server/codec/owned.h"
#include "server/codec/readers/reader.h"
#include "server/codec/readers/vips_library.h"

namespace kerf {
namespace {

// Floating-point samples run from 0 to 1, with highlights somewhat above.
constexpr double kBrightestFloat = 64;

void Release(void* object) { KERF_VIPS(g_object_unref)(object); }

// libvips has one error buffer for all threads, so its text may be about another caller's file.
void Check(int status, const char* cause) {
  if (status == 0) return;
  KERF_VIPS(vips_error_clear)();
  throw BadFile(cause);
}

// Unless a TIFF's Y, Cb and Cr are JPEG-compressed, libvips passes them on as if they were RGB.
bool HoldsPlainYCbCr(std::string_view file) {
  constexpr uint32_t kCompressionTag = 259;
  constexpr uint32_t kPhotometricTag = 262;
  constexpr uint32_t kYCbCr = 6;
  constexpr uint32_t kOldJpeg = 6;
  constexpr uint32_t kJpeg = 7;
  const uint32_t compression = TiffTag(file, kCompressionTag);
  return TiffTag(file, kPhotometricTag) == kYCbCr && compression != kOldJpeg &&
         compression != kJpeg;
}

// A TIFF's tiles are decoded whole, however far they overhang the picture.
double StoredPixels(std::string_view file, int width, int height) {
  const auto padded = [&](int side, uint32_t tag) {
    const double tile = std::max(1U, TiffTag(file, tag));
    return std::ceil(side / tile) * tile;
  };
  constexpr uint32_t kTileWidthTag = 322;
  constexpr uint32_t kTileHeightTag = 323;
  return padded(width, kTileWidthTag) * padded(height, kTileHeightTag);
}

cv::Mat YCbCrToRgb(const cv::Mat& rows) {
  constexpr int kSwapChroma[] = {0, 0, 1, 2, 2, 1};
  cv::Mat rgb(rows.size(), rows.type());
  cv::mixChannels(&rows, 1, &rgb, 1, kSwapChroma, 3);
  cv::cvtColor(rgb, rgb, cv::COLOR_YCrCb2RGB);
  return rgb;
}

class VipsReader : public Reader {
 public:
  VipsReader(std::string_view file, decltype(vips_tiffload_buffer)* load) {
    VipsImage* image = nullptr;
    Check(load(const_cast<char*>(file.data()), file.size(), &image, "access",
               VIPS_ACCESS_SEQUENTIAL, "fail_on", VIPS_FAIL_ON_ERROR, nullptr),
          "the file is truncated, or its header is corrupt or of a kind that is not supported");
    image_.reset(image);
    // At worst the file is one strip or tile, which the codec and libvips' cache each hold whole.
    header_.work_bytes =
        3 * StoredPixels(file, image->Xsize, image->Ysize) *
            std::max<size_t>(4, image->Bands * KERF_VIPS(vips_format_sizeof)(image->BandFmt)) +
        2.0 * file.size();
    header_.orientation = KERF_VIPS(vips_image_get_orientation)(image);
    if (image->Type == VIPS_INTERPRETATION_LAB || image->Type == VIPS_INTERPRETATION_LABQ ||
        image->Type == VIPS_INTERPRETATION_LABS) {
      Check(KERF_VIPS(vips_colourspace)(image_.get(), &image, VIPS_INTERPRETATION_sRGB, nullptr),
            "its Lab colours are not supported");
      image_.reset(image);
    } else if (KERF_VIPS(vips_image_get_typeof)(image, VIPS_META_ICC_NAME) != 0) {
      const void* profile = nullptr;
      size_t bytes = 0;
      KERF_VIPS(vips_image_get_blob)(image, VIPS_META_ICC_NAME, &profile, &bytes);
      header_.icc_profile = AsText(profile, bytes);
    }
    DescribeSamples(*image);
    is_ycbcr_ = image->Bands == 3 && HoldsPlainYCbCr(file);
  }

  void Read(const RowSink& sink) override {
    const Owned<VipsRegion, Release> region(KERF_VIPS(vips_region_new)(image_.get()));
    for (int top = 0; top < header_.size.height; top += header_.StripRows()) {
      const VipsRect strip = {0, top, header_.size.width,
                              std::min(header_.StripRows(), header_.size.height - top)};
      Check(KERF_VIPS(vips_region_prepare)(region.get(), &strip),
            "its pixel data is truncated or corrupt");
      cv::Mat rows(strip.height, strip.width, CV_MAKETYPE(depth_, image_->Bands),
                   region->data + (top - region->valid.top) * region->bpl,
                   VIPS_REGION_LSKIP(region));
      if (depth_ >= CV_32F) rows = Quantised(rows);
      sink(top, is_ycbcr_ ? YCbCrToRgb(rows) : rows);
    }
  }

 private:
  static cv::Mat Quantised(const cv::Mat& rows) {
    if (cv::norm(rows, cv::NORM_INF) > kBrightestFloat) {
      throw BadFile("its floating-point samples do not run from 0 to 1");
    }
    cv::Mat bytes;
    rows.convertTo(bytes, CV_8U, 255);
    return bytes;
  }

  void DescribeSamples(const VipsImage& image) {
    header_.size = cv::Size(image.Xsize, image.Ysize);
    header_.colour_channels = image.Bands < 3 ? 1 : 3;
    if (image.Type == VIPS_INTERPRETATION_CMYK) header_.colour_channels = 4;
    header_.has_alpha = image.Bands > header_.colour_channels;
    if (image.Bands != header_.Channels()) {
      throw BadFile(std::to_string(image.Bands) + " channels are not supported");
    }
    switch (image.BandFmt) {
      case VIPS_FORMAT_UCHAR:
        depth_ = CV_8U;
        break;
      case VIPS_FORMAT_USHORT:
        depth_ = CV_16U;
        break;
      case VIPS_FORMAT_FLOAT:
        depth_ = CV_32F;
        break;
      case VIPS_FORMAT_DOUBLE:
        depth_ = CV_64F;
        break;
      default:
        throw BadFile("signed, complex and 32-bit integer samples are not supported");
    }
    header_.sixteen_bit = depth_ == CV_16U;
  }

  Owned<VipsImage, Release> image_;
  int depth_ = CV_8U;
  bool is_ycbcr_ = false;
};

// The part of a GIF's canvas that its first frame covers.
cv::Rect FirstFrameArea(std::string_view file) {
  const auto read = [&](size_t at, size_t width) -> int {
    return ReadInteger(file, at, width, false);
  };
  const int flags = read(10, 1);
  size_t at = 13 + ((flags & 0x80) != 0 ? 6 << (flags & 7) : 0);  // Past the palette.
  for (; read(at, 1) == '!'; ++at) {                              // Past each extension.
    for (at += 2; read(at, 1) != 0;) at += read(at, 1) + 1;
  }
  return {read(at + 1, 2), read(at + 3, 2), read(at + 5, 2), read(at + 7, 2)};
}

// Viewers leave the canvas around the first frame transparent, where libvips may make it black.
class GifReader : public Reader {
 public:
  explicit GifReader(std::string_view file)
      : vips_(file, KERF_VIPS(vips_gifload_buffer)), frame_(FirstFrameArea(file)) {
    header_ = vips_.header();
    if (!frame_.empty() && frame_.size() != header_.size) header_.has_alpha = true;
  }

  void Read(const RowSink& sink) override {
    if (header_.has_alpha == vips_.header().has_alpha) return vips_.Read(sink);
    vips_.Read([&](int top, const cv::Mat& rgb) {
      cv::Mat rgba = cv::Mat4b::zeros(rgb.size());
      const cv::Rect covered = (frame_ - cv::Point(0, top)) & cv::Rect({}, rgb.size());
      if (!covered.empty()) cv::cvtColor(rgb(covered), rgba(covered), cv::COLOR_RGB2RGBA);
      sink(top, rgba);
    });
  }

 private:
  VipsReader vips_;
  cv::Rect frame_;  // Relative to the next strip.
};

}  // namespace

std::unique_ptr<Reader> OpenTiff(std::string_view file) {
  return std::make_unique<VipsReader>(file, KERF_VIPS(vips_tiffload_buffer));
}

std::unique_ptr<Reader> OpenGif(std::string_view file) { return std::make_unique<GifReader>(file); }

}  // namespace kerf
