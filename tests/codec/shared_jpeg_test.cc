// A large JPEG is decoded by two threads where one is idle, to the same pixels.
#include <cstdio>  // jpeglib.h needs FILE.
// clang-format off
#include <jpeglib.h>
// clang-format on

#include <array>
#include <opencv2/imgproc.hpp>
#include <optional>
#include <utility>

#include "server/codec/decode.h"
#include "server/codec/readers/reader.h"
#include "tests/codec/files.h"

namespace kerf {
namespace {

struct Coding {
  int channels = 3;
  cv::Size luma_blocks = {2, 2};  // To each block of colour.
  int restart_interval = 0;
  int quality = 50;
  bool own_tables = false;
};

std::string LargeJpeg(const Coding& coding) {
  cv::Mat pixels;
  cv::resize(Noise({130, 250}, CV_8UC(coding.channels)), pixels, {1027, 1031});
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  std::string file(3 * pixels.total(), '\0');
  auto* bytes = reinterpret_cast<uint8_t*>(file.data());
  size_t size = file.size();
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_width = pixels.cols;
  jpeg.image_height = pixels.rows;
  jpeg.input_components = coding.channels;
  jpeg.in_color_space =
      std::array{JCS_GRAYSCALE, JCS_UNKNOWN, JCS_RGB, JCS_CMYK}[coding.channels - 1];
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, coding.quality, TRUE);
  jpeg.optimize_coding = coding.own_tables;
  jpeg.comp_info[0].h_samp_factor = coding.luma_blocks.width;
  jpeg.comp_info[0].v_samp_factor = coding.luma_blocks.height;
  jpeg.restart_interval = coding.restart_interval;
  jpeg_start_compress(&jpeg, TRUE);
  for (int y = 0; y < pixels.rows; ++y) {
    JSAMPROW row = pixels.ptr(y);
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return file.substr(0, size);
}

struct Decoded {
  cv::Mat pixels;
  int rows = 0;
  int rows_by_second = 0;
};

// The second decoder starts when the first reaches row `joins_at`, or else after it. The first
// stands still meanwhile, so that every run splits the rows alike.
Decoded Read(const std::string& file, std::optional<int> joins_at) {
  Decoded decoded;
  std::function<void()> second;
  bool in_second = false;
  Context context;
  context.run_parallel = [&](int /*count*/, const std::function<void(int)>& task) {
    second = [&] { task(1); };
    task(0);
    if (second) second();
  };
  const std::unique_ptr<Reader> reader = OpenJpeg(file, context);
  decoded.pixels.create(reader->header().size, reader->header().RowType());
  reader->Read([&](int top, const cv::Mat& rows) {
    rows.copyTo(decoded.pixels.rowRange(top, top + rows.rows));
    decoded.rows += rows.rows;
    if (in_second) decoded.rows_by_second += rows.rows;
    if (!second || !joins_at || top < *joins_at) return;
    in_second = true;
    std::exchange(second, nullptr)();
    in_second = false;
  });
  return decoded;
}

TEST(SharedJpeg, EveryCodingGivesTheSamePixels) {
  for (const Coding& coding : std::vector<Coding>{{},
                                                  {.luma_blocks = {1, 1}},
                                                  {.luma_blocks = {2, 1}},
                                                  {.luma_blocks = {1, 2}},
                                                  {.luma_blocks = {4, 1}},
                                                  {.luma_blocks = {2, 3}},
                                                  {.restart_interval = 7},
                                                  {.restart_interval = 65},
                                                  {.quality = 100},
                                                  {.quality = 5, .own_tables = true},
                                                  {.quality = 95, .own_tables = true},
                                                  {.channels = 1, .luma_blocks = {1, 1}},
                                                  {.channels = 1},
                                                  {.channels = 4}}) {
    SCOPED_TRACE(testing::Message() << coding.channels << " channels, " << coding.luma_blocks);
    const std::string file = LargeJpeg(coding);
    const Decoded alone = Read(file, std::nullopt);
    EXPECT_EQ(alone.rows_by_second, 0);
    for (const int joins_at : {0, 100}) {
      const Decoded shared = Read(file, joins_at);
      EXPECT_EQ(Difference(shared.pixels, alone.pixels), 0);
      EXPECT_EQ(shared.rows, alone.pixels.rows);
      EXPECT_GT(shared.rows_by_second, alone.pixels.rows / 5);
    }
  }
}

TEST(SharedJpeg, AFlatPictureWithFewCodesGivesTheSamePixels) {
  const cv::Mat3b flat(1100, 1000, cv::Vec3b(200, 30, 90));
  const std::string file = Save(flat, ".jpg[optimize_coding]");
  EXPECT_EQ(Difference(Read(file, 0).pixels, Read(file, std::nullopt).pixels), 0);
}

TEST(SharedJpeg, ADamagedFileMeetsTheSameFateOnTwoThreads) {
  const auto fate = [](const std::string& file, std::optional<int> joins_at) {
    try {
      const cv::Mat pixels = Read(file, joins_at).pixels;
      return std::to_string(
          std::hash<std::string_view>()({pixels.ptr<char>(), 3 * pixels.total()}));
    } catch (const BadFile&) {
      return std::string("refused");
    }
  };
  cv::RNG random(1);
  for (const int interval : {0, 13}) {
    const std::string whole = LargeJpeg({.restart_interval = interval});
    for (int trial = 0; trial < 20; ++trial) {
      std::string file = whole;
      file[random(file.size())] = static_cast<char>(trial % 4 == 0 ? 255 : random(256));
      EXPECT_EQ(fate(file, 0), fate(file, std::nullopt)) << interval << ", trial " << trial;
    }
  }
}

TEST(SharedJpeg, ASecondDecoderThatComesLateLeavesTheRowsAlone) {
  EXPECT_EQ(Read(LargeJpeg({}), 600).rows_by_second, 0);
}

TEST(SharedJpeg, ATruncatedFileIsRefusedWhicheverThreadMeetsItsEnd) {
  const std::string file = LargeJpeg({});
  for (const double kept : {0.3, 0.9}) {
    EXPECT_THROW(Read(file.substr(0, kept * file.size()), 0), BadFile);
  }
}

TEST(SharedJpeg, ThreadsTurnAPictureUprightTogether) {
  const std::string file = Save(Gradient({1500, 1000}, 3), ".jpg", {.orientation = 6});
  EXPECT_EQ(Difference(DecodeImage(file, {}, ThreadedContext()).value().rgb,
                       DecodeImage(file).value().rgb),
            0);
}

}  // namespace
}  // namespace kerf
