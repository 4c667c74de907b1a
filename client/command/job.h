// Does the work on one image: reads, segments, and writes the outputs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/command/backend.h"
#include "client/command/plan.h"
#include "client/command/task.h"

namespace kerf::command {

struct Outcome {
  // An error if any object or any file failed.
  absl::Status status;
  // Without the files that it held. Absent if there was no result at all.
  std::optional<v1::SegmentResponse> result{};
  std::vector<std::filesystem::path> written{};
};

Outcome RunJob(const Job& job, const Task& task, Backend& backend,
               const ProgressCallback& on_progress = {});

// Prints the outcome's error and warnings.
void SayTroubles(const Job& job, const Outcome& outcome);

// Changes with the options, the hints, the outputs' paths, and each input file's size and time.
std::string JobKey(const Job& job, const Task& task);

}  // namespace kerf::command
