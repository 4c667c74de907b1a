// The two ways in which `kerf segment` runs. Each prints its own errors, and returns whether
// everything succeeded.
#pragma once

#include <vector>

#include "client/command/backend.h"
#include "client/command/plan.h"

namespace kerf::command {

// Shows the iterations as they happen, and then what was found.
bool RunSingle(const Arguments& arguments, const Task& task, const Job& job, Backend& backend);

// Keeps the backend busy with what the report does not list as done. `coco` may be null.
bool RunBatch(const Arguments& arguments, const Task& task, const std::vector<Job>& jobs,
              Backend& backend, Report& report, CocoFile* coco);

}  // namespace kerf::command
