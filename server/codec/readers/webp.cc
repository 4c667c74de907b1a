// WebP, straight from libwebp, since libvips' loader starts threads of its own.
#include <webp/decode.h>
#include <webp/demux.h>

#include "server/codec/bytes.h"
#include "server/codec/owned.h"
#include "server/codec/readers/reader.h"

namespace kerf {
namespace {

class WebpReader : public Reader {
 public:
  explicit WebpReader(std::string_view file) {
    if (ReadInteger(file, 4, 4, false) + size_t{8} > file.size()) throw BadFile(kTruncated);
    const WebPData data = {Unsigned(file), file.size()};
    container_.reset(WebPDemux(&data));
    WebPBitstreamFeatures features;
    if (!container_ || !WebPDemuxGetFrame(container_.get(), 1, &frame_) ||
        WebPGetFeatures(frame_.fragment.bytes, frame_.fragment.size, &features) != VP8_STATUS_OK) {
      throw BadFile("its header is corrupt");
    }
    header_.size = cv::Size(WebPDemuxGetI(container_.get(), WEBP_FF_CANVAS_WIDTH),
                            WebPDemuxGetI(container_.get(), WEBP_FF_CANVAS_HEIGHT));
    header_.has_alpha = frame_.has_alpha || FrameArea().size() != header_.size;
    header_.lossy = features.format != kLosslessFormat;
    header_.orientation = ExifOrientation(ChunkData("EXIF"));
    header_.icc_profile = ChunkData("ICCP");
    // The output; and lossless data, which includes any alpha, is first decoded whole as ARGB.
    const int decoder_bytes = header_.lossy && !header_.has_alpha ? 1 : 6;
    header_.work_bytes = header_.Pixels() * (header_.Channels() + decoder_bytes) + file.size();
  }

  void Read(const RowSink& sink) override {
    cv::Mat canvas = cv::Mat::zeros(header_.size, header_.RowType());
    cv::Mat area = canvas(FrameArea());
    const auto decode = header_.has_alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
    if (decode(frame_.fragment.bytes, frame_.fragment.size, area.data, canvas.dataend - area.data,
               area.step) == nullptr) {
      throw BadFile("its pixel data is corrupt");
    }
    sink(0, canvas);
  }

 private:
  static constexpr int kLosslessFormat = 2;

  cv::Rect FrameArea() const {
    return {frame_.x_offset, frame_.y_offset, frame_.width, frame_.height};
  }

  std::string_view ChunkData(const char* name) const {
    WebPChunkIterator found;
    if (!WebPDemuxGetChunk(container_.get(), name, 1, &found)) return {};
    return AsText(found.chunk.bytes, found.chunk.size);
  }

  Owned<WebPDemuxer, WebPDemuxDelete> container_;
  WebPIterator frame_{};
};

}  // namespace

std::unique_ptr<Reader> OpenWebp(std::string_view file) {
  return std::make_unique<WebpReader>(file);
}

}  // namespace kerf
