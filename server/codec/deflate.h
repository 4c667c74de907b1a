// Compresses a deflate stream in pieces that do not depend on one another.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace kerf {

// Appends whole blocks, which end on a byte's boundary. `bytes` are filtered rows, and not empty.
void AppendDeflated(std::span<const uint8_t> bytes, bool is_last, std::string& out);

}  // namespace kerf
