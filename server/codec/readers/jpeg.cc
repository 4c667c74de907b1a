// JPEG, straight from libjpeg-turbo: at thumbnail sizes libvips' pipeline costs as much as the
// decoding, and its errors go to one buffer for all threads.
#include <cstdio>  // jpeglib.h needs FILE.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <array>
#include <atomic>
#include <map>
#include <opencv2/core.hpp>
#include <vector>

#include "server/codec/bytes.h"
#include "server/codec/owned.h"
#include "server/codec/readers/jpeg_seeker.h"
#include "server/codec/readers/reader.h"
#include "server/codec/readers/row_relay.h"

namespace kerf {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr int kIccMarker = JPEG_APP0 + 2;
// Encoders write about ten. Each costs a pass over the picture, however few bytes it has.
constexpr int kMaxScans = 200;
// A smaller picture is done before a second decoder has been set up.
constexpr double kSharedFromPixels = 1 << 20;

// libjpeg keeps all its state in objects that jpeg_destroy frees, so it is safe to unwind through.
[[noreturn]] void Fail(j_common_ptr jpeg) {
  const int parameter = jpeg->err->msg_parm.i[0];
  switch (jpeg->err->msg_code) {
    case JERR_BAD_PRECISION:
      throw BadFile(std::to_string(parameter) + "-bit JPEG is not supported");
    case JERR_SOF_UNSUPPORTED:
      throw BadFile(parameter % 4 == 3 ? "lossless JPEG is not supported"
                                       : "hierarchical JPEG is not supported");
    case JERR_EMPTY_IMAGE:
      throw BadFile("its header gives no size (DNL markers are not supported)");
    case JWRN_JPEG_EOF:
      throw BadFile(kTruncated);
    case JWRN_HIT_MARKER:
      throw BadFile("its pixel data ends early: the file is truncated or corrupt");
    default:
      std::array<char, JMSG_LENGTH_MAX> message{};
      jpeg->err->format_message(jpeg, message.data());
      throw BadFile(message.data());
  }
}

class JpegReader : public Reader {
 public:
  JpegReader(std::string_view file, const Context& context) : file_(file), context_(context) {
    jpeg_.err = jpeg_std_error(&errors_);
    errors_.error_exit = Fail;
    errors_.emit_message = OnMessage;
    jpeg_.client_data = this;
    jpeg_create_decompress(&jpeg_);
    owner_.reset(&jpeg_);
    progress_.progress_monitor = OnProgress;
    jpeg_.progress = &progress_;
    jpeg_mem_src(&jpeg_, Unsigned(file), file.size());
    jpeg_set_marker_processor(&jpeg_, kExifMarker, OnMarker);
    jpeg_set_marker_processor(&jpeg_, kIccMarker, OnMarker);
    jpeg_read_header(&jpeg_, TRUE);
    RefuseRareKinds();
    Describe();
  }

  void Read(const RowSink& sink) override {
    RowRelay relay(header_.size.height);
    // Where no thread is idle, the second task starts after the first and finds nothing left.
    std::atomic_flag led;
    context_.ForEach(shareable_ ? 2 : 1, [&](int /*task*/) {
      if (!led.test_and_set()) {
        Lead(relay, sink);
      } else if (relay.Middle() < header_.size.height * 3 / 4) {
        JpegReader(file_, context_).RunAhead(relay, sink);
      }
    });
  }

 private:
  // libjpeg-turbo 3 accepts the headers of 12-bit and lossless files, which 2 refuses itself.
  void RefuseRareKinds() const {
#if JPEG_LIB_VERSION >= 70
    const int block_side = jpeg_.min_DCT_h_scaled_size;
#else
    const int block_side = jpeg_.min_DCT_scaled_size;
#endif
    if (block_side != DCTSIZE) throw BadFile("lossless JPEG is not supported");
    if (jpeg_.data_precision != 8) {
      throw BadFile(std::to_string(jpeg_.data_precision) + "-bit JPEG is not supported");
    }
  }

  void Lead(RowRelay& relay, const RowSink& sink) {
    Start();
    for (cv::Range rows; !(rows = relay.Lead(strip_.rows)).empty();) ReadTo(rows.end, sink);
  }

  void RunAhead(RowRelay& relay, const RowSink& sink) {
    jpeg_start_decompress(&jpeg_);  // Checks the tables, and lays out the scan.
    JpegSeeker seeker(file_, jpeg_);
    while (seeker.FirstExactRow() < relay.Middle()) {
      context_.Checkpoint();
      if (!seeker.Advance()) return;
    }
    const std::optional<JpegTail> tail = seeker.Cut();
    if (!tail || !relay.TakeFrom(seeker.FirstExactRow())) return;
    JpegReader lower(tail->file, context_);
    lower.Start();
    lower.ReadTo(seeker.FirstExactRow() - tail->top, [](int, const cv::Mat&) {});
    lower.ReadTo(lower.header_.size.height,
                 [&](int top, const cv::Mat& rows) { sink(tail->top + top, rows); });
  }

  void Start() {
    jpeg_start_decompress(&jpeg_);
    strip_.create(header_.StripRows(), header_.size.width, header_.RowType());
  }

