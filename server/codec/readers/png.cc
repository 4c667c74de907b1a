// PNG, on ISA-L's inflate, which takes under half the time of the zlib that libpng and libvips use.
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <array>
#include <cstring>
#include <vector>

#include "server/codec/bytes.h"
#include "server/codec/png_filters.h"
#include "server/codec/readers/reader.h"

namespace kerf {
namespace {

enum ColourType { kGrey = 0, kRgb = 2, kPalette = 3, kGreyAlpha = 4, kRgba = 6 };

constexpr size_t kSignatureBytes = 8;
constexpr size_t kMaxProfileBytes = 4 << 20;

// The pixels that one pass of Adam7 interlacing holds.
struct Pass {
  int x, y, step_x, step_y;
};
constexpr std::array<Pass, 7> kAdam7 = {{{0, 0, 8, 8},
                                         {4, 0, 8, 8},
                                         {0, 4, 4, 8},
                                         {2, 0, 4, 4},
                                         {0, 2, 2, 4},
                                         {1, 0, 2, 2},
                                         {0, 1, 1, 2}}};

struct Chunk {
  std::string_view type;
  std::string_view data;

  void VerifyChecksum() const {
    const std::string_view checksum(data.data() + data.size(), 4);
    if (crc32_gzip_refl(0, Unsigned(type), 4 + data.size()) != Big32(checksum, 0)) {
      throw BadFile("its " + std::string(type) + " chunk is corrupt");
    }
  }
};

// Removes the first chunk from `rest`. Its type is empty where no whole chunk is left.
Chunk TakeChunk(std::string_view& rest) {
  const size_t length = Big32(rest, 0);
  if (rest.size() < length + 12) return {};
  const Chunk chunk{rest.substr(4, 4), rest.substr(8, length)};
  rest.remove_prefix(length + 12);
  return chunk;
}

class Inflater {
 public:
  explicit Inflater(const Context& context) : context_(context) {
    isal_inflate_init(state_.get());
    state_->crc_flag = ISAL_ZLIB;
  }

  void Feed(std::string_view input) { input_ = input; }

  // Returns how many bytes it wrote, fewer than asked once the input is used up; or -1.
  int64_t Inflate(uint8_t* output, size_t bytes) {
    // Empty blocks write nothing, yet this much of them takes ten milliseconds.
    constexpr size_t kSliceBytes = 1 << 16;
    state_->next_out = output;
    state_->avail_out = bytes;
    do {
      context_.Checkpoint();
      if (state_->avail_in == 0) {
        state_->next_in = const_cast<uint8_t*>(Unsigned(input_));
        state_->avail_in = std::min(input_.size(), kSliceBytes);
        input_.remove_prefix(state_->avail_in);
      }
      if (isal_inflate(state_.get()) != ISAL_DECOMP_OK) return -1;
    } while (state_->avail_out > 0 && state_->avail_in == 0 && !input_.empty());
    return state_->next_out - output;
  }

 private:
  const Context& context_;
  std::string_view input_;
  std::unique_ptr<inflate_state> state_ = std::make_unique_for_overwrite<inflate_state>();
};

// Its first `bytes` at most. Like any viewer, takes a damaged profile as none.
std::string InflateProfile(std::string_view chunk, size_t bytes, const Context& context) {
  const size_t name_end = chunk.find('\0');
  if (name_end == chunk.npos || name_end + 2 > chunk.size()) return {};
  Inflater inflater(context);
  inflater.Feed(chunk.substr(name_end + 2));
  std::string profile(bytes, '\0');
  const int64_t written = inflater.Inflate(reinterpret_cast<uint8_t*>(profile.data()), bytes);
  profile.resize(std::max<int64_t>(written, 0));
  return profile;
}

// A profile opens with its size. The rest can wait for a worker, which can be stopped.
size_t ProfileBytes(std::string_view chunk) {
  constexpr size_t kOpeningBytes = 1024;
  const std::string opening = InflateProfile(chunk.substr(0, kOpeningBytes), 4, {});
  return std::min<size_t>(Big32(opening, 0), kMaxProfileBytes);
}

class PngReader : public Reader {
 public:
  PngReader(std::string_view file, const Context& context) : context_(context), inflater_(context) {
    std::string_view rest = file.substr(kSignatureBytes);
    ParseHeader(TakeChunk(rest));
    unread_ = rest;
    for (Chunk chunk = TakeChunk(rest); !chunk.type.empty() && chunk.type != "IEND";
         chunk = TakeChunk(rest)) {
      if (chunk.type == "PLTE") ParsePalette(chunk);
      if (chunk.type == "tRNS") ParseTransparency(chunk.data);
      if (chunk.type == "iCCP") profile_chunk_ = chunk.data;
      if (chunk.type == "eXIf") header_.orientation = ExifOrientation(chunk.data);
    }
    header_.packed_profile_bytes = ProfileBytes(profile_chunk_);
    if (type_ == kPalette && palette_is_grey_) header_.colour_channels = 1;
    if (interlaced_) header_.work_bytes = header_.Pixels() * CV_ELEM_SIZE(header_.RowType());
  }

