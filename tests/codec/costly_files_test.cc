// Valid files of few pixels that would cost far more time or memory than their size suggests.
#include <lcms2.h>

#include "server/codec/decode.h"
#include "server/codec/readers/coded_frames.h"
#include "tests/codec/files.h"

namespace kerf {
namespace {

using namespace std::string_literals;

std::string Repeated(const std::string& text, int count) {
  std::string repeated;
  for (int i = 0; i < count; ++i) repeated += text;
  return repeated;
}

// Linear light, so that it changes nearly every pixel; padded to take several JPEG markers.
std::string LongProfile() {
  const cmsHPROFILE profile = cmsCreate_sRGBProfile();
  cmsToneCurve* const linear = cmsBuildGamma(nullptr, 1);
  for (const auto tag : {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag}) {
    cmsWriteTag(profile, tag, linear);
  }
  const std::string padding(150'000, 'x');
  cmsWriteRawTag(profile, cmsSigCharTargetTag, padding.data(), padding.size());
  std::string bytes(2 * padding.size(), '\0');
  cmsUInt32Number size = bytes.size();
  cmsSaveProfileToMem(profile, bytes.data(), &size);
  cmsFreeToneCurve(linear);
  cmsCloseProfile(profile);
  return bytes.substr(0, size);
}

// In quadratic time this would take hours, and so end at the test's time limit.
TEST(CostlyFiles, AMillionJpegMarkersHideNeitherOrientationNorProfile) {
  const cv::Mat3b grey(8, 16, cv::Vec3b(55, 55, 55));
  std::string file = Save(grey, ".jpg", {.orientation = 6, .icc_profile = LongProfile()});
  file.insert(2, Repeated("\xFF\xE1\0\2\xFF\xE2\0\3x"s, 500'000));
  const cv::Mat3b brightened(16, 8, cv::Vec3b(128, 128, 128));
  EXPECT_LE(Difference(DecodeImage(file).value().rgb, brightened), 2);
}

TEST(CostlyFiles, EmptyDeflateBlocksAreLeftToADecodeThatCanBeStopped) {
  constexpr int kSlices = 8;
  const std::string empty_blocks = Repeated("\x02\x08\x20\x80\0"s, kSlices * 65536 / 5);
  // A stored block: one grey pixel after its filter, or the opening of a profile of 64 KiB.
  const std::string pixel = "\x78\x01\0\2\0\xFD\xFF\0\x07"s;
  const std::string opening = "\x78\x01\0\4\0\xFB\xFF\0\1\0\0"s;
  const std::string start = "\x89PNG\r\n\x1A\n" + PngChunk("IHDR", "\0\0\0\1\0\0\0\1\x08\0\0\0\0"s);
  const std::string late_pixel = pixel.substr(0, 2) + empty_blocks + pixel.substr(2);
  const std::string long_profile = "p\0\0"s + opening + empty_blocks;
  const std::array files = {start + PngChunk("IDAT", late_pixel),
                            start + PngChunk("iCCP", long_profile) + PngChunk("IDAT", pixel)};
  for (const std::string& file : files) {
    int checkpoints = 0;
    Context context;
    context.should_stop = [&] { return ++checkpoints == 0; };
    EXPECT_EQ(DecodeImage(file, {}, context).value().rgb(0, 0), cv::Vec3b(7, 7, 7));
    EXPECT_GT(checkpoints, kSlices);
  }
}

TEST(CostlyFiles, AHeifCostsWhatItsStreamSaysWhateverItsContainerDoes) {
  for (const char* how : {".avif[effort=0]", ".heic"}) {
    const auto cost = [](const std::string& file) { return ProbeImage(file).value().decode_bytes; };
    std::string file = Save(cv::Mat3b::zeros(320, 512), how);
    EXPECT_EQ(LargestHeifFrame(file), 512 * 320) << how;
    file.replace(file.find("ispe") + 8, 8, "\0\0\0\x40\0\0\0\x40"s);
    EXPECT_EQ(ProbeImage(file).value().size, cv::Size(64, 64));
    EXPECT_GT(cost(file), cost(Save(cv::Mat3b::zeros(64, 64), how)) + 512 * 320 * 3) << how;
    EXPECT_THAT(DecodeImage(file), IsRefused("disagree"));
  }
}

TEST(CostlyFiles, TilesThatOverhangATiffCountInFull) {
  for (const std::string layout : {"", ",bigtiff"}) {
    const std::string file =
        Save(cv::Mat3b::zeros(1, 1100),
             ".tif[tile,tile-width=1024,tile-height=1024,compression=packbits" + layout + "]");
    EXPECT_GT(ProbeImage(file).value().decode_bytes, 2 * 1024 * 1024 * 3) << layout;
    EXPECT_EQ(DecodeImage(file).value().rgb.size(), cv::Size(1100, 1));
  }
}

}  // namespace
}  // namespace kerf
