#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/command/files.h"
#include "client/command/job.h"
#include "client/command/run.h"
#include "client/command/terminal.h"

namespace kerf::command {
namespace {

using std::chrono::steady_clock;

class Batch {
 public:
  Batch(const Arguments& arguments, const Task& task, const std::vector<Job>& jobs,
        Backend& backend, Report& report)
      : arguments_(arguments), task_(task), jobs_(jobs), backend_(backend), report_(report) {}

  void Run() {
    for (const Job& job : jobs_) {
      std::string key = JobKey(job, task_);
      if (IsDone(job, key)) {
        ++done_before_;
        Print(report_.Find(job.image));
        answered_.push_back(&job);
      } else {
        pending_.emplace_back(&job, std::move(key));
      }
    }
    ShowProgress();
    const size_t width = arguments_.jobs > 0 ? arguments_.jobs : backend_.Appetite();
    std::vector<std::jthread> threads(std::min(width, pending_.size()));
    for (std::jthread& thread : threads) thread = std::jthread([this] { Work(); });
  }

  // The jobs whose records in the report are up to date.
  const std::vector<const Job*>& answered() const { return answered_; }

  bool succeeded() const { return failed_ == 0 && !stopped_; }

  std::string Summary() const {
    std::string summary =
        absl::StrFormat("%s done in %.1f s", Count(finished_ - failed_, "image"),
                        std::chrono::duration<double>(steady_clock::now() - start_).count());
    if (done_before_ > 0) absl::StrAppend(&summary, ", ", done_before_, " done earlier");
    if (failed_ > 0) absl::StrAppend(&summary, ", ", failed_, " failed");
    if (finished_ < pending_.size()) {
      absl::StrAppend(&summary, ", ", pending_.size() - finished_, " left for another run");
    }
    if (!report_.path().empty()) absl::StrAppend(&summary, "; see ", report_.path().string());
    return summary;
  }

 private:
  bool IsDone(const Job& job, const std::string& key) const {
    return !arguments_.redo && report_.Succeeded(job.image, key) &&
           std::ranges::all_of(job.outputs, Exists, &OutputFile::path);
  }

  void Work() {
    for (size_t next = next_++; next < pending_.size() && !stopped_; next = next_++) {
      const auto& [job, key] = pending_[next];
      if (job->writes_among_inputs) Announce(*job);
      const Outcome outcome = RunJob(*job, task_, backend_);
      const bool hopeless = backend_.IsHopeless(outcome.status);
      const std::string record =
          MakeRecord(job->image, outcome.status, outcome.result ? &*outcome.result : nullptr,
                     outcome.written, key);
      const std::lock_guard lock(mutex_);
      if (hopeless) {
        Stop(outcome.status);
        return;
      }
      ++finished_;
      failed_ += outcome.status.ok() ? 0 : 1;
      answered_.push_back(job);
      SayTroubles(*job, outcome);
      Stop(report_.Add(record));
      Print(record);
      ShowProgress();
    }
  }

  // Lists the job's outputs in the report before they exist, in case the run ends in between.
  void Announce(const Job& job) {
    std::vector<std::filesystem::path> files;
    std::ranges::transform(job.outputs, std::back_inserter(files), &OutputFile::path);
    Stop(
        report_.Add(MakeRecord(job.image, absl::AbortedError("not finished"), nullptr, files, "")));
  }

  // Starts no further job, unless `reason` is OK.
  void Stop(const absl::Status& reason) {
    if (!reason.ok() && !stopped_.exchange(true)) Succeeds(reason);
  }

  void Print(const std::string& record) {
    if (arguments_.json && !PrintResult(record)) Stop(FileError("write", "stdout"));
  }

  void ShowProgress() const {
    if (arguments_.quiet) return;
    ShowStatus(ProgressBar(done_before_ + finished_, done_before_, jobs_.size(),
                           steady_clock::now() - start_) +
               (failed_ > 0 ? absl::StrCat("  ", failed_, " failed") : ""));
  }

  const Arguments& arguments_;
  const Task& task_;
  const std::vector<Job>& jobs_;
  Backend& backend_;
  Report& report_;
  const steady_clock::time_point start_ = steady_clock::now();
  std::vector<std::pair<const Job*, std::string>> pending_;  // With their keys.
  size_t done_before_ = 0;
  std::atomic<size_t> next_ = 0;
  std::atomic<bool> stopped_ = false;

  std::mutex mutex_;  // Guards the rest.
  std::vector<const Job*> answered_;
  size_t finished_ = 0;
  size_t failed_ = 0;
};

}  // namespace

bool RunBatch(const Arguments& arguments, const Task& task, const std::vector<Job>& jobs,
              Backend& backend, Report& report, CocoFile* coco) {
  if (!Succeeds(report.Save())) return false;
  if (report.path().empty() && !arguments.json) {
    Say(absl::StrCat("kerf: warning: no result will be kept; add ",
                     coco != nullptr ? "--coco-out FILE" : "--json or an output such as --cutout"));
  }
  Batch batch(arguments, task, jobs, backend, report);
  batch.Run();
  ShowStatus("");
  bool succeeded = Succeeds(report.Save()) && batch.succeeded();

  if (coco != nullptr) {
    for (const std::string& problem : coco->problems()) {
      Say(absl::StrCat("kerf: ", arguments.coco, ": ", problem));
      succeeded = false;
    }
  }
  if (coco != nullptr && !arguments.coco_out.empty()) {
    size_t masks = 0;
    for (const Job* job : batch.answered()) {
      if (job->coco == nullptr) continue;
      masks += coco->SetMasks(*job->coco, report.Find(job->image), arguments.coco_area);
    }
    // With nothing to add, an earlier run's file is worth more than a bare copy.
    const bool written = masks > 0 && Succeeds(coco->Write(arguments.coco_out));
    if (written && !arguments.quiet) {
      Say(absl::StrCat("wrote ", Count(masks, "mask"), " to ", arguments.coco_out));
    }
    if (masks == 0) Say(absl::StrCat("kerf: no masks to write to ", arguments.coco_out));
    succeeded = succeeded && written;
  }
  if (!arguments.quiet || !succeeded) Say(batch.Summary());
  return succeeded;
}

}  // namespace kerf::command