  void Read(const RowSink& sink) override {
    if (type_ == kPalette && !has_palette_) throw BadFile("its palette is missing");
    if (header_.packed_profile_bytes > 0) {
      header_.icc_profile = InflateProfile(profile_chunk_, header_.packed_profile_bytes, context_);
    }
    if (!interlaced_) return ReadPass(header_.size, sink);
    cv::Mat whole(header_.size, header_.RowType());
    const size_t pixel_bytes = whole.elemSize();
    for (const Pass& pass : kAdam7) {
      const cv::Size size((whole.cols - pass.x + pass.step_x - 1) / pass.step_x,
                          (whole.rows - pass.y + pass.step_y - 1) / pass.step_y);
      if (size.empty()) continue;
      ReadPass(size, [&](int top, const cv::Mat& rows) {
        for (int row = 0; row < rows.rows; ++row) {
          const int y = pass.y + (top + row) * pass.step_y;
          for (int x = 0; x < rows.cols; ++x) {
            std::memcpy(whole.ptr(y, pass.x + x * pass.step_x), rows.ptr(row, x), pixel_bytes);
          }
        }
        context_.Checkpoint();
      });
    }
    sink(0, whole);
  }

 private:
  void ParseHeader(const Chunk& chunk) {
    if (chunk.type.empty()) throw BadFile(kTruncated);
    if (chunk.type == "CgBI") throw BadFile("Apple's CgBI variant is not supported");
    if (chunk.type != "IHDR" || chunk.data.size() != 13) throw BadFile("its header is missing");
    chunk.VerifyChecksum();
    const uint8_t* const fields = Unsigned(chunk.data);
    header_.size = cv::Size(Big32(chunk.data, 0), Big32(chunk.data, 4));
    depth_ = fields[8];
    type_ = fields[9];
    interlaced_ = fields[12] == 1;
    const bool packed = depth_ == 1 || depth_ == 2 || depth_ == 4;
    const bool direct = type_ == kGrey || type_ == kRgb || type_ == kGreyAlpha || type_ == kRgba;
    const bool valid = ((packed || depth_ == 8) && (type_ == kGrey || type_ == kPalette)) ||
                       ((depth_ == 8 || depth_ == 16) && direct);
    if (!valid || fields[10] != 0 || fields[11] != 0 || fields[12] > 1) {
      throw BadFile("its header is invalid");
    }
    header_.colour_channels = type_ == kGrey || type_ == kGreyAlpha ? 1 : 3;
    header_.has_alpha = type_ == kGreyAlpha || type_ == kRgba;
    header_.sixteen_bit = depth_ == 16;
    samples_ = type_ == kPalette ? 1 : header_.Channels();
    palette_.fill({0, 0, 0, 255});
    if (type_ == kGrey && packed) {
      for (int level = 0; level < 1 << depth_; ++level) {
        palette_[level][0] = level * 255 / ((1 << depth_) - 1);
      }
    }
  }

  void ParsePalette(const Chunk& chunk) {
    if (type_ != kPalette) return;
    chunk.VerifyChecksum();
    has_palette_ = true;
    for (size_t index = 0; index < std::min(chunk.data.size() / 3, palette_.size()); ++index) {
      const uint8_t* const rgb = Unsigned(chunk.data) + 3 * index;
      std::copy_n(rgb, 3, palette_[index].begin());
      palette_is_grey_ &= rgb[0] == rgb[1] && rgb[1] == rgb[2];
    }
  }

  void ParseTransparency(std::string_view data) {
    if (type_ == kGreyAlpha || type_ == kRgba) return;
    header_.has_alpha = true;
    if (type_ == kPalette) {
      for (size_t index = 0; index < std::min(data.size(), palette_.size()); ++index) {
        palette_[index][3] = data[index];
      }
      return;
    }
    for (int sample = 0; sample < samples_; ++sample) clear_key_[sample] = Big16(data, 2 * sample);
    if (depth_ < 8) palette_[clear_key_[0] & ((1 << depth_) - 1)][3] = 0;
  }

