#include "server/codec/format.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "server/codec/bytes.h"

namespace kerf {
namespace {

using namespace std::string_view_literals;

constexpr std::array kNames = {"JPEG", "PNG", "WebP", "TIFF", "GIF", "BMP", "HEIC", "AVIF"};

bool HasAt(std::string_view file, size_t offset, std::string_view text) {
  return file.size() >= offset && file.substr(offset).starts_with(text);
}

// ISO media files open with a list of the brands that they conform to.
std::optional<ImageFormat> FormatOfBrands(std::string_view file) {
  if (!HasAt(file, 4, "ftyp")) return std::nullopt;
  constexpr size_t kLongestList = 256;
  const std::string_view brands = file.substr(0, std::min<size_t>(Big32(file, 0), kLongestList));
  std::optional<ImageFormat> format;
  for (size_t at = 8; at + 4 <= brands.size(); at += 4) {
    const std::string_view brand = brands.substr(at, 4);
    if (brand == "avif" || brand == "avis") return ImageFormat::kAvif;
    if (brand == "heic" || brand == "heix" || brand == "mif1") format = ImageFormat::kHeic;
  }
  return format;
}

std::optional<ImageFormat> ReadableFormat(std::string_view file) {
  if (file.starts_with("\xFF\xD8\xFF")) return ImageFormat::kJpeg;
  if (file.starts_with("\x89PNG\r\n\x1A\n")) return ImageFormat::kPng;
  if (file.starts_with("RIFF") && HasAt(file, 8, "WEBP")) return ImageFormat::kWebp;
  for (const std::string_view start : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (file.starts_with(start)) return ImageFormat::kTiff;
  }
  if (file.starts_with("GIF87a") || file.starts_with("GIF89a")) return ImageFormat::kGif;
  if (file.starts_with("BM") && HasAt(file, 15, "\0\0\0"sv)) return ImageFormat::kBmp;
  return FormatOfBrands(file);
}

// What people upload by mistake.
std::string DescribeUnreadable(std::string_view file) {
  const std::string_view head = file.substr(0, 1024);
  const auto mentions = [&](std::string_view text) { return head.find(text) != head.npos; };
  if (head.empty()) return "the file is empty";
  if (head.starts_with("%PDF")) return "PDF is not supported";
  if (mentions("<html") || mentions("<!DOCTYPE html")) return "this is an HTML page, not an image";
  if (mentions("<svg")) return "SVG is not supported";
  if (head.starts_with("\xFF\x0A") || HasAt(head, 4, "JXL ")) return "JPEG XL is not supported";
  if (head.starts_with("\xFF\x4F\xFF\x51") || HasAt(head, 4, "jP  ")) {
    return "JPEG 2000 is not supported";
  }
  if (head.starts_with("8BPS")) return "Photoshop's PSD is not supported";
  if (HasAt(head, 4, "ftyp")) return "this is a video or a camera's raw file, not an image";
  if (head.size() > 2 && head[0] == 'P' && absl::ascii_isdigit(head[1]) &&
      absl::ascii_isspace(head[2])) {
    return "PBM, PGM and PPM are not supported";
  }
  if (head.starts_with("data:") || head.starts_with("/9j/") || head.starts_with("iVBORw0KGgo")) {
    return "this is base64 text, not the image's own bytes";
  }
  if (head.starts_with("http://") || head.starts_with("https://")) {
    return "this is a URL, not the image's own bytes";
  }
  return "this is not an image in a known format";
}

}  // namespace

const char* FormatName(ImageFormat format) { return kNames[static_cast<int>(format)]; }

absl::StatusOr<ImageFormat> IdentifyFormat(std::string_view file) {
  if (const std::optional<ImageFormat> format = ReadableFormat(file)) return *format;
  return absl::InvalidArgumentError(DescribeUnreadable(file));
}

absl::StatusOr<FormatSet> FormatSet::Parse(std::string_view names) {
  FormatSet set;
  set.bits_ = 0;
  for (absl::string_view name : absl::StrSplit(std::string(names), ',')) {
    name = absl::StripAsciiWhitespace(name);
    const auto* const found = std::ranges::find_if(
        kNames, [&](const char* known) { return absl::EqualsIgnoreCase(name, known); });
    if (found == kNames.end()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "\"", name, "\" is not an image format; choose from ", FormatSet().ToString()));
    }
    set.bits_ |= 1U << (found - kNames.begin());
  }
  return set;
}

std::string FormatSet::ToString() const {
  std::vector<absl::string_view> names;
  for (size_t index = 0; index < kNames.size(); ++index) {
    if (Contains(static_cast<ImageFormat>(index))) names.emplace_back(kNames[index]);
  }
  return absl::StrJoin(names, ", ");
}

}  // namespace kerf
