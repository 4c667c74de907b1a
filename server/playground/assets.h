// The playground's files, which the build embeds in the program.
#pragma once

#include <span>
#include <string_view>

namespace kerf {

struct Asset {
  std::string_view path;  // As in a URL; the page itself is "/".
  std::string_view type;  // For Content-Type.
  std::string_view contents;
};

std::span<const Asset> PlaygroundAssets();

}  // namespace kerf
