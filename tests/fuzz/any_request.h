// Reads any bytes as a request about a small raw picture.
#pragma once

#include <cstdint>
#include <span>

#include "kerf/v1/kerf.pb.h"

namespace kerf {

// Mostly valid, so that the methods run, but any field may be extreme. Always asks for labels_raw.
v1::SegmentStreamRequest AnyRequest(std::span<const uint8_t> bytes);

}  // namespace kerf