  void Inflate(uint8_t* output, size_t bytes) {
    while (true) {
      const int64_t written = inflater_.Inflate(output, bytes);
      if (written < 0) throw BadFile("its pixel data is corrupt");
      output += written;
      bytes -= written;
      if (bytes == 0) return;
      Chunk chunk;
      do chunk = TakeChunk(unread_);
      while (!chunk.type.empty() && chunk.type != "IDAT");
      if (chunk.type.empty()) throw BadFile(kTruncated);
      chunk.VerifyChecksum();
      inflater_.Feed(chunk.data);
    }
  }

  void ReadPass(cv::Size size, const RowSink& sink) {
    const size_t row_bytes = (int64_t{size.width} * samples_ * depth_ + 7) / 8;
    const size_t stride = row_bytes + 1;  // Each row follows the code of its filter.
    const int pixel_bytes = std::max(1, samples_ * depth_ / 8);
    const int strip_rows = std::min(size.height, header_.StripRows());
    // Row 0 holds the one above the strip.
    cv::Mat1b plain = cv::Mat1b::zeros(strip_rows + 1, row_bytes + 2 * kUnfilterPadding);
    plain = plain.colRange(kUnfilterPadding, kUnfilterPadding + row_bytes);
    std::vector<uint8_t> buffer(strip_rows * stride + 2 * kUnfilterPadding);
    uint8_t* const filtered = &buffer[kUnfilterPadding];
    const bool ready_as_stored = depth_ == 8 && type_ != kPalette && samples_ == header_.Channels();
    cv::Mat expanded;
    for (int top = 0; top < size.height; top += strip_rows) {
      const int rows = std::min(strip_rows, size.height - top);
      Inflate(filtered, rows * stride);
      for (int y = 0; y < rows; ++y) {
        if (PngFilter{filtered[y * stride]} > PngFilter::kPaeth)
          throw BadFile("its pixel data is corrupt");
      }
      UnfilterRows({filtered, rows, row_bytes, pixel_bytes}, plain[1], plain.step);
      if (ready_as_stored) {
        sink(top, cv::Mat(rows, size.width, header_.RowType(), plain[1], plain.step));
      } else {
        expanded.create(rows, size.width, header_.RowType());
        for (int y = 0; y < rows; ++y) Expand(plain[y + 1], size.width, expanded.ptr(y));
        sink(top, expanded);
      }
      plain.row(rows).copyTo(plain.row(0));
    }
  }

  void Expand(const uint8_t* stored, int width, uint8_t* pixels) const {
    if (depth_ == 16) return WidenSamples(stored, width, reinterpret_cast<uint16_t*>(pixels));
    if (depth_ == 8 && type_ != kPalette) return WidenSamples(stored, width, pixels);
    const int depth = depth_;
    const bool coloured = header_.colour_channels == 3;
    const bool has_alpha = header_.has_alpha;
    for (int64_t bit = 0; bit < int64_t{width} * depth; bit += depth) {
      const auto& entry =
          palette_[stored[bit >> 3] >> (8 - depth - (bit & 7)) & ((1 << depth) - 1)];
      *pixels++ = entry[0];
      if (coloured) {
        *pixels++ = entry[1];
        *pixels++ = entry[2];
      }
      if (has_alpha) *pixels++ = entry[3];
    }
  }

  // Puts samples in the machine's byte order, and turns a transparent colour into a channel.
  template <class Sample>
  void WidenSamples(const uint8_t* stored, int width, Sample* pixels) const {
    const int samples = samples_;
    const bool keyed = header_.Channels() > samples;
    for (int x = 0; x < width; ++x) {
      bool is_key = true;
      for (int sample = 0; sample < samples; ++sample, stored += sizeof(Sample)) {
        *pixels = sizeof(Sample) == 1 ? stored[0] : stored[0] << 8 | stored[1];
        is_key &= *pixels++ == clear_key_[sample];
      }
      if (keyed) *pixels++ = is_key ? 0 : static_cast<Sample>(~0U);
    }
  }

  const Context& context_;
  int depth_ = 0;
  int type_ = kGrey;
  int samples_ = 0;  // In a stored pixel.
  bool interlaced_ = false;
  bool has_palette_ = false;
  bool palette_is_grey_ = true;
  std::array<std::array<uint8_t, 4>, 256> palette_{};  // Also serves greys of under 8 bits.
  std::array<uint16_t, 4> clear_key_{};
  std::string_view profile_chunk_;
  std::string_view unread_;
  Inflater inflater_;
};

}  // namespace

std::unique_ptr<Reader> OpenPng(std::string_view file, const Context& context) {
  return std::make_unique<PngReader>(file, context);
}

}  // namespace kerf
