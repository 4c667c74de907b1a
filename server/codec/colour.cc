#include "server/codec/colour.h"

#include <lcms2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>
#include <optional>
#include <vector>

#include "server/codec/owned.h"

namespace kerf {
namespace {

using Profile = Owned<void, cmsCloseProfile>;

// Converts some rows. For RGB, the two arguments share their pixels.
using Converter = std::function<void(const cv::Mat& stored, cv::Mat3b& srgb)>;

constexpr std::array kColorantTags = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                      cmsSigBlueColorantTag};
constexpr std::array kCurveTags = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};

// Nearly every photograph's profile is three curves and a matrix. For those, Little CMS takes
// longer to set up than a small JPEG takes to decode, so they are done here, with tables: each
// stored value gives its share of all three linear sRGB channels, packed in one word so that they
// add at once.
class MatrixProfile {
 public:
  static std::optional<MatrixProfile> Read(cmsHPROFILE profile) {
    if (cmsIsCLUT(profile, INTENT_RELATIVE_COLORIMETRIC, LCMS_USED_AS_INPUT) ||
        cmsIsTag(profile, cmsSigAToB0Tag)) {
      return std::nullopt;
    }
    static const cv::Matx33d kXyzToSrgb = Colorants(Profile(cmsCreate_sRGBProfile()).get())->inv();
    const std::optional<cv::Matx33d> to_xyz = Colorants(profile);
    if (!to_xyz) return std::nullopt;
    const cv::Matx33d matrix = kXyzToSrgb * *to_xyz;
    if (!StaysInRange(matrix)) return std::nullopt;

    MatrixProfile result;
    for (int from = 0; from < 3; ++from) {
      const auto* const curve = static_cast<cmsToneCurve*>(cmsReadTag(profile, kCurveTags[from]));
      if (curve == nullptr) return std::nullopt;
      for (int value = 0; value < 256; ++value) {
        const double linear = cmsEvalToneCurve16(curve, value * 257) / 65535.0;
        uint64_t& share = result.shares_[from][value];
        for (int to = 0; to < 3; ++to) {
          const int64_t steps = cvRound(matrix(to, from) * linear * kSteps);
          share += static_cast<uint64_t>(steps + (from == 0 ? kSteps * kBelow : 0)) << (kBits * to);
        }
      }
    }
    return result;
  }

  // The many profiles named sRGB differ from each other by rounding alone.
  bool IsSrgb() const {
    constexpr int kLevels = 16;
    constexpr double kRounding = 2;
    cv::Mat3b probe(1, kLevels * 4);
    for (int level = 0; level < kLevels; ++level) {
      for (int raised = 0; raised < 4; ++raised) {
        cv::Vec3b& colour = probe(0, 4 * level + raised);
        colour = cv::Vec3b::all(raised < 3 ? 64 : 17 * level);
        if (raised < 3) colour[raised] = 17 * level;
      }
    }
    cv::Mat3b converted = probe.clone();
    (*this)(converted, converted);
    return cv::norm(probe, converted, cv::NORM_INF) <= kRounding;
  }

  void operator()(const cv::Mat& /*stored*/, cv::Mat3b& pixels) const {
    static const std::vector<uint8_t> kEncoding = SrgbEncoding();
    const uint8_t* const encode = kEncoding.data();
    constexpr uint64_t kField = (1 << kBits) - 1;
    for (int y = 0; y < pixels.rows; ++y) {
      for (uint8_t *rgb = pixels.ptr(y), *end = rgb + 3 * pixels.cols; rgb < end; rgb += 3) {
        const uint64_t sum = shares_[0][rgb[0]] + shares_[1][rgb[1]] + shares_[2][rgb[2]];
        rgb[0] = encode[sum & kField];
        rgb[1] = encode[sum >> kBits & kField];
        rgb[2] = encode[sum >> 2 * kBits];
      }
    }
  }

 private:
  static constexpr int kBits = 20;
  static constexpr int kSteps = 1 << 14;  // From black to white in linear light.
  // How far linear values may pass 0 and 1. ProPhoto's, the widest in use, pass them by about 1.
  static constexpr int kBelow = 2;
  static constexpr int kAbove = 2;

  static std::optional<cv::Matx33d> Colorants(cmsHPROFILE profile) {
    cv::Matx33d matrix;
    for (int channel = 0; channel < 3; ++channel) {
      const auto* const xyz = static_cast<cmsCIEXYZ*>(cmsReadTag(profile, kColorantTags[channel]));
      if (xyz == nullptr) return std::nullopt;
      matrix(0, channel) = xyz->X;
      matrix(1, channel) = xyz->Y;
      matrix(2, channel) = xyz->Z;
    }
    return matrix;
  }

  static bool StaysInRange(const cv::Matx33d& matrix) {
    constexpr double kRoomForRounding = 0.01;
    for (int to = 0; to < 3; ++to) {
      double low = -kRoomForRounding;
      double high = kRoomForRounding;
      for (int from = 0; from < 3; ++from) (matrix(to, from) < 0 ? low : high) += matrix(to, from);
      if (std::isnan(high) || low <= -kBelow || high >= 1 + kAbove) return false;
    }
    return true;
  }

