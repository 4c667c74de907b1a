// What each format's decoder provides. A reader deals in stored rows alone: depth, orientation and
// colour are settled once for all formats, in raster.cc and colour.cc.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <opencv2/core/mat.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/context.h"

namespace kerf {

// Says what is wrong with a file, as a clause that can follow "cannot read this PNG: ".
struct BadFile : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr char kTruncated[] = "the file is truncated";

struct Header {
  cv::Size size;            // As stored.
  int orientation = 1;      // EXIF's code.
  int colour_channels = 3;  // Grey, RGB, or CMYK with 0 for no ink.
  bool has_alpha = false;
  bool premultiplied = false;
  bool sixteen_bit = false;
  bool lossy = false;
  std::string icc_profile;
  // The size of a profile that stays compressed until Reader::Read.
  size_t packed_profile_bytes = 0;
  // An upper bound on what the reader allocates beside one strip. In floating point, as a header
  // may claim any size.
  double work_bytes = 0;

  int Channels() const { return colour_channels + (has_alpha ? 1 : 0); }
  int RowType() const { return CV_MAKETYPE(sixteen_bit ? CV_16U : CV_8U, Channels()); }
  double Pixels() const { return static_cast<double>(size.width) * size.height; }
  // How many rows to hand over at once: few enough to stay in the cache.
  int StripRows() const { return std::min(size.height, std::max(1, (1 << 15) / size.width * 4)); }
};

// Takes rows of Header::RowType, the first of them row `top`. They need last only for the call, and
// may come in any order and from several threads at once.
using RowSink = std::function<void(int top, const cv::Mat& rows)>;

// Opening parses the header; the file and the context must outlive the reader. Opening and reading
// both throw BadFile.
class Reader {
 public:
  virtual ~Reader() = default;

  const Header& header() const { return header_; }

  // Hands each row to the sink once. May be called once.
  virtual void Read(const RowSink& sink) = 0;

 protected:
  Header header_;
};

std::unique_ptr<Reader> OpenJpeg(std::string_view file, const Context& context);
std::unique_ptr<Reader> OpenPng(std::string_view file, const Context& context);
std::unique_ptr<Reader> OpenWebp(std::string_view file);
std::unique_ptr<Reader> OpenTiff(std::string_view file);
std::unique_ptr<Reader> OpenGif(std::string_view file);
std::unique_ptr<Reader> OpenBmp(std::string_view file);
std::unique_ptr<Reader> OpenHeif(std::string_view file, bool is_av1);

// A whole-number tag of the first image in a TIFF file, whose layout EXIF shares. 0 where there is
// none, and the largest value where it holds something else.
uint32_t TiffTag(std::string_view tiff, uint32_t tag);

// The orientation in an EXIF block, with or without its "Exif" prefix; 1 where there is none.
int ExifOrientation(std::string_view exif);

}  // namespace kerf
