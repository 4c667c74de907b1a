#include "server/codec/png_writer.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "server/codec/bytes.h"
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

void AppendChunk(std::string_view type, std::string_view data, std::string& out) {
  AppendBig32(data.size(), out);
  out.append(type).append(data);
  const size_t covered = type.size() + data.size();
  AppendBig32(crc32_gzip_refl(0, Unsigned(out) + out.size() - covered, covered), out);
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
    const size_t room = raw_bytes + raw_bytes / 64 + 1024;
    const auto memory =
        std::make_unique_for_overwrite<uint8_t[]>(ISAL_DEF_LVL1_DEFAULT + raw_bytes + room);
    uint8_t* const filtered = &memory[ISAL_DEF_LVL1_DEFAULT];
    uint8_t* const compressed = filtered + raw_bytes;
    Filter(rows, filtered);

    const auto stream = std::make_unique<isal_zstream>();  // Its init leaves fields unset.
    isal_deflate_init(stream.get());
    stream->level = 1;
    stream->level_buf = memory.get();
    stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream->end_of_stream = rows.end == colour_.rows;
    stream->flush = stream->end_of_stream ? NO_FLUSH : SYNC_FLUSH;
    // With no history, ISA-L hashes the stream's own address, and its output varies from run to
    // run. So the first byte goes in a stored block, and is the history of the rest.
    const std::array<uint8_t, 6> stored = {0, 1, 0, 0xFE, 0xFF, filtered[0]};
    CV_Assert(isal_deflate_set_dict(stream.get(), filtered, 1) == COMP_OK);
    stream->next_in = filtered + 1;
    stream->avail_in = raw_bytes - 1;
    stream->next_out = std::ranges::copy(stored, compressed).out;
    stream->avail_out = room - stored.size();
    const int status = isal_deflate(stream.get());
    CV_Assert(status == COMP_OK && stream->avail_in == 0 && stream->avail_out > 0);
    const std::string_view deflated = AsText(compressed, stream->next_out - compressed);

    Strip strip{{}, isal_adler32(1, filtered, raw_bytes), raw_bytes};
    strip.chunk.reserve(deflated.size() + 12);
    AppendChunk("IDAT", deflated, strip.chunk);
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
    const uint8_t* const colours = colour_.ptr(y);
    if (alpha_.empty()) return colours;
    const uint8_t* const alphas = alpha_[y];
    for (int x = 0; x < width; ++x) {
      std::copy_n(colours + 3 * x, 3, scratch + 4 * x);
      scratch[4 * x + 3] = alphas[x];
    }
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
