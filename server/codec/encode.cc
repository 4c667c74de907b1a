#include "server/codec/encode.h"

#include <cstdio>  // jpeglib.h needs FILE.
// clang-format off
#include <jpeglib.h>
// clang-format on
#include <webp/encode.h>

#include <bit>
#include <new>
#include <opencv2/imgproc.hpp>

#include "absl/strings/str_format.h"
#include "core/range.h"
#include "server/codec/bytes.h"
#include "server/codec/owned.h"
#include "server/codec/png_writer.h"

namespace kerf {
namespace {

// From this quality on, JPEG keeps colour at full resolution, so that a cut's edge does not bleed.
constexpr int kFullChromaQuality = 90;
// Of libwebp's 0 to 6. 2 is much quicker than its default of 4. 0 saves a further third of the
// time, and adds a tenth to an overlay's bytes, but a third to a cut-out's.
constexpr int kWebpEffort = 2;
constexpr int kOverlayWebpEffort = 0;
// Each thread's buffers for one strip.
constexpr int64_t kWorkingBytes = 4 << 20;

// Has libjpeg write into a string, which it doubles when full.
struct StringDestination : jpeg_destination_mgr {
  StringDestination() : jpeg_destination_mgr() {
    init_destination = [](j_compress_ptr jpeg) { jpeg->dest->empty_output_buffer(jpeg); };
    empty_output_buffer = [](j_compress_ptr jpeg) -> boolean {
      auto& self = *static_cast<StringDestination*>(jpeg->dest);
      const size_t used = self.file.size();
      self.file.resize(std::max<size_t>(2 * used, 1 << 16));
      self.next_output_byte = reinterpret_cast<JOCTET*>(&self.file[used]);
      self.free_in_buffer = self.file.size() - used;
      return TRUE;
    };
    term_destination = [](j_compress_ptr jpeg) {
      auto& self = *static_cast<StringDestination*>(jpeg->dest);
      self.file.resize(self.file.size() - self.free_in_buffer);
    };
  }

  std::string file;
};

std::string WriteJpeg(const cv::Mat3b& rgb, int quality, const Context& context) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.error_exit = [](j_common_ptr) { throw std::bad_alloc(); };  // Nothing else can go wrong.
  jpeg_create_compress(&jpeg);
  const Owned<jpeg_compress_struct, jpeg_destroy_compress> owner(&jpeg);
  StringDestination destination;
  jpeg.dest = &destination;
  jpeg.image_width = rgb.cols;
  jpeg.image_height = rgb.rows;
  jpeg.input_components = 3;
  jpeg.in_color_space = JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, quality, TRUE);
  if (quality >= kFullChromaQuality) {
    jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
  }
  jpeg_start_compress(&jpeg, TRUE);
  for (int y = 0; y < rgb.rows; ++y) {
    if (y % 32 == 0) context.Checkpoint();
    auto* row = const_cast<JSAMPLE*>(rgb.ptr(y));
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  return std::move(destination.file);
}

// WebP shares colour between neighbours, so a cut-out's transparent black would dull its rim. The
// rim's colours are spread a little way under the transparency instead.
void FillArgb(const Picture& picture, const WebPPicture& webp, const Context& context) {
  context.ForEachStrip(picture.rgb.size(), [&](cv::Range rows) {
    const cv::Mat3b rgb = picture.rgb.rowRange(rows);
    cv::Mat4b bgra(rgb.rows, rgb.cols,
                   reinterpret_cast<cv::Vec4b*>(webp.argb + int64_t{rows.start} * webp.argb_stride),
                   webp.argb_stride * sizeof(uint32_t));
    static_assert(std::endian::native == std::endian::little);
    if (picture.alpha.empty()) return cv::cvtColor(rgb, bgra, cv::COLOR_RGB2BGRA);
    const cv::Mat1b alpha = picture.alpha.rowRange(rows);
    cv::Mat3b spread;
    cv::dilate(rgb, spread, cv::Mat1b::ones(5, 5));
    rgb.copyTo(spread, alpha);
    cv::cvtColor(spread, bgra, cv::COLOR_RGB2BGRA);
    cv::insertChannel(alpha, bgra, 3);
  });
}

absl::StatusOr<std::string> WriteWebp(const Picture& picture, int quality, int effort,
                                      const Context& context) {
  WebPConfig config;
  WebPPicture webp;
  const bool versions_match = WebPConfigInit(&config) && WebPPictureInit(&webp);
  CV_Assert(versions_match);
  config.quality = quality;
  config.method = effort;
  config.alpha_filtering = 0;  // Mattes come out smaller without, and in half the time.
  webp.use_argb = 1;
  webp.width = picture.rgb.cols;
  webp.height = picture.rgb.rows;
  const Owned<WebPPicture, WebPPictureFree> picture_owner(&webp);
  if (!WebPPictureAlloc(&webp)) throw std::bad_alloc();
  FillArgb(picture, webp, context);

  WebPMemoryWriter writer;
  WebPMemoryWriterInit(&writer);
  const Owned<WebPMemoryWriter, WebPMemoryWriterClear> writer_owner(&writer);
  webp.writer = WebPMemoryWrite;
  webp.custom_ptr = &writer;
  webp.user_data = const_cast<Context*>(&context);
  webp.progress_hook = [](int /*percent*/, const WebPPicture* running) -> int {
    const auto& should_stop = static_cast<const Context*>(running->user_data)->should_stop;
    return !(should_stop && should_stop());
  };
  if (WebPEncode(&config, &webp)) return std::string(AsText(writer.mem, writer.size));
  context.Checkpoint();
  if (webp.error_code != VP8_ENC_ERROR_PARTITION0_OVERFLOW &&
      webp.error_code != VP8_ENC_ERROR_PARTITION_OVERFLOW) {
    throw std::bad_alloc();
  }
  return absl::InvalidArgumentError(
      "the picture has more detail than WebP can hold; limit its size or choose PNG");
}

absl::Status CheckSides(cv::Size size, const char* format, int longest) {
  if (std::max(size.width, size.height) <= longest) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%dx%d is past %s's limit of %d pixels a side; limit the size or choose PNG",
                      size.width, size.height, format, longest));
}

