// Translates between the API's messages and the types of core and the codec.
#pragma once

#include <algorithm>
#include <climits>
#include <cstdint>

#include "core/object/hints.h"
#include "core/shapes/polygons.h"
#include "core/shapes/rle.h"
#include "core/shapes/statistics.h"
#include "kerf/v1/kerf.pb.h"
#include "server/codec/decode.h"
#include "server/codec/encode.h"

namespace kerf {

inline int ToInt(uint32_t value) { return static_cast<int>(std::min<uint32_t>(value, INT_MAX)); }
inline int64_t Pixels(cv::Size size) { return int64_t{size.width} * size.height; }

OutputFormat FromProto(v1::ImageFormat format);
// Refers to the message's bytes.
RawImage FromProto(const v1::RawPixels& raw);

// `field` is the target's path in the request, for errors.
absl::StatusOr<Hints> ReadHints(const v1::Target& target, const std::string& field, cv::Size size,
                                const DecodeOptions& options, const Context& context);

v1::StopReason ToProto(StopReason reason);
v1::Box ToProto(cv::Rect box);
v1::Segment ToProto(const SegmentStatistics& statistics);
v1::Rle ToProto(const RleCounts& counts, cv::Size size);
v1::Polygons ToProto(const std::vector<Polygon>& polygons);

// Row by row, without padding.
std::string RawBytes(const cv::Mat& labels);

}  // namespace kerf
