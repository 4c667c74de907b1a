#include "server/job/convert.h"

#include <bit>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "server/codec/hint_images.h"
#include "server/errors.h"

namespace kerf {
namespace {

absl::StatusOr<cv::Mat1b> ReadRle(const v1::Rle& rle, cv::Size size) {
  if (rle.size_size() != 2 || ToInt(rle.size(0)) != size.height ||
      ToInt(rle.size(1)) != size.width) {
    const auto shown = rle.size().begin() + std::min(rle.size_size(), 4);
    return absl::InvalidArgumentError(
        absl::StrFormat("its size is [%s], but the image's height and width are [%d, %d]",
                        absl::StrJoin(rle.size().begin(), shown, ", "), size.height, size.width));
  }
  const absl::StatusOr<RleCounts> counts = DecompressRle(rle.counts());
  if (!counts.ok()) return counts.status();
  return RleToMask(*counts, size);
}

absl::Status ReadRing(const v1::Ring& ring, Ring& points) {
  if (ring.xy_size() % 2 != 0) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "a ring has %d numbers; it needs an x and a y for each corner", ring.xy_size()));
  }
  for (int i = 0; i < ring.xy_size(); i += 2) points.emplace_back(ring.xy(i), ring.xy(i + 1));
  return absl::OkStatus();
}

absl::StatusOr<cv::Mat1b> ReadPolygons(const v1::Polygons& given, cv::Size size,
                                       const Context& context) {
  std::vector<Polygon> polygons;
  for (const v1::Polygon& piece : given.pieces()) {
    Polygon& polygon = polygons.emplace_back();
    KERF_RETURN_IF_ERROR(ReadRing(piece.outline(), polygon.outer));
    for (const v1::Ring& hole : piece.holes()) {
      KERF_RETURN_IF_ERROR(ReadRing(hole, polygon.holes.emplace_back()));
    }
  }
  return FillPolygons(polygons, size, context);
}

absl::StatusOr<cv::Mat1b> ReadMask(const v1::Mask& mask, cv::Size size,
                                   const DecodeOptions& options, const Context& context) {
  if (mask.has_png()) return DecodeMask(mask.png(), size, options, context);
  if (mask.has_rle()) return ReadRle(mask.rle(), size);
  if (mask.has_polygons()) return ReadPolygons(mask.polygons(), size, context);
  return absl::InvalidArgumentError("it is empty; set png, rle or polygons");
}

Stroke FromProto(const v1::Stroke& given) {
  Stroke stroke;
  stroke.is_object = !given.background();
  if (given.width() != 0) stroke.width = given.width();
  for (const v1::Point& point : given.points()) stroke.points.emplace_back(point.x(), point.y());
  return stroke;
}

void WriteRing(const Ring& points, v1::Ring& ring) {
  ring.mutable_xy()->Reserve(2 * static_cast<int>(points.size()));
  for (const cv::Point2d& point : points) {
    ring.add_xy(point.x);
    ring.add_xy(point.y);
  }
}

}  // namespace

OutputFormat FromProto(v1::ImageFormat format) {
  if (format == v1::IMAGE_FORMAT_WEBP) return OutputFormat::kWebp;
  return format == v1::IMAGE_FORMAT_JPEG ? OutputFormat::kJpeg : OutputFormat::kPng;
}

RawImage FromProto(const v1::RawPixels& raw) {
  using enum PixelLayout;
  constexpr std::array<PixelLayout, v1::PixelLayout_ARRAYSIZE> kLayouts = {kRgb,  kGrey, kRgb,
                                                                           kRgba, kBgr,  kBgra};
  return {.pixels = raw.data(),
          .size = {ToInt(raw.width()), ToInt(raw.height())},
          .layout = kLayouts.at(raw.layout())};
}

absl::StatusOr<Hints> ReadHints(const v1::Target& target, const std::string& field, cv::Size size,
                                const DecodeOptions& options, const Context& context) {
  Hints hints;
  if (target.has_box()) {
    const v1::Box& box = target.box();
    hints.box = cv::Rect2d(box.x(), box.y(), box.width(), box.height());
  }
  for (const v1::Stroke& stroke : target.strokes()) hints.strokes.push_back(FromProto(stroke));
  if (!target.trimap().empty()) {
    const auto encoding =
        target.trimap_is_opencv_mask() ? TrimapEncoding::kOpenCv : TrimapEncoding::kShades;
    const auto trimap = DecodeTrimap(target.trimap(), size, encoding, options, context);
    KERF_RETURN_IF_ERROR(InField(field + ".trimap", trimap.status()));
    hints.trimap = *trimap;
  }
  if (target.has_earlier_mask()) {
    const auto mask = ReadMask(target.earlier_mask(), size, options, context);
    KERF_RETURN_IF_ERROR(InField(field + ".earlier_mask", mask.status()));
    hints.earlier_mask = *mask;
  }
  return hints;
}

v1::StopReason ToProto(StopReason reason) {
  switch (reason) {
    case StopReason::kConverged:
      return v1::STOP_REASON_CONVERGED;
    case StopReason::kKlSettled:
      return v1::STOP_REASON_KL_SETTLED;
    case StopReason::kMaxIterations:
      return v1::STOP_REASON_MAX_ITERATIONS;
    case StopReason::kNothingToSolve:
      return v1::STOP_REASON_NOTHING_TO_SOLVE;
  }
  return v1::STOP_REASON_UNSPECIFIED;
}

v1::Box ToProto(cv::Rect box) {
  v1::Box converted;
  converted.set_x(box.x);
  converted.set_y(box.y);
  converted.set_width(box.width);
  converted.set_height(box.height);
  return converted;
}

v1::Segment ToProto(const SegmentStatistics& statistics) {
  v1::Segment segment;
  segment.set_area(static_cast<uint32_t>(statistics.area));
  *segment.mutable_box() = ToProto(statistics.box);
  segment.mutable_centroid()->set_x(statistics.centroid.x);
  segment.mutable_centroid()->set_y(statistics.centroid.y);
  v1::Color& colour = *segment.mutable_mean_color();
  colour.set_red(std::lround(statistics.mean_colour[0]));
  colour.set_green(std::lround(statistics.mean_colour[1]));
  colour.set_blue(std::lround(statistics.mean_colour[2]));
  return segment;
}

v1::Rle ToProto(const RleCounts& counts, cv::Size size) {
  v1::Rle rle;
  rle.add_size(size.height);
  rle.add_size(size.width);
  rle.set_counts(CompressRle(counts));
  return rle;
}

v1::Polygons ToProto(const std::vector<Polygon>& polygons) {
  v1::Polygons converted;
  for (const Polygon& polygon : polygons) {
    v1::Polygon& piece = *converted.add_pieces();
    WriteRing(polygon.outer, *piece.mutable_outline());
    for (const Ring& hole : polygon.holes) WriteRing(hole, *piece.add_holes());
  }
  return converted;
}

std::string RawBytes(const cv::Mat& labels) {
  static_assert(std::endian::native == std::endian::little);
  const size_t row_bytes = labels.cols * labels.elemSize();
  std::string bytes;
  bytes.reserve(row_bytes * labels.rows);
  for (int y = 0; y < labels.rows; ++y) bytes.append(labels.ptr<char>(y), row_bytes);
  return bytes;
}

}  // namespace kerf
