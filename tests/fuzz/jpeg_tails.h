// Reaches JpegSeeker with a small file; the decoder uses it only for large ones.
#pragma once

#include <string_view>

namespace kerf {

// Cuts a JPEG that decodes at every row that the seeker can, and requires the same pixels.
void CheckJpegTails(std::string_view file);

}  // namespace kerf
