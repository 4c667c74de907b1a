// Finds how large the frames in a HEIC or AVIF file really are. The container states a size, but
// the decoders allocate for whatever the video streams inside it say, and libheif lets them.
#pragma once

#include <string_view>

namespace kerf {

// Each gives the pixels of the largest frame that its input declares, or 0.

// A whole file, with its tiles, its alpha and the canvases that they are laid on. Throws BadFile.
double LargestHeifFrame(std::string_view file);

// A series of AV1's open bitstream units.
double LargestAv1Frame(std::string_view units);

// One of HEVC's network abstraction layer units.
double HevcFrame(std::string_view unit);

}  // namespace kerf
