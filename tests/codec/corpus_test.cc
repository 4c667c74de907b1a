// Checks decoding against public test suites, where the data folder is beside the checkout.
#include <filesystem>
#include <fstream>
#include <opencv2/imgproc.hpp>
#include <sstream>

#include "server/codec/decode.h"
#include "tests/codec/files.h"

namespace kerf {
namespace {

namespace fs = std::filesystem;

const fs::path kFormats = KERF_FORMATS_DIR;

std::string Contents(const fs::path& path) {
  std::ifstream file(kFormats / path, std::ios::binary);
  EXPECT_TRUE(file) << path;
  return (std::ostringstream() << file.rdbuf()).str();
}

std::vector<fs::path> Files(const char* folder, std::string_view ending) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(kFormats / folder)) {
    if (entry.path().string().ends_with(ending)) files.push_back(entry.path());
  }
  EXPECT_FALSE(files.empty()) << folder;
  return files;
}

cv::Mat Rgba(const absl::StatusOr<Picture>& picture) {
  EXPECT_EQ(picture.status(), absl::OkStatus());
  if (!picture.ok()) return {};
  cv::Mat rgba;
  cv::cvtColor(picture->rgb, rgba, cv::COLOR_RGB2RGBA);
  if (!picture->alpha.empty()) cv::insertChannel(picture->alpha, rgba, 3);
  return rgba;
}

cv::Mat Load(const fs::path& path) { return Rgba(DecodeImage(Contents(path))); }

cv::Mat FromRaw(std::string_view bytes, cv::Size size, PixelLayout layout = PixelLayout::kRgba) {
  return Rgba(DecodeRaw({bytes, size, layout}));
}

// Colours count by their opacity, as they do on a screen.
double MeanDifference(cv::Mat a, cv::Mat b) {
  if (a.empty() || a.size() != b.size()) return INFINITY;
  cv::cvtColor(a.clone(), a, cv::COLOR_RGBA2mRGBA);
  cv::cvtColor(b.clone(), b, cv::COLOR_RGBA2mRGBA);
  return cv::norm(a, b, cv::NORM_L1) / (3.0 * a.total());
}

class Corpus : public testing::Test {
  void SetUp() override {
    if (!fs::exists(kFormats)) GTEST_SKIP() << kFormats << " is absent";
  }
};

TEST_F(Corpus, PngSuite) {
  for (const fs::path& path : Files("pngsuite", ".png")) {
    const std::string stem = (path.parent_path() / "expected_rgba" / path.stem()).string();
    const bool wide = stem.ends_with("16");
    std::istringstream json(Contents(stem + ".json"));
    std::string expected;
    char separator = 0;
    for (int value = 0; json >> separator >> value;) {
      expected.push_back(static_cast<char>(wide ? cvRound(value / 257.0) : value));
    }
    const cv::Mat decoded =
        Rgba(DecodeImage(Contents(path), {.formats = {}, .stored_orientation = true}));
    EXPECT_EQ(Difference(decoded, FromRaw(expected, decoded.size())), 0) << path;
  }
}

TEST_F(Corpus, JpegSuite) {
  const cv::Mat colour = Load("jpegsuite/baseline/32x32x8_rgb.jpg");
  for (const fs::path& path : Files("jpegsuite", ".jpg")) {
    SCOPED_TRACE(path);
    const auto has = [&](const char* word) {
      return path.string().find(word) != std::string::npos;
    };
    if (has("lossless_") || has("x12_") || has("_dnl")) {
      const char* const cause = has("lossless_") ? "lossless" : has("_dnl") ? "DNL" : "12-bit";
      EXPECT_THAT(ProbeImage(Contents(path)), IsRefused(cause));
      continue;
    }
    const cv::Mat decoded = Load(path);
    const fs::path source =
        kFormats / "jpegsuite/source" / path.filename().replace_extension("pgm");
    if (fs::exists(source)) {
      const std::string pgm = Contents(source);
      EXPECT_LE(Difference(decoded, FromRaw(pgm.substr(pgm.size() - decoded.total()),
                                            decoded.size(), PixelLayout::kGrey)),
                2);
    } else if (has("ycbcr") || has("rgb")) {
      EXPECT_LE(MeanDifference(decoded, colour), has("_2x2_") || has("quantization") ? 20 : 1);
    }
  }
}

