// Settles, before any work, which images there are and where each of their outputs goes.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/command/arguments.h"
#include "client/command/coco.h"
#include "client/command/report.h"
#include "client/command/task.h"

namespace kerf::command {

struct OutputFile {
  OutputKind kind = kLabels;
  int object = 0;  // Position in the request. Unused for regions and overlays.
  std::filesystem::path path;
};

// The work on one image.
struct Job {
  std::filesystem::path image;
  std::string name{};  // Stands for {name}.
  // Its entry in the COCO file; null where there is no such file, or it lists no such image.
  const CocoImage* coco = nullptr;
  std::vector<OutputFile> outputs{};
  // Whether a later run would take an output for an input, unless the report lists it.
  bool writes_among_inputs = false;
};

// Where a batch keeps its report. Empty if it writes nothing else and none was asked for.
std::filesystem::path ReportPath(const Arguments& arguments, const Task& task);

// Fails if any output would land on an input or on another output. `coco` may be null.
absl::StatusOr<std::vector<Job>> PlanJobs(const Arguments& arguments, const Task& task,
                                          const CocoFile* coco, const Report& report);

}  // namespace kerf::command
