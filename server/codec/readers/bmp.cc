// BMP, through stb_image built for nothing else. libvips reads it only through ImageMagick.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_BMP
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#include <stb_image.h>

#include <cstdlib>

#include "server/codec/bytes.h"
#include "server/codec/owned.h"
#include "server/codec/readers/reader.h"

namespace kerf {
namespace {

class BmpReader : public Reader {
 public:
  explicit BmpReader(std::string_view file) : file_(file) {
    constexpr uint32_t kOs2HeaderBytes = 12;
    constexpr uint32_t kPlainHeaderBytes = 40;
    const bool os2 = Field(14, 4) == kOs2HeaderBytes;
    const uint32_t compression = os2 ? 0 : Field(30, 4);
    if (compression == 1 || compression == 2) throw BadFile("run-length BMP is not supported");
    int width = 0;
    int height = 0;
    int channels = 0;
    if (!stbi_info_from_memory(Unsigned(file), file.size(), &width, &height, &channels) ||
        width <= 0 || height == INT32_MIN) {
      throw BadFile("its header is corrupt, or of a kind that is not supported");
    }
    header_.size = cv::Size(width, std::abs(height));  // Negative means top down.
    // Without bit masks, a pixel's fourth byte is padding and may hold anything.
    header_.has_alpha = channels == 4 && (compression != 0 || Field(14, 4) > kPlainHeaderBytes);
    header_.work_bytes = header_.Pixels() * header_.Channels();
    row_bits_ = int64_t{width} * Field(os2 ? 24 : 28, 2);
  }

  void Read(const RowSink& sink) override {
    // stb_image would read the missing rows as black. The last row's padding may be left off.
    const int64_t stride = (row_bits_ + 31) / 32 * 4;
    const int64_t needed = Field(10, 4) + stride * (header_.size.height - 1) + (row_bits_ + 7) / 8;
    if (needed > std::ssize(file_)) throw BadFile(kTruncated);
    cv::Size size;
    int channels = 0;
    const Owned<stbi_uc, stbi_image_free> pixels(stbi_load_from_memory(
        Unsigned(file_), file_.size(), &size.width, &size.height, &channels, header_.Channels()));
    if (!pixels || size != header_.size) throw BadFile("its pixel data is corrupt");
    sink(0, cv::Mat(size, header_.RowType(), pixels.get()));
  }

 private:
  uint32_t Field(size_t at, size_t width) const { return ReadInteger(file_, at, width, false); }

  std::string_view file_;
  int64_t row_bits_ = 0;
};

}  // namespace

std::unique_ptr<Reader> OpenBmp(std::string_view file) { return std::make_unique<BmpReader>(file); }

}  // namespace kerf
