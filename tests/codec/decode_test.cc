#include "server/codec/decode.h"

#include <hwy/targets.h>
#include <lcms2.h>

#include <opencv2/imgproc.hpp>
#include <thread>

#include "server/codec/bytes.h"
#include "server/codec/colour.h"
#include "tests/codec/files.h"

namespace kerf {
namespace {

const cv::Size kSize(70, 46);

Picture Decode(const std::string& file, const DecodeOptions& options = {}) {
  const absl::StatusOr<Picture> picture = DecodeImage(file, options);
  EXPECT_EQ(picture.status(), absl::OkStatus());
  if (!picture.ok()) return {};
  const ImageInfo info = ProbeImage(file, options).value();
  EXPECT_EQ(info.size, picture->rgb.size());
  EXPECT_GE(info.decode_bytes, 3 * picture->rgb.total() + picture->alpha.total());
  return *picture;
}

struct Saving {
  const char* how;
  ImageFormat format;
  int tolerance;
};
const Saving kSavings[] = {{".jpg[Q=98]", ImageFormat::kJpeg, 4},
                           {".jpg[Q=98,interlace]", ImageFormat::kJpeg, 4},
                           {".png[filter=all]", ImageFormat::kPng, 0},
                           {".png[interlace]", ImageFormat::kPng, 0},
                           {".webp[lossless]", ImageFormat::kWebp, 0},
                           {".webp[Q=98]", ImageFormat::kWebp, 10},
                           {".tif[compression=lzw]", ImageFormat::kTiff, 0},
                           {".tif[tile,tile-width=16,tile-height=16]", ImageFormat::kTiff, 0},
                           {".gif[dither=0]", ImageFormat::kGif, 20},
                           {".heic[Q=95]", ImageFormat::kHeic, 10},
                           {".avif[Q=95,effort=0]", ImageFormat::kAvif, 10},
                           {".bmp", ImageFormat::kBmp, 0}};

std::vector<Saving> Savings() {
  std::vector<Saving> savings(std::begin(kSavings), std::end(kSavings));
  std::erase_if(savings, [](const Saving& saving) {
    return saving.format == ImageFormat::kGif && !CanSave(saving.how);
  });
  return savings;
}

std::string SaveAs(const cv::Mat& rgb, const Saving& saving) {
  return saving.format == ImageFormat::kBmp ? SaveBmp(rgb) : Save(rgb, saving.how);
}

TEST(Decode, ReadsEveryFormat) {
  const cv::Mat rgb = Gradient(kSize, 3);
  for (const Saving& saving : Savings()) {
    SCOPED_TRACE(saving.how);
    const std::string file = SaveAs(rgb, saving);
    EXPECT_EQ(ProbeImage(file).value().format, saving.format);
    const Picture picture = Decode(file);
    EXPECT_LE(Difference(picture.rgb, rgb), saving.tolerance);
    EXPECT_TRUE(picture.alpha.empty());
  }
}

TEST(Decode, RefusesEveryFormatWhenTruncated) {
  for (const Saving& saving : Savings()) {
    const std::string file = SaveAs(Noise(kSize, CV_8UC3), saving);
    for (const size_t kept : {size_t{40}, file.size() / 2, file.size() * 9 / 10}) {
      EXPECT_THAT(DecodeImage(file.substr(0, kept)), IsRefused(FormatName(saving.format)))
          << saving.how << " cut to " << kept;
    }
  }
}

TEST(Decode, DamageGivesAnErrorOrAPictureOfTheProbedSize) {
  cv::RNG random(1);
  for (const Saving& saving : Savings()) {
    const std::string whole = SaveAs(Gradient({24, 18}, 3), saving);
    for (int trial = 0; trial < 25; ++trial) {
      std::string file = whole;
      file[random(file.size())] ^= 1 << random(8);
      const absl::StatusOr<ImageInfo> info = ProbeImage(file);
      if (!info.ok() || info->decode_bytes > 50'000'000) continue;
      const absl::StatusOr<Picture> picture = DecodeImage(file);
      EXPECT_TRUE(picture.ok() ? picture->rgb.size() == info->size
                               : absl::IsInvalidArgument(picture.status()));
    }
  }
}

// Checksums stop nearly all damage, so these have right ones around arbitrary content.
TEST(Decode, PngChunksOfAnyContentGiveAnErrorOrAPicture) {
  cv::RNG random(2);
  const auto bytes = [&](int count, int limit) {
    std::string text(count, '\0');
    for (char& byte : text) byte = static_cast<char>(random(limit));
    return text;
  };
  int decoded = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string header(13, '\0');
    for (const int at : {3, 7}) header[at] = static_cast<char>(random(14));
    header[8] = static_cast<char>(1 << random(5));
    header[9] = static_cast<char>(random(7));
    header[12] = static_cast<char>(random(2));
    std::string file = "\x89PNG\r\n\x1A\n" + PngChunk("IHDR", header);
    for (const char* type : {"PLTE", "tRNS", "iCCP", "eXIf"}) {
      if (random(2) == 0)
        file += PngChunk(type, bytes(random(2) == 0 ? random(8) : random(900), 256));
    }
    // A stored block of 2,048 bytes, each a valid filter.
    file += PngChunk("IDAT", std::string("\x78\x01\x00\x00\x08\xFF\xF7", 7) + bytes(2048, 5));
    const absl::StatusOr<Picture> picture = DecodeImage(file);
    EXPECT_TRUE(picture.ok() ? picture->rgb.size() == cv::Size(header[3], header[7])
                             : absl::IsInvalidArgument(picture.status()));
    decoded += picture.ok();
  }
  EXPECT_GT(decoded, 200);
}

TEST(Decode, JpegNeedsAllOfItsPixelsButNotItsEndMarker) {
  const std::string file = Save(Noise(kSize, CV_8UC3), ".jpg");
  EXPECT_EQ(Difference(Decode(file.substr(0, file.size() - 2)).rgb, Decode(file).rgb), 0);
  EXPECT_THAT(DecodeImage(file.substr(0, file.size() - 200) + "\xFF\xD9"), IsRefused("truncated"));
  const std::string progressive = Save(Noise(kSize, CV_8UC3), ".jpg[interlace]");
  EXPECT_THAT(DecodeImage(progressive.substr(0, progressive.rfind("\xFF\xDA"))),
              IsRefused("truncated"));
}

TEST(Decode, UndoesAnyMixOfPngFiltersOnEveryInstructionSet) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const int channels : {1, 2, 3, 4}) {
      // Faint noise makes the encoder change filter from row to row, and strong noise finds ties.
      for (const double strength : {0.02, 1.0}) {
        const cv::Mat pixels = Gradient({61, 43}, channels) * (1 - strength) +
                               Noise({61, 43}, CV_8UC(channels)) * strength;
        const Picture plain = Decode(Save(pixels, ".png[filter=none]"));
        for (const char* how : {".png[filter=all]", ".png[filter=paeth]"}) {
          EXPECT_EQ(Difference(Decode(Save(pixels, how)).rgb, plain.rgb), 0)
              << hwy::TargetName(target);
        }
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Decode, UndoesEveryPngFilterAcrossStrips) {
  for (const int type : {CV_8UC1, CV_8UC3, CV_16UC3}) {
    for (const std::string filter : {"none", "sub", "up", "avg", "paeth"}) {
      const cv::Mat pixels = Noise({500, 300}, type);
      cv::Mat expected;
      pixels.convertTo(expected, CV_8U, pixels.depth() == CV_16U ? 1 / 257.0 : 1);
      if (pixels.channels() == 1) cv::cvtColor(expected, expected, cv::COLOR_GRAY2RGB);
      EXPECT_EQ(Difference(Decode(Save(pixels, ".png[compression=1,filter=" + filter + "]")).rgb,
                           expected),
                0)
          << filter << " " << cv::typeToString(type);
    }
  }
}

cv::Mat Upright(const cv::Mat& stored, int orientation) {
  cv::Mat turned = stored.clone();
  if (orientation == 2 || orientation == 4 || orientation == 5 || orientation == 7) {
    cv::flip(stored, turned, 1);
  }
  if (orientation == 3 || orientation == 4) cv::rotate(turned.clone(), turned, cv::ROTATE_180);
  if (orientation == 6 || orientation == 7)
    cv::rotate(turned.clone(), turned, cv::ROTATE_90_CLOCKWISE);
  if (orientation == 5 || orientation == 8)
    cv::rotate(turned.clone(), turned, cv::ROTATE_90_COUNTERCLOCKWISE);
  return turned;
}

TEST(Decode, AppliesAllEightOrientationsUnlessAskedNotTo) {
  const cv::Mat rgba = Gradient({420, 330}, 4);  // More than one strip.
  for (const char* how : {".jpg", ".tif", ".webp[effort=0]"}) {
    for (int orientation = 1; orientation <= 8; ++orientation) {
      SCOPED_TRACE(how + std::to_string(orientation));
      const std::string file = Save(rgba, how, {.orientation = orientation});
      const Picture stored = Decode(file, {.formats = {}, .stored_orientation = true});
      ASSERT_EQ(stored.rgb.size(), rgba.size());
      const Picture upright = Decode(file);
      EXPECT_EQ(Difference(upright.rgb, Upright(stored.rgb, orientation)), 0);
      if (stored.alpha.empty()) continue;
      EXPECT_EQ(Difference(upright.alpha, Upright(stored.alpha, orientation)), 0);
    }
  }
}

TEST(Decode, KeepsAlphaAndForgetsHiddenColours) {
  cv::Mat4b first = Gradient(kSize, 4);
  cv::Mat4b second = first.clone();
  first.colRange(0, 20) = cv::Vec4b(255, 0, 0, 0);
  second.colRange(0, 20) = cv::Vec4b(3, 200, 90, 0);
  cv::Mat alpha;
  cv::extractChannel(first, alpha, 3);
  for (const char* how : {".png", ".tif", ".webp[lossless]"}) {
    const Picture picture = Decode(Save(first, how));
    EXPECT_EQ(Difference(picture.alpha, alpha), 0) << how;
    EXPECT_EQ(Difference(picture.rgb.colRange(20, 70), Gradient(kSize, 3).colRange(20, 70)), 0);
    EXPECT_EQ(Difference(picture.rgb, Decode(Save(second, how)).rgb), 0) << how;
  }
  EXPECT_TRUE(Decode(Save(cv::Mat4b(kSize, {1, 2, 3, 255}), ".png")).alpha.empty());
}

TEST(Decode, ReadsCmykWithoutAProfileAsIdealInks) {
  const cv::Mat4b inks(kSize, {255, 0, 102, 51});
  for (const char* how : {".jpg[Q=100]", ".tif"}) {
    EXPECT_LE(
        Difference(Decode(Save(inks, how, {.cmyk = true})).rgb, cv::Mat3b(kSize, {0, 204, 122})), 2)
        << how;
  }
}

TEST(Decode, ConvertsATiffsUncompressedYCbCr) {
  std::string file = "II*";
  const auto put = [&](std::initializer_list<int> shorts) {
    for (const int value : shorts)
      file += {static_cast<char>(value), static_cast<char>(value >> 8)};
  };
  file += '\0';
  put({12, 0, 85 << 8 | 76, 255, 9});  // Where the 9 tags are, after one red pixel.
  for (const auto& [tag, value] :
       {std::pair(256, 1), {257, 1}, {258, 8}, {259, 1}, {262, 6}, {273, 8}, {277, 3}, {279, 3}}) {
    put({tag, 3, 1, 0, value, 0});
  }
  put({530, 3, 2, 0, 1, 1, 0, 0});  // No subsampling.
  EXPECT_LE(Difference(Decode(file).rgb, cv::Mat3b(1, 1, {255, 0, 0})), 1);
}

cv::Mat ConvertByLittleCms(const cv::Mat& pixels, cmsHPROFILE profile) {
  cmsHPROFILE srgb = cmsCreate_sRGBProfile();
  cmsHTRANSFORM transform =
      cmsCreateTransform(profile, pixels.channels() == 1 ? TYPE_GRAY_8 : TYPE_RGB_8, srgb,
                         TYPE_RGB_8, INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE);
  cv::Mat3b converted(pixels.size());
  cmsDoTransform(transform, pixels.data, converted.data, pixels.total());
  cmsDeleteTransform(transform);
  cmsCloseProfile(srgb);
  cmsCloseProfile(profile);
  return converted;
}

TEST(Decode, AppliesColourProfilesAsLittleCmsDoes) {
  const cv::Mat rgb = Noise(kSize, CV_8UC3);
  const std::string p3 = ProfileWithPrimaries({0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06});
  const std::string widest = ProfileWithPrimaries({0.734, 0.265}, {0.16, 0.84}, {0.037, 0.001});
  for (const std::string& profile : {p3, widest}) {
    const cv::Mat expected =
        ConvertByLittleCms(rgb, cmsOpenProfileFromMem(profile.data(), profile.size()));
    ASSERT_GT(Difference(expected, rgb), 30);
    for (const char* how : {".png", ".tif", ".webp[lossless]"}) {
      EXPECT_LE(Difference(Decode(Save(rgb, how, {.icc_profile = profile})).rgb, expected), 1)
          << how;
    }
  }
  const std::string srgb = ProfileWithPrimaries({0.6401, 0.33}, {0.3, 0.6}, {0.15, 0.06});
  EXPECT_EQ(Difference(ToSrgb(rgb.clone(), srgb, {}), rgb), 0);
  EXPECT_EQ(Difference(ToSrgb(rgb.clone(), p3.substr(0, 150), {}), rgb), 0);
}

TEST(Decode, AppliesGreyProfiles) {
  cmsToneCurve* const linear = cmsBuildGamma(nullptr, 1);
  cmsHPROFILE profile = cmsCreateGrayProfile(cmsD50_xyY(), linear);
  cmsFreeToneCurve(linear);
  std::string bytes(4096, '\0');
  cmsUInt32Number size = bytes.size();
  cmsSaveProfileToMem(profile, bytes.data(), &size);
  const cv::Mat grey = Noise(kSize, CV_8UC1);
  EXPECT_LE(Difference(ToSrgb(grey, bytes.substr(0, size), {}), ConvertByLittleCms(grey, profile)),
            1);
}

TEST(Decode, ProbesAHugeClaimFromItsHeaderAlone) {
  const std::string header("\0\0\x75\x30\0\0\x75\x30\x08\x02\0\0\0", 13);
  const std::string file = "\x89PNG\r\n\x1A\n" + PngChunk("IHDR", header);
  const ImageInfo info = ProbeImage(file).value();
  EXPECT_EQ(info.size, cv::Size(30000, 30000));
  EXPECT_GT(info.decode_bytes, 2'700'000'000);
}

TEST(Decode, NamesWhatItCannotRead) {
  EXPECT_THAT(DecodeImage(""), IsRefused("empty"));
  EXPECT_THAT(DecodeImage("hello"), IsRefused("not an image"));
  EXPECT_THAT(DecodeImage("%PDF-1.7"), IsRefused("PDF is not"));
  EXPECT_THAT(DecodeImage("<?xml version='1.0'?><svg/>"), IsRefused("SVG is not"));
  EXPECT_THAT(DecodeImage("data:image/png;base64,iVBO"), IsRefused("base64"));
  const std::string jpeg = Save(Gradient(kSize, 3), ".jpg[strip]");
  const size_t frame = jpeg.find("\xFF\xC0");
  EXPECT_THAT(ProbeImage(std::string(jpeg).replace(frame + 4, 1, "\x0C")), IsRefused("12-bit"));
  EXPECT_THAT(ProbeImage(std::string(jpeg).replace(frame + 1, 1, "\xC3")), IsRefused("lossless"));
}

TEST(Decode, RunsOnlyTheAllowedDecoders) {
  const DecodeOptions options{.formats = FormatSet::Parse("jpeg, PNG").value()};
  EXPECT_TRUE(DecodeImage(Save(Gradient(kSize, 3), ".png"), options).ok());
  EXPECT_THAT(ProbeImage("GIF89a", options),
              IsRefused("GIF is turned off on this server; send one of JPEG, PNG"));
  EXPECT_THAT(DecodeImage(SaveBmp(Gradient(kSize, 3)), options), IsRefused("BMP is turned off"));
  EXPECT_THAT(FormatSet::Parse("jpeg,svg"), IsRefused("\"svg\""));
}

TEST(Decode, EachThreadGetsItsOwnError) {
  std::vector<std::string> files;
  for (const char* how : {".jpg", ".png", ".tif", ".gif"}) {
    if (CanSave(how)) files.push_back(Save(Noise(kSize, CV_8UC3), how).substr(0, 1500));
  }
  std::vector<std::jthread> threads;
  threads.reserve(files.size());
  for (const std::string& file : files) {
    threads.emplace_back([&file, alone = DecodeImage(file).status()] {
      EXPECT_FALSE(alone.ok());
      for (int round = 0; round < 50; ++round) EXPECT_EQ(DecodeImage(file).status(), alone);
    });
  }
}

TEST(Decode, StopsWhenAsked) {
  Context context;
  context.should_stop = [] { return true; };
  for (const Saving& saving : Savings()) {
    EXPECT_THROW(DecodeImage(SaveAs(Gradient(kSize, 3), saving), {}, context).IgnoreError(),
                 Interrupted);
  }
}

TEST(DecodeRaw, TakesEachLayoutAndPadding) {
  const auto first_pixel = [](PixelLayout layout, std::string_view bytes) {
    return DecodeRaw({bytes, {1, 1}, layout}).value().rgb(0, 0);
  };
  EXPECT_EQ(first_pixel(PixelLayout::kGrey, "\7"), cv::Vec3b(7, 7, 7));
  EXPECT_EQ(first_pixel(PixelLayout::kRgb, "\1\2\3"), cv::Vec3b(1, 2, 3));
  EXPECT_EQ(first_pixel(PixelLayout::kBgr, "\1\2\3"), cv::Vec3b(3, 2, 1));
  EXPECT_EQ(first_pixel(PixelLayout::kBgra, "\1\2\3\4"), cv::Vec3b(3, 2, 1));
  const Picture padded = DecodeRaw({"\1\2\3\4__\5\6\7\10", {1, 2}, PixelLayout::kRgba, 6}).value();
  EXPECT_EQ(padded.rgb(1, 0), cv::Vec3b(5, 6, 7));
  EXPECT_EQ(padded.alpha(1, 0), 8);
}

TEST(DecodeRaw, RefusesSizesThatDisagree) {
  EXPECT_THAT(DecodeRaw({"12345", {2, 1}}), IsRefused("there are 5 bytes"));
  EXPECT_THAT(DecodeRaw({"1234567", {2, 1}}), IsRefused("takes 6"));
  EXPECT_THAT(DecodeRaw({"", {0, 1}}), IsRefused("0x1"));
  EXPECT_THAT(DecodeRaw({"123456", {2, 1}, PixelLayout::kRgb, 3}), IsRefused("stride"));
  EXPECT_THAT(DecodeRaw({"123", {1, INT32_MAX}, PixelLayout::kRgb, INT64_MAX}),
              IsRefused("3 bytes"));
}

}  // namespace
}  // namespace kerf
