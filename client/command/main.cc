// The kerf command.
#include <optional>

#include "client/command/arguments.h"
#include "client/command/files.h"
#include "client/command/run.h"
#include "client/command/terminal.h"

namespace kerf::command {
namespace {

int Segment(const Arguments& arguments) {
  const absl::StatusOr<Task> task = MakeTask(arguments);
  if (!Succeeds(task.status())) return kExitUsage;

  std::optional<CocoFile> coco_file;
  if (!arguments.coco.empty()) {
    absl::StatusOr<CocoFile> file = CocoFile::Read(arguments.coco);
    if (!Succeeds(file.status())) return kExitFailure;
    coco_file = *std::move(file);
  }
  CocoFile* coco = coco_file ? &*coco_file : nullptr;
  Report report;
  if (!Succeeds(report.Load(ReportPath(arguments, *task)))) return kExitFailure;
  const absl::StatusOr<std::vector<Job>> jobs = PlanJobs(arguments, *task, coco, report);
  if (!Succeeds(jobs.status())) return kExitFailure;

  FinishWritesOnSignal([] { ShowStatus(""); });
  const absl::StatusOr<std::unique_ptr<Backend>> backend = Backend::Create(arguments);
  if (!Succeeds(backend.status())) return kExitFailure;
  const bool succeeded = task->is_batch ? RunBatch(arguments, *task, *jobs, **backend, report, coco)
                                        : RunSingle(arguments, *task, jobs->front(), **backend);
  return succeeded ? 0 : kExitFailure;
}

int Health(const Arguments& arguments) {
  return Succeeds(CheckServer(arguments)) && PrintResult("SERVING") ? 0 : kExitFailure;
}

int Main(int argc, char** argv) {
  const std::variant<Arguments, int> parsed = ParseArguments(argc, argv);
  if (const int* exit_code = std::get_if<int>(&parsed)) return *exit_code;
  const auto& arguments = std::get<Arguments>(parsed);
  return arguments.command == Arguments::Command::kHealth ? Health(arguments) : Segment(arguments);
}

}  // namespace
}  // namespace kerf::command

int main(int argc, char** argv) try {
  return kerf::command::Main(argc, argv);
} catch (const std::exception& error) {
  kerf::command::Say(std::string("kerf: ") + error.what());
  return kerf::command::kExitFailure;
}
