// Reads an earlier mask, in whichever form it was saved.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "kerf/v1/shapes.pb.h"

namespace kerf::command {

// An image file; or, if named .json, a COCO segmentation (RLE or polygons), an annotation that has
// one, or the output of --json. Among several objects in the last, `id` chooses.
absl::StatusOr<v1::Mask> ReadMask(const std::filesystem::path& path, const std::string& id);

}  // namespace kerf::command