  static std::vector<uint8_t> SrgbEncoding() {
    std::vector<uint8_t> table((kBelow + 1 + kAbove) * kSteps, 0);
    for (int value = 1; value < 256; ++value) {
      const double least = (value - 0.5) / 255;
      const double linear =
          least <= 0.04045 ? least / 12.92 : std::pow((least + 0.055) / 1.055, 2.4);
      std::fill(table.begin() + cvCeil((kBelow + linear) * kSteps), table.end(), value);
    }
    return table;
  }

  std::array<std::array<uint64_t, 256>, 3> shares_{};
};

void ConvertWithoutProfile(const cv::Mat& stored, cv::Mat3b& srgb) {
  if (stored.channels() == 1) return cv::cvtColor(stored, srgb, cv::COLOR_GRAY2RGB);
  // Ideal inks, as browsers assume and as programs without colour management write them.
  const cv::Mat unabsorbed = ~stored;
  cv::Mat colours;
  cv::Mat key;
  cv::cvtColor(unabsorbed, colours, cv::COLOR_RGBA2RGB);
  cv::extractChannel(unabsorbed, key, 3);
  cv::cvtColor(key, key, cv::COLOR_GRAY2RGB);
  cv::multiply(colours, key, srgb, 1 / 255.0);
}

// Empty where the profile is of no use.
Converter LittleCmsConverter(cmsHPROFILE profile, int channels) {
  const cmsUInt32Number type = channels == 1   ? TYPE_GRAY_8
                               : channels == 3 ? TYPE_RGB_8
                                               : TYPE_CMYK_8;
  const cmsUInt32Number flags = cmsFLAGS_NOCACHE | cmsFLAGS_BLACKPOINTCOMPENSATION |
                                (channels == 1 ? cmsFLAGS_NOOPTIMIZE : 0);
  const Profile srgb(cmsCreate_sRGBProfile());
  const std::shared_ptr<void> transform = Owned<void, cmsDeleteTransform>(cmsCreateTransform(
      profile, type, srgb.get(), TYPE_RGB_8, INTENT_RELATIVE_COLORIMETRIC, flags));
  if (!transform) return {};
  Converter convert = [transform](const cv::Mat& stored, cv::Mat3b& converted) {
    for (int y = 0; y < stored.rows; ++y) {
      cmsDoTransform(transform.get(), stored.ptr(y), converted.ptr(y), stored.cols);
    }
  };
  if (channels != 1) return convert;

  cv::Mat1b greys(1, 256);
  for (int value = 0; value < 256; ++value) greys(0, value) = value;
  cv::Mat3b table(1, 256);
  convert(greys, table);
  cv::extractChannel(table, greys, 1);
  return [greys](const cv::Mat& stored, cv::Mat3b& converted) {
    cv::Mat corrected;
    cv::LUT(stored, greys, corrected);
    ConvertWithoutProfile(corrected, converted);
  };
}

// Empty where there is nothing to do.
Converter ChooseConverter(int channels, std::string_view icc_profile) {
  const Profile profile(icc_profile.empty()
                            ? nullptr
                            : cmsOpenProfileFromMem(icc_profile.data(), icc_profile.size()));
  if (profile && channels == 3 && cmsGetColorSpace(profile.get()) == cmsSigRgbData) {
    if (const std::optional<MatrixProfile> matrix = MatrixProfile::Read(profile.get())) {
      return matrix->IsSrgb() ? Converter() : *matrix;
    }
  }
  const Converter converter = profile ? LittleCmsConverter(profile.get(), channels) : Converter();
  return converter || channels == 3 ? converter : ConvertWithoutProfile;
}

}  // namespace

cv::Mat3b ToSrgb(const cv::Mat& stored, std::string_view icc_profile, const Context& context) {
  cv::Mat3b srgb = stored.channels() == 3 ? cv::Mat3b(stored) : cv::Mat3b(stored.size());
  if (const Converter convert = ChooseConverter(stored.channels(), icc_profile)) {
    context.ForEachStrip(stored.size(), [&](cv::Range rows) {
      cv::Mat3b strip = srgb.rowRange(rows);
      convert(stored.rowRange(rows), strip);
    });
  }
  return srgb;
}

std::string ProfileWithPrimaries(cv::Point2d red, cv::Point2d green, cv::Point2d blue) {
  const cmsCIExyY d65 = {0.3127, 0.3290, 1};
  const cmsCIExyYTRIPLE primaries = {{red.x, red.y, 1}, {green.x, green.y, 1}, {blue.x, blue.y, 1}};
  const Profile srgb(cmsCreate_sRGBProfile());
  auto* const curve = static_cast<cmsToneCurve*>(cmsReadTag(srgb.get(), cmsSigRedTRCTag));
  const std::array curves = {curve, curve, curve};
  const Profile profile(cmsCreateRGBProfile(&d65, &primaries, curves.data()));
  cmsUInt32Number size = 0;
  if (!profile || !cmsSaveProfileToMem(profile.get(), nullptr, &size)) return {};
  std::string bytes(size, '\0');
  cmsSaveProfileToMem(profile.get(), bytes.data(), &size);
  return bytes;
}

}  // namespace kerf