absl::StatusOr<std::string> Write(const Picture& picture, OutputFormat format, int quality,
                                  int webp_effort, const Context& context) {
  if (format == OutputFormat::kPng) return WritePng(picture.rgb, picture.alpha, context);
  if (absl::Status valid = CheckRange("quality", quality, 1, 100); !valid.ok()) return valid;
  const cv::Size size = picture.rgb.size();
  if (format == OutputFormat::kWebp) {
    if (absl::Status fits = CheckSides(size, "WebP", WEBP_MAX_DIMENSION); !fits.ok()) return fits;
    return WriteWebp(picture, quality, webp_effort, context);
  }
  if (!picture.alpha.empty()) return absl::InvalidArgumentError("JPEG cannot hold transparency");
  if (absl::Status fits = CheckSides(size, "JPEG", JPEG_MAX_DIMENSION); !fits.ok()) return fits;
  return WriteJpeg(picture.rgb, quality, context);
}

}  // namespace

std::string EncodeGreyPng(const cv::Mat1b& grey, const Context& context) {
  return WritePng(grey, {}, context);
}

std::string EncodeLabelPng(const cv::Mat1w& labels, const Context& context) {
  return WritePng(labels, {}, context);
}

absl::StatusOr<std::string> EncodePicture(const Picture& picture, OutputFormat format, int quality,
                                          const Context& context) {
  return Write(picture, format, quality, kWebpEffort, context);
}

// A small overlay's lines are thin, and need the full-resolution colour of a high JPEG quality. A
// large one's are wide, and it is written in half the time without.
absl::StatusOr<std::string> EncodeOverlay(const Picture& overlay, OutputFormat format,
                                          const Context& context) {
  constexpr int kWideLinesFromSide = 1800;
  const bool is_small = std::max(overlay.rgb.cols, overlay.rgb.rows) < kWideLinesFromSide;
  return Write(overlay, format, is_small ? kFullChromaQuality : 85, kOverlayWebpEffort, context);
}

// Noise does not compress, and is held twice while the strips are joined.
int64_t GreyPngMemoryBytes(cv::Size size, int bytes_per_pixel) {
  const int64_t raw = (int64_t{size.width} * bytes_per_pixel + 1) * size.height;
  return 2 * raw + std::min(kWorkingBytes, 2 * raw + (1 << 19));
}

int64_t EncodeMemoryBytes(cv::Size size, OutputFormat format) {
  if (format == OutputFormat::kPng) return GreyPngMemoryBytes(size, 4);
  // JPEG: the file as it grows. WebP: ARGB, YUVA, and the lossless coder of its alpha.
  const int pixel_bytes = format == OutputFormat::kJpeg ? 12 : 36;
  return (size.width + int64_t{16}) * (size.height + 16) * pixel_bytes + kWorkingBytes;
}

}  // namespace kerf
