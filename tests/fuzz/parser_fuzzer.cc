// Feeds every parser of Kerf's own. An input's first byte chooses which; see kParsers.
#include <zlib.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "absl/strings/str_split.h"
#include "client/command/coco.h"
#include "client/command/hints.h"
#include "client/command/mask_file.h"
#include "client/command/report.h"
#include "server/codec/bytes.h"
#include "server/codec/hint_images.h"
#include "server/grpc/wire.h"
#include "server/http/upload.h"
#include "server/job/convert.h"
#include "server/job/plan.h"
#include "tests/fuzz/jpeg_tails.h"
#include "tests/fuzz/require.h"
#include "tests/support/scratch.h"

namespace kerf {
namespace {

// The size that the seeds' hints are made for.
const cv::Size kSize(13, 9);
// Larger pictures only slow the search.
constexpr int64_t kMostPixels = 1 << 16;

std::string Saved(const std::string& name, const std::string& contents) {
  static const ScratchFolder folder;
  return folder.Write(name, contents);
}

// Or nearly every mutation would end at a checksum. In an allocation of its own exact size, so that
// reading even one byte past the end is seen.
std::vector<char> WithPngChecksums(const std::string& file) {
  std::vector<char> mended(file.begin(), file.end());
  if (!file.starts_with("\x89PNG")) return mended;
  for (size_t at = 8, end = 0; (end = at + 8 + Big32(file, at)) + 4 <= file.size(); at = end + 4) {
    const uint32_t checksum = crc32_z(0, Unsigned(file) + at + 4, end - at - 4);
    for (int i = 0; i < 4; ++i) mended[end + i] = static_cast<char>(checksum >> (24 - 8 * i));
  }
  return mended;
}

void CheckMarks(const absl::StatusOr<cv::Mat1b>& marks, cv::Size size, uint8_t third_value) {
  if (!Accepted(marks.status())) return;
  Require(marks->size() == size, "hints have the picture's size");
  Require(cv::countNonZero((*marks != kBackground) & (*marks != kObject) &
                           (*marks != third_value)) == 0,
          "hints hold marks alone");
}

void ParseImage(const std::string& input) {
  const std::vector<char> bytes = WithPngChecksums(input);
  const std::string_view file(bytes.data(), bytes.size());
  const absl::StatusOr<ImageInfo> info = ProbeImage(file);
  if (!Accepted(info.status())) return;
  Require(!info->size.empty() && info->decode_bytes > 0, "a probe gives a size and a cost");
  if (int64_t{info->size.width} * info->size.height > kMostPixels) return;
  const absl::StatusOr<Picture> picture = DecodeImage(file);
  if (!Accepted(picture.status())) return;
  Require(picture->rgb.size() == info->size, "the picture has the probed size");
  Require(picture->alpha.empty() || picture->alpha.size() == info->size, "so has its alpha");
  if (info->format == ImageFormat::kJpeg) CheckJpegTails(file);
  CheckMarks(DecodeTrimap(file, info->size, TrimapEncoding::kShades), info->size, kUnknown);
  CheckMarks(DecodeTrimap(file, info->size, TrimapEncoding::kOpenCv), info->size, kUnknown);
  CheckMarks(DecodeMask(file, info->size), info->size, kObject);
}

void ParseRle(const std::string& text) {
  const absl::StatusOr<RleCounts> counts = DecompressRle(text);
  if (!Accepted(counts.status())) return;
  Require(DecompressRle(CompressRle(*counts)).value() == *counts, "counts survive compression");
  const int64_t area = std::accumulate(counts->begin(), counts->end(), int64_t{0});
  if (area == 0 || area > kMostPixels) return;
  const int height = std::gcd(static_cast<int>(area), 2 * 3 * 3 * 5);
  const cv::Size size(static_cast<int>(area) / height, height);
  const cv::Mat1b mask = RleToMask(*counts, size).value();
  Require(Same(RleToMask(MaskToRle(mask), size).value(), mask), "a mask survives encoding");
}

void ReadTarget(const v1::Target& target) {
  const absl::StatusOr<Hints> hints = ReadHints(target, "target", kSize, {}, {});
  if (Accepted(hints.status()) && target.has_earlier_mask()) {
    CheckMarks(hints->earlier_mask, kSize, kObject);
  }
}

void Validate(const absl::StatusOr<v1::SegmentStreamRequest>& call) {
  if (!Accepted(call.status()) || !Accepted(MakePlan(*call, {}, {}).status())) return;
  for (const v1::Target& target : call->request().objects().targets()) ReadTarget(target);
}

void ParseWire(const std::string& message) {
  // Split, as a message arrives.
  const size_t half = message.size() / 2;
  const std::array slices = {grpc::Slice(message.substr(0, half)),
                             grpc::Slice(message.substr(half))};
  grpc::ByteBuffer buffer(slices.data(), slices.size());
  const auto call = ParseRequest(buffer, true, {});
  if (v1::SegmentStreamRequest plain; plain.ParseFromString(message)) {
    plain.DiscardUnknownFields();
    buffer = Serialise(plain);
    Require(ParseRequest(buffer, true, {}).ok(), "weighing lets a small valid request through");
  }
  Validate(call);
}

// The first line is the Content-Type.
void ParseHttp(const std::string& input) {
  const size_t line_end = std::min(input.find('\n'), input.size());
  const std::string type = input.substr(0, line_end);
  if (!IsUploadType(type)) return;
  const auto answer = static_cast<Answer>(input.size() % (static_cast<int>(Answer::kOverlay) + 1));
  Validate(ParseUpload(type, std::string_view(input).substr(line_end), answer, {}));
}

void ParseCoco(const std::string& text) {
  const auto file = command::CocoFile::Read(Saved("coco.json", text));
  if (!file.ok()) return;
  const std::string copy = Saved("copy.json", "");
  Require(file->Write(copy).ok(), "a COCO file that was read can be written");
  Require(command::CocoFile::Read(copy).value().images().size() == file->images().size(),
          "and read again");
}

void ParseMaskFile(const std::string& text) {
  const absl::StatusOr<v1::Mask> mask = command::ReadMask(Saved("mask.json", text), "1");
  if (!mask.ok()) return;
  v1::Target target;
  *target.mutable_earlier_mask() = *mask;
  ReadTarget(target);
}

void ParseReport(const std::string& text) {
  command::Report report;
  if (report.Load(Saved("report.jsonl", text)).ok()) report.Succeeded("/a.png", "key");
}

// A line for each hint: a byte that chooses the flag, then its value.
void ParseCommandHints(const std::string& text) {
  constexpr std::array kFlags = {"--box",
                                 "--trimap",
                                 "--mask",
                                 "--object",
                                 "--brush",
                                 "--point",
                                 "--stroke",
                                 "--background-point",
                                 "--background-stroke"};
  command::Arguments arguments;
  for (const auto line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    arguments.hints.push_back(
        {kFlags.at(static_cast<uint8_t>(line[0]) % kFlags.size()), std::string(line.substr(1))});
  }
  const auto objects = command::ParseHints(arguments);
  if (!objects.ok()) return;
  for (const command::ObjectHints& object : *objects) {
    Require(v1::Target().ParseFromString(object.target.SerializeAsString()),
            "a target can be sent");
    object.Files("name");
  }
}

// In the order of PARSERS in seeds.py.
constexpr std::array kParsers = {ParseImage, ParseRle,      ParseWire,   ParseHttp,
                                 ParseCoco,  ParseMaskFile, ParseReport, ParseCommandHints};

}  // namespace
}  // namespace kerf

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  cv::setNumThreads(0);
  kerf::kParsers.at(data[0] % kerf::kParsers.size())(std::string(data + 1, data + size));
  return 0;
}