TEST_F(Corpus, OtherJpegs) {
  const std::string ppm = Contents("jpeg/testorig.ppm");
  const cv::Size size(227, 149);
  const cv::Mat original =
      FromRaw(ppm.substr(ppm.size() - 3 * size.area()), size, PixelLayout::kRgb);
  for (const char* name : {"jpeg/testorig.jpg", "jpeg/testimgint.jpg", "jpeg/testimgari.jpg"}) {
    EXPECT_LE(MeanDifference(Load(name), original), 2) << name;
  }
  for (const fs::path& path : Files("jpeg", ".jpg")) EXPECT_FALSE(Load(path).empty()) << path;
}

TEST_F(Corpus, Orientations) {
  for (const std::string shape : {"Landscape", "Portrait"}) {
    const cv::Mat upright = Load("exif/" + shape + "_1.jpg");
    for (const fs::path& path : Files("exif", ".jpg")) {
      if (!path.filename().string().starts_with(shape)) continue;
      EXPECT_LE(MeanDifference(Load(path), upright), 4) << path;
    }
  }
}

TEST_F(Corpus, LosslessFormatsMatchTheirPngs) {
  std::vector<std::pair<fs::path, fs::path>> pairs;
  for (const fs::path& path : Files("bmp", ".bmp"))
    pairs.emplace_back(path, fs::path(path).replace_extension("png"));
  for (const fs::path& path : Files("webp", ".lossless.webp")) {
    pairs.emplace_back(path, fs::path(path).replace_extension().replace_extension("png"));
  }
  for (const fs::path& path : Files("tiff", ".tiff")) {
    const std::string name = path.stem();
    if (name.starts_with("bw-")) {
      pairs.emplace_back(path, "tiff/bw-gopher.png");
    } else if (name.starts_with("blue")) {
      pairs.emplace_back(path, "tiff/blue-purple-pink.png");
    } else if (name.starts_with("video") && name.find("gray") == name.npos &&
               !name.ends_with("paletted")) {
      pairs.emplace_back(path, "tiff/video-001.png");
    } else {
      EXPECT_FALSE(Load(path).empty()) << path;
    }
  }
  for (const auto& [path, answer] : pairs) {
    EXPECT_LE(Difference(Load(path), Load(answer)), path.stem().string().ends_with("16bit") ? 1 : 0)
        << path;
  }
}

TEST_F(Corpus, GifsGiveTheirFirstFrame) {
  for (const fs::path& path : Files("gif", ".conf")) {
    std::istringstream conf(Contents(path));
    std::string word;
    while (conf >> word && word != "pixels") continue;
    conf >> word >> word;
    const cv::Mat decoded = Load(fs::path(path).replace_extension("gif"));
    EXPECT_EQ(Difference(decoded, FromRaw(Contents("gif/" + word), decoded.size())), 0) << path;
  }
}

TEST_F(Corpus, LossyFormatsResembleTheirSources) {
  std::vector<std::pair<fs::path, fs::path>> pairs = {
      {"webp/blue-purple-pink.lossy.webp", "webp/blue-purple-pink.png"},
      {"webp/yellow_rose.lossy-with-alpha.webp", "webp/yellow_rose.png"},
      {"avif/fox.profile0.8bpc.yuv420.avif", "avif/fox.jpg"},
      {"avif/fox.profile0.10bpc.yuv420.avif", "avif/fox.jpg"},
      {"avif/kimono.avif", "avif/kimono.jpg"},
      {"avif/kimono.mirror-horizontal.avif", "avif/kimono.jpg"},
      {"avif/plum-blossom-small.profile1.8bpc.yuv444.alpha-full.avif",
       "avif/plum-blossom-small.png"}};
  for (const fs::path& path : Files("heic", ".heif")) {
    std::string stem = path.stem();
    if (stem.starts_with("RGB_10")) stem.replace(4, 2, "16");
    pairs.emplace_back(path, "heic/" + stem + ".png");
  }
  for (const auto& [path, answer] : pairs) {
    EXPECT_LE(MeanDifference(Load(path), Load(answer)), 6) << path;
  }
  // Its header gives the size after rotation, where the standard wants the size before.
  // libheif 1.19 reads it all the same.
  const std::string rotated = Contents("avif/kimono.rotate90.avif");
  if (const auto picture = DecodeImage(rotated); picture.ok()) {
    EXPECT_EQ(picture->rgb.size(), ProbeImage(rotated).value().size);
  } else {
    EXPECT_THAT(picture, IsRefused("disagree on the size"));
  }
  for (const char* name :
       {"webp/anim.webp", "heic/arrow.heic", "avif/fox.profile0.8bpc.yuv420.monochrome.avif"}) {
    EXPECT_FALSE(Load(name).empty()) << name;
  }
}

}  // namespace
}  // namespace kerf
