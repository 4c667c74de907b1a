#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/command/files.h"
#include "client/command/job.h"
#include "client/command/run.h"
#include "client/command/terminal.h"

namespace kerf::command {
namespace {

const char* Describe(v1::Stage stage) {
  if (stage == v1::STAGE_QUEUED) return "waiting for a worker";
  if (stage == v1::STAGE_DECODE) return "decoding";
  return stage == v1::STAGE_SEGMENT ? "segmenting" : "making the outputs";
}

std::string Describe(const v1::Iteration& round, const Task& task) {
  const std::string object = task.objects.size() > std::max(1U, round.target())
                                 ? "object " + task.objects[round.target()].target.id() + "  "
                                 : "";
  const std::string detail =
      task.request.has_objects()
          ? absl::StrFormat("KL %6.2f", round.kl_divergence())
          : absl::StrFormat("%3d labels  %4d pieces", round.labels(), round.components());
  return absl::StrFormat("  %siteration %2d  energy %10.0f  %s  %7d changed  %6.1f ms", object,
                         round.index(), round.energy(), detail, round.changed_pixels(),
                         round.elapsed_ms());
}

std::string Describe(const v1::ObjectResult& object) {
  const v1::Box& box = object.segment().box();
  return absl::StrFormat(
      "object %s: %s in %g,%g,%g,%g after %s%s%s", object.id(),
      Count(object.segment().area(), "pixel"), box.x(), box.y(), box.width(), box.height(),
      Count(object.iterations(), "iteration"),
      object.has_confidence() ? absl::StrFormat(", confidence %.2f", object.confidence()) : "",
      object.box_clipped() ? " (its box was clipped to the image)" : "");
}

void SaySummary(const Job& job, const Outcome& outcome) {
  const v1::SegmentResponse& result = *outcome.result;
  const v1::Timings& time = result.timings();
  Say(absl::StrFormat("%s: %dx%d, %.1f ms", job.image.string(), result.width(), result.height(),
                      time.decode_ms() + time.segment_ms() + time.encode_ms()));
  if (result.has_regions()) {
    Say(absl::StrCat(Count(result.regions().segments_size(), "region"), " after ",
                     Count(result.regions().iterations(), "iteration")));
  }
  for (const v1::ObjectResult& object : result.objects()) {
    if (object.segment().area() > 0) Say(Describe(object));
  }
  for (const std::filesystem::path& file : outcome.written) {
    if (file != kStandardStream) Say("wrote " + file.string());
  }
}

}  // namespace

bool RunSingle(const Arguments& arguments, const Task& task, const Job& job, Backend& backend) {
  ProgressCallback show_progress;
  if (!arguments.quiet) {
    show_progress = [&](const v1::SegmentStreamResponse& event) {
      if (event.has_stage()) ShowStatus(absl::StrCat("  ", Describe(event.stage()), "..."));
      if (event.has_iteration()) Say(Describe(event.iteration(), task));
    };
  }
  const Outcome outcome = RunJob(job, task, backend, show_progress);
  ShowStatus("");
  if (outcome.result && !arguments.quiet) SaySummary(job, outcome);
  SayTroubles(job, outcome);
  const bool printed =
      !arguments.json ||
      PrintResult(MakeRecord(job.image, outcome.status, outcome.result ? &*outcome.result : nullptr,
                             outcome.written, ""));
  return Succeeds(printed ? absl::OkStatus() : FileError("write", "stdout")) && outcome.status.ok();
}

}  // namespace kerf::command