  int NextRow() const { return static_cast<int>(jpeg_.output_scanline); }

  void ReadTo(int end, const RowSink& sink) {
    while (NextRow() < end) ReadStrip(std::min(strip_.rows, end - NextRow()), sink);
  }

  void ReadStrip(int count, const RowSink& sink) {
    const int top = NextRow();
    cv::Mat strip = strip_.rowRange(0, count);
    std::vector<JSAMPROW> rows(count);
    for (int y = 0; y < count; ++y) rows[y] = strip.ptr(y);
    for (int filled = 0; filled < count;) {
      filled += jpeg_read_scanlines(&jpeg_, &rows[filled], count - filled);
    }
    if (jpeg_.out_color_space == JCS_CMYK) cv::bitwise_not(strip, strip);  // Adobe's way.
    sink(top, strip);
  }

  // Makes errors of the warnings after which libjpeg would invent pixels.
  static void OnMessage(j_common_ptr jpeg, int level) {
    if (level >= 0) return;
    switch (jpeg->err->msg_code) {
      case JWRN_JPEG_EOF:
        if (static_cast<JpegReader*>(jpeg->client_data)->end_marker_optional_) return;
        [[fallthrough]];
      case JWRN_HIT_MARKER:
      case JWRN_HUFF_BAD_CODE:
      case JWRN_ARITH_BAD_CODE:
      case JWRN_MUST_RESYNC:
        Fail(jpeg);
      default:
        return;
    }
  }

  // libjpeg's own way of saving markers takes time that grows with the square of their number.
  static boolean OnMarker(j_decompress_ptr jpeg) {
    const std::string_view rest = AsText(jpeg->src->next_input_byte, jpeg->src->bytes_in_buffer);
    const size_t length = std::max(2U, Big16(rest, 0));
    if (length > rest.size()) throw BadFile(kTruncated);
    jpeg->src->skip_input_data(jpeg, length);
    static_cast<JpegReader*>(jpeg->client_data)->Keep(rest.substr(2, length - 2));
    return TRUE;
  }

  void Keep(std::string_view marker) {
    if (jpeg_.unread_marker == kExifMarker) {
      if (exif_.empty() && marker.starts_with("Exif")) exif_ = marker;
      return;
    }
    constexpr std::string_view kTag("ICC_PROFILE\0", 12);  // Then the piece's number and the count.
    if (marker.size() < kTag.size() + 2 || !marker.starts_with(kTag)) return;
    profile_pieces_[marker[kTag.size()]] = marker.substr(kTag.size() + 2);
    profile_piece_count_ = marker[kTag.size() + 1];
  }

  static void OnProgress(j_common_ptr jpeg) {
    const auto* const self = static_cast<JpegReader*>(jpeg->client_data);
    if (self->jpeg_.input_scan_number > kMaxScans) {
      throw BadFile("it has more than " + std::to_string(kMaxScans) + " scans");
    }
    if (self->jpeg_.output_scanline == 0) self->context_.Checkpoint();  // Later, the sink does.
  }

  void Describe() {
    if (jpeg_.out_color_space == JCS_UNKNOWN) {
      throw BadFile(std::to_string(jpeg_.num_components) + " channels are not supported");
    }
    header_.size = cv::Size(jpeg_.image_width, jpeg_.image_height);
    header_.colour_channels = jpeg_.num_components;
    header_.lossy = true;
    header_.orientation = ExifOrientation(exif_);
    // Like any viewer, takes a profile with a piece missing as none.
    if (std::ssize(profile_pieces_) == profile_piece_count_) {
      for (const auto& [number, piece] : profile_pieces_) header_.icc_profile += piece;
    }

    // Several scans need every coefficient at once; one needs only a few rows of blocks.
    const bool buffered = jpeg_has_multiple_scans(&jpeg_);
    for (int index = 0; index < jpeg_.num_components; ++index) {
      const jpeg_component_info& component = jpeg_.comp_info[index];
      const int block_rows = 16 + (buffered ? component.height_in_blocks : 0);
      header_.work_bytes += sizeof(JBLOCK) * (component.width_in_blocks + 4.0) * block_rows;
    }
    // In a single Huffman scan, missing pixels raise a warning of their own.
    end_marker_optional_ = !buffered && !jpeg_.arith_code;
    shareable_ = !buffered && !jpeg_.arith_code && header_.Pixels() >= kSharedFromPixels;
    // Two more decoders, each with its profile, the seeker's tables, and the tail as it grows.
    if (shareable_) header_.work_bytes = 3 * (header_.work_bytes + file_.size()) + (3 << 20);
  }

  const std::string_view file_;
  const Context& context_;
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  jpeg_decompress_struct jpeg_{};
  Owned<jpeg_decompress_struct, jpeg_destroy_decompress> owner_;
  cv::Mat strip_;
  bool end_marker_optional_ = false;
  bool shareable_ = false;
  std::string_view exif_;
  std::map<uint8_t, std::string_view> profile_pieces_;
  uint8_t profile_piece_count_ = 0;
};

}  // namespace

std::unique_ptr<Reader> OpenJpeg(std::string_view file, const Context& context) {
  return std::make_unique<JpegReader>(file, context);
}

}  // namespace kerf
