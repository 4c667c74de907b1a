// What a command line asks to have done to each image.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/command/arguments.h"
#include "client/command/hints.h"
#include "kerf/v1/kerf.pb.h"

namespace kerf::command {

struct Task {
  // Lacks only the image's bytes and the targets.
  v1::SegmentRequest request;
  // Empty for regions, and where a COCO file gives the boxes.
  std::vector<ObjectHints> objects;
  // Each output's path, with placeholders; empty where it is not wanted.
  std::array<std::string, kOutputKinds> patterns;
  // Whether it keeps a report and a progress bar, as for many images.
  bool is_batch = false;
};

// An error says what is wrong with the command line.
absl::StatusOr<Task> MakeTask(const Arguments& arguments);

}  // namespace kerf::command
