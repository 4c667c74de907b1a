#include "server/codec/raster.h"

#include <atomic>
#include <cstring>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "absl/strings/str_cat.h"
#include "server/codec/readers/reader.h"

namespace kerf {
namespace {

std::unique_ptr<Reader> Open(ImageFormat format, std::string_view file, const Context& context) {
  switch (format) {
    case ImageFormat::kJpeg:
      return OpenJpeg(file, context);
    case ImageFormat::kPng:
      return OpenPng(file, context);
    case ImageFormat::kWebp:
      return OpenWebp(file);
    case ImageFormat::kTiff:
      return OpenTiff(file);
    case ImageFormat::kGif:
      return OpenGif(file);
    case ImageFormat::kBmp:
      return OpenBmp(file);
    default:
      return OpenHeif(file, format == ImageFormat::kAvif);
  }
}

// Calls use(format, reader, the header as the options would have it), and reports any BadFile.
template <class Result, class Use>
absl::StatusOr<Result> WithReader(std::string_view file, const DecodeOptions& options,
                                  const Context& context, Use use) {
  const auto refuse = [&](absl::string_view cause) {
    return absl::InvalidArgumentError(
        absl::StrCat(cause, "; send one of ", options.formats.ToString()));
  };
  const absl::StatusOr<ImageFormat> format = IdentifyFormat(file);
  if (!format.ok()) return refuse(format.status().message());
  if (!options.formats.Contains(*format)) {
    return refuse(absl::StrCat(FormatName(*format), " is turned off on this server"));
  }
  try {
    const std::unique_ptr<Reader> reader = Open(*format, file, context);
    Header header = reader->header();
    if (header.size.empty()) throw BadFile("its header gives no valid size");
    if (options.stored_orientation) header.orientation = 1;
    return use(*format, *reader, header);
  } catch (const BadFile& error) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot read this ", FormatName(*format), ": ", error.what()));
  }
}

bool Transposes(int orientation) { return orientation >= 5; }

cv::Size UprightSize(const Header& header) {
  return Transposes(header.orientation) ? cv::Size(header.size.height, header.size.width)
                                        : header.size;
}

// Fills `to` from pixels that lie `across` bytes apart along its rows and `down` along its columns.
template <int kBytes>
void Gather(const uint8_t* from, ptrdiff_t across, ptrdiff_t down, cv::Mat to) {
  const int width = to.cols;
  for (int y = 0; y < to.rows; ++y) {
    uint8_t* const out = to.ptr(y);
    // After a quarter turn these rows are short and far apart, so each would wait for memory.
    const uint8_t* const later = to.ptr(std::min(y + 8, to.rows - 1));
    __builtin_prefetch(later, 1);
    __builtin_prefetch(later + width * kBytes - 1, 1);
    const uint8_t* const in = from + y * down;
#pragma GCC unroll 4
    for (int x = 0; x < width; ++x) std::memcpy(out + x * kBytes, in + x * across, kBytes);
  }
}

// Copies stored rows, the first of them row `top`, to where the orientation puts them.
void Place(const cv::Mat& rows, int top, int orientation, cv::Mat& upright) {
  cv::Rect area(0, top, rows.cols, rows.rows);
  if (orientation == 1) return rows.copyTo(upright(area));
  const uint8_t* from = rows.data;
  ptrdiff_t across = rows.elemSize();
  ptrdiff_t down = rows.step;
  if (Transposes(orientation)) {
    area = cv::Rect(top, 0, rows.rows, rows.cols);
    std::swap(across, down);
  }
  if (orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7) {
    area.x = upright.cols - area.br().x;
    from += across * (area.width - 1);
    across = -across;
  }
  if (orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8) {
    area.y = upright.rows - area.br().y;
    from += down * (area.height - 1);
    down = -down;
  }
  const auto gather = rows.channels() == 1   ? Gather<1>
                      : rows.channels() == 3 ? Gather<3>
                                             : Gather<4>;
  gather(from, across, down, upright(area));
}

// Assembles a Raster from a reader's rows, each strip while it is in the cache.
class RasterBuilder {
 public:
  RasterBuilder(const Header& header, Narrowing narrowing, const Context& context)
      : header_(header), narrowing_(narrowing), context_(context) {
    raster_.colour.create(UprightSize(header), CV_8UC(header.colour_channels));
    if (header.has_alpha) raster_.alpha.create(UprightSize(header));
    raster_.sixteen_bit = header.sixteen_bit;
    raster_.lossy = header.lossy;
  }

