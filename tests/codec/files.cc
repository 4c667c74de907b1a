#include "tests/codec/files.h"

#include <isa-l/crc.h>
#include <png.h>
#include <vips/vips.h>

#include <thread>
#include <vector>

#include "server/codec/bytes.h"
#include "server/codec/owned.h"

namespace kerf {

cv::Mat Gradient(cv::Size size, int channels) {
  cv::Mat pixels(size, CV_8UC(channels));
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const int across = 200 * x / size.width;
      const int down = 200 * y / size.height;
      const std::array values = {20 + (3 * across + down) / 4, 30 + down, 230 - across, 40 + down};
      std::copy_n(values.begin(), channels, pixels.ptr(y, x));
    }
  }
  return pixels;
}

cv::Mat Noise(cv::Size size, int type) {
  cv::Mat pixels(size, type);
  cv::RNG(7).fill(pixels, cv::RNG::UNIFORM, 1, pixels.depth() == CV_8U ? 256 : 65536);
  return pixels;
}

bool CanSave(const std::string& how) {
  static const bool started = VIPS_INIT("codec_tests") == 0;
  return started && (vips_foreign_find_save_target(how.c_str()) != nullptr ||
                     vips_foreign_find_save_buffer(how.c_str()) != nullptr);
}

std::string Save(const cv::Mat& pixels, const std::string& how, const Metadata& metadata) {
  EXPECT_TRUE(CanSave(how)) << how;
  const bool wide = pixels.depth() == CV_16U;
  const cv::Mat packed = pixels.clone();
  const Owned<VipsImage, g_object_unref> image(vips_image_new_from_memory_copy(
      packed.data, packed.total() * packed.elemSize(), packed.cols, packed.rows, packed.channels(),
      wide ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR));
  if (metadata.cmyk) {
    image->Type = VIPS_INTERPRETATION_CMYK;
  } else if (pixels.channels() < 3) {
    image->Type = wide ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W;
  } else {
    image->Type = wide ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_sRGB;
  }
  vips_image_set_int(image.get(), VIPS_META_ORIENTATION, metadata.orientation);
  if (!metadata.icc_profile.empty()) {
    vips_image_set_blob_copy(image.get(), VIPS_META_ICC_NAME, metadata.icc_profile.data(),
                             metadata.icc_profile.size());
  }
  void* bytes = nullptr;
  size_t size = 0;
  EXPECT_EQ(vips_image_write_to_buffer(image.get(), how.c_str(), &bytes, &size, nullptr), 0)
      << vips_error_buffer();
  const Owned<void, g_free> owner(bytes);
  return {static_cast<char*>(bytes), size};
}

std::string SaveBmp(const cv::Mat3b& rgb) {
  std::string file = "BM";
  for (const int field : {0, 0, 54, 40, rgb.cols, rgb.rows, 24 << 16 | 1, 0, 0, 0, 0, 0, 0}) {
    for (int shift = 0; shift < 32; shift += 8) file.push_back(static_cast<char>(field >> shift));
  }
  for (int y = rgb.rows - 1; y >= 0; --y) {
    for (const cv::Vec3b& pixel : cv::Mat3b(rgb.row(y))) {
      for (const int channel : {2, 1, 0}) file.push_back(static_cast<char>(pixel[channel]));
    }
    file.append(rgb.cols % 4, '\0');
  }
  return file;
}

std::string PngChunk(const std::string& type, const std::string& data) {
  const auto big32 = [](uint32_t value) {
    return std::string{static_cast<char>(value >> 24), static_cast<char>(value >> 16),
                       static_cast<char>(value >> 8), static_cast<char>(value)};
  };
  const std::string body = type + data;
  return big32(data.size()) + body + big32(crc32_gzip_refl(0, Unsigned(body), body.size()));
}

cv::Mat LoadPng(const std::string& file) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  EXPECT_TRUE(png_image_begin_read_from_memory(&image, file.data(), file.size())) << image.message;
  const int depth = PNG_IMAGE_SAMPLE_COMPONENT_SIZE(image.format) == 2 ? CV_16U : CV_8U;
  cv::Mat pixels(image.height, image.width,
                 CV_MAKETYPE(depth, PNG_IMAGE_SAMPLE_CHANNELS(image.format)));
  png_image_finish_read(&image, nullptr, pixels.data, 0, nullptr);
  EXPECT_EQ(image.warning_or_error, 0U) << image.message;
  return pixels;
}

double Difference(const cv::Mat& a, const cv::Mat& b) {
  if (a.size() != b.size() || a.type() != b.type()) return INFINITY;
  return cv::norm(a, b, cv::NORM_INF);
}

Context ThreadedContext() {
  Context context;
  context.run_parallel = [](int count, const std::function<void(int)>& task) {
    std::vector<std::jthread> threads;
    for (int index = count - 1; index >= 0; --index) threads.emplace_back(task, index);
  };
  return context;
}

}  // namespace kerf
