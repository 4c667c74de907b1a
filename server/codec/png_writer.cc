#include "server/codec/png_writer.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "server/codec/bytes.h"
#include "server/codec/deflate.h"
#include "server/codec/png_filters.h"

namespace kerf {
namespace {

using namespace std::string_view_literals;

// Small enough for the cache, and large enough that a Huffman table for each costs nothing.
constexpr size_t kStripBytes = 1 << 18;

struct Strip {
  std::string chunk;
  uint32_t adler = 0;
  size_t raw_bytes = 0;
};

void AppendBig32(uint32_t value, std::string& out) {
  for (int shift = 24; shift >= 0; shift -= 8) out.push_back(static_cast<char>(value >> shift));
}

// Room for the length, and the type. The chunk's data goes after it.
std::string OpenChunk(std::string_view type) { return std::string(4, '\0').append(type); }

void CloseChunk(std::string& chunk) {
  std::string length;
  AppendBig32(chunk.size() - 8, length);
  std::ranges::copy(length, chunk.begin());
  AppendBig32(crc32_gzip_refl(0, Unsigned(chunk) + 4, chunk.size() - 4), chunk);
}

void AppendChunk(std::string_view type, std::string_view data, std::string& out) {
  std::string chunk = OpenChunk(type).append(data);
  CloseChunk(chunk);
  out += chunk;
}

class StripEncoder {
 public:
  StripEncoder(const cv::Mat& colour, const cv::Mat1b& alpha)
      : colour_(colour),
        alpha_(alpha),
        pixel_bytes_(colour.elemSize() + (alpha.empty() ? 0 : 1)),
        row_bytes_(pixel_bytes_ * colour.cols) {}

  int StripRows() const { return std::max<size_t>(1, kStripBytes / row_bytes_); }

  Strip Encode(cv::Range rows) const {
    const size_t raw_bytes = (row_bytes_ + 1) * rows.size();
    const auto filtered = std::make_unique_for_overwrite<uint8_t[]>(raw_bytes);
    Filter(rows, filtered.get());
    Strip strip{OpenChunk("IDAT"), isal_adler32(1, filtered.get(), raw_bytes), raw_bytes};
    AppendDeflated({filtered.get(), raw_bytes}, rows.end == colour_.rows, strip.chunk);
    CloseChunk(strip.chunk);
    return strip;
  }

 private:
  // Row y as PNG lays it out, in `scratch` if the matrix does not already hold it so.
  const uint8_t* StoredRow(int y, uint8_t* __restrict scratch) const {
    const int width = colour_.cols;
    if (colour_.depth() == CV_16U) {
      const auto* const values = colour_.ptr<uint16_t>(y);
      for (int x = 0; x < width; ++x) {
        scratch[2 * x] = values[x] >> 8;
        scratch[2 * x + 1] = values[x];
      }
      return scratch;
    }
    if (alpha_.empty()) return colour_.ptr(y);
    cv::cvtColor(colour_.row(y), cv::Mat(1, width, CV_8UC4, scratch), cv::COLOR_RGB2RGBA);
    const uint8_t* const alphas = alpha_[y];
    for (int x = 0; x < width; ++x) scratch[4 * x + 3] = alphas[x];
    return scratch;
  }

  // Masks and labels mostly repeat the row above. Photographs do best with Paeth's filter.
  void Filter(cv::Range rows, uint8_t* __restrict out) const {
    const size_t bytes = row_bytes_;
    const PngFilter filter = colour_.channels() == 1 ? PngFilter::kUp : PngFilter::kPaeth;
    std::vector<uint8_t> scratch(2 * bytes);
    const auto fetch = [&](int y) { return StoredRow(y, &scratch[y % 2 * bytes]); };
    const uint8_t* above = rows.start == 0 ? &scratch[bytes] : fetch(rows.start - 1);
    for (int y = rows.start; y < rows.end; ++y, out += bytes) {
      const uint8_t* const row = fetch(y);
      *out++ = static_cast<uint8_t>(filter);
      if (filter == PngFilter::kPaeth) {
        FilterPaethRow(row, above, bytes, pixel_bytes_, out);
      } else {
        std::transform(row, row + bytes, above, out, std::minus());
      }
      above = row;
    }
  }

  const cv::Mat& colour_;
  const cv::Mat1b& alpha_;
  const size_t pixel_bytes_;
  const size_t row_bytes_;
};

std::string Preamble(const cv::Mat& colour, bool has_alpha) {
  std::string header;
  AppendBig32(colour.cols, header);
  AppendBig32(colour.rows, header);
  header.push_back(static_cast<char>(8 * colour.elemSize1()));
  header.push_back(colour.channels() == 1 ? 0 : has_alpha ? 6 : 2);
  header.append(3, '\0');

  std::string file = "\x89PNG\r\n\x1A\n";
  AppendChunk("IHDR", header, file);
  if (colour.channels() == 3) AppendChunk("sRGB", "\0"sv, file);
  AppendChunk("IDAT", "\x78\x01", file);  // zlib's header.
  return file;
}

}  // namespace

std::string WritePng(const cv::Mat& colour, const cv::Mat1b& alpha, const Context& context) {
  const StripEncoder encoder(colour, alpha);
  const int rows = encoder.StripRows();
  std::vector<Strip> strips((colour.rows + rows - 1) / rows);
  context.ForEach(strips.size(), [&](int index) {
    strips[index] = encoder.Encode({index * rows, std::min(colour.rows, (index + 1) * rows)});
  });

  std::string file = Preamble(colour, !alpha.empty());
  size_t bytes = file.size() + 32;
  for (const Strip& strip : strips) bytes += strip.chunk.size();
  file.reserve(bytes);
  uint32_t adler = 1;
  for (const Strip& strip : strips) {
    context.Checkpoint();
    file += strip.chunk;
    adler = adler32_combine(adler, strip.adler, strip.raw_bytes);
  }
  std::string trailer;
  AppendBig32(adler, trailer);
  AppendChunk("IDAT", trailer, file);
  AppendChunk("IEND", "", file);
  return file;
}

}  // namespace kerf