  // A RowSink.
  void Add(int top, const cv::Mat& rows) {
    for (int y = 0; y < rows.rows; y += header_.StripRows()) {
      context_.Checkpoint();
      AddStrip(top + y, rows.rowRange(y, std::min(rows.rows, y + header_.StripRows())));
    }
  }

  Raster Finish() && {
    CV_Assert(rows_added_ == header_.size.height);  // Or stale memory would show.
    if (opaque_) raster_.alpha.release();
    return std::move(raster_);
  }

 private:
  void AddStrip(int top, cv::Mat colour) {
    cv::Mat alpha;
    if (header_.has_alpha) {
      cv::extractChannel(colour, alpha, header_.colour_channels);
      colour = WithoutAlpha(colour);
    }
    if (header_.sixteen_bit) {
      colour.convertTo(colour, CV_8U, narrowing_ == Narrowing::kScale ? 1 / 257.0 : 1);
      if (header_.has_alpha) alpha.convertTo(alpha, CV_8U, 1 / 257.0);
    }
    if (header_.premultiplied) {
      cv::Mat weights;
      cv::cvtColor(alpha, weights, cv::COLOR_GRAY2RGB);
      cv::divide(colour, weights, colour, 255);
    }
    Place(colour, top, header_.orientation, raster_.colour);
    if (header_.has_alpha) {
      Place(alpha, top, header_.orientation, raster_.alpha);
      if (opaque_ && cv::countNonZero(alpha != 255) > 0) opaque_ = false;
    }
    rows_added_ += colour.rows;
  }

  static cv::Mat WithoutAlpha(const cv::Mat& pixels) {
    cv::Mat colour(pixels.size(), CV_MAKETYPE(pixels.depth(), pixels.channels() - 1));
    if (pixels.channels() == 4) {
      cv::cvtColor(pixels, colour, cv::COLOR_RGBA2RGB);
    } else {
      constexpr int kSameChannels[] = {0, 0, 1, 1, 2, 2, 3, 3};
      cv::mixChannels(&pixels, 1, &colour, 1, kSameChannels, colour.channels());
    }
    return colour;
  }

  const Header& header_;
  const Narrowing narrowing_;
  const Context& context_;
  Raster raster_;
  std::atomic<int> rows_added_ = 0;
  std::atomic<bool> opaque_ = true;
};

int64_t DecodeBytes(const Header& header) {
  // Grey and CMYK planes live on beside the RGB that is made of them.
  const int pixel_bytes = header.Channels() + (header.colour_channels == 3 ? 0 : 3);
  // A strip of the widest samples, in each of the forms that it passes through.
  const double strip_bytes = 48.0 * (header.StripRows() + 1) * header.size.width;
  // A profile is held three times over, and Little CMS expands its tables to floats.
  const size_t profile = std::max(header.icc_profile.size(), header.packed_profile_bytes);
  const double profile_bytes = profile == 0 ? 0 : 11.0 * profile + (4 << 20);
  constexpr double kCodecState = 1 << 18;
  constexpr double kBeyondAnyMemory = 1e18;
  return std::min(kBeyondAnyMemory, header.Pixels() * pixel_bytes + header.work_bytes +
                                        strip_bytes + profile_bytes + kCodecState);
}

}  // namespace

absl::StatusOr<Raster> ReadRaster(std::string_view file, const DecodeOptions& options,
                                  Narrowing narrowing, const Context& context) {
  return WithReader<Raster>(file, options, context,
                            [&](ImageFormat, Reader& reader, const Header& header) {
                              RasterBuilder builder(header, narrowing, context);
                              reader.Read(std::bind_front(&RasterBuilder::Add, &builder));
                              Raster raster = std::move(builder).Finish();
                              raster.icc_profile = reader.header().icc_profile;
                              return raster;
                            });
}

absl::StatusOr<ImageInfo> ProbeImage(std::string_view file, const DecodeOptions& options) {
  return WithReader<ImageInfo>(file, options, {},
                               [](ImageFormat format, Reader&, const Header& header) {
                                 return ImageInfo{format, UprightSize(header), DecodeBytes(header)};
                               });
}

Raster RasterOfPixels(const cv::Mat& pixels, const Context& context) {
  Header header;
  header.size = pixels.size();
  header.colour_channels = std::min(pixels.channels(), 3);
  header.has_alpha = pixels.channels() == 4;
  RasterBuilder builder(header, Narrowing::kScale, context);
  context.ForEachStrip(pixels.size(),
                       [&](cv::Range rows) { builder.Add(rows.start, pixels.rowRange(rows)); });
  return std::move(builder).Finish();
}

}  // namespace kerf
