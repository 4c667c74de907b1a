// Turns the hints on a command line into a request's targets.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/command/arguments.h"
#include "kerf/v1/kerf.pb.h"

namespace kerf::command {

// One object's hints, with its files not yet read: they may differ from image to image.
struct ObjectHints {
  v1::Target target;
  std::string trimap_pattern;
  std::string mask_pattern;

  // The files that Load reads for the image called `name`.
  std::vector<std::filesystem::path> Files(const std::string& name) const;
  absl::StatusOr<v1::Target> Load(const std::string& name) const;
};

// --object begins an object, and so does a second --box, --trimap or --mask. Objects without an id
// are numbered from 1.
absl::StatusOr<std::vector<ObjectHints>> ParseHints(const Arguments& arguments);

}  // namespace kerf::command
