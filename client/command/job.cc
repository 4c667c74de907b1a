#include "client/command/job.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/command/files.h"
#include "client/command/naming.h"
#include "client/command/terminal.h"
#include "server/codec/decode.h"

namespace kerf::command {
namespace {

namespace fs = std::filesystem;

// A crowded picture goes in several requests, each well within a server's limits.
constexpr size_t kObjectsPerRequest = 64;

v1::Target ToTarget(const CocoBox& from) {
  v1::Target target;
  target.set_id(from.id);
  const auto [x, y, width, height] = from.x_y_width_height;
  target.mutable_box()->set_x(x);
  target.mutable_box()->set_y(y);
  target.mutable_box()->set_width(width);
  target.mutable_box()->set_height(height);
  return target;
}

// Boxes drawn on a picture of another size would give masks of the wrong things.
absl::Status CheckCocoSize(const CocoImage& listed, const v1::Image& image) {
  DecodeOptions options;
  options.stored_orientation = image.stored_orientation();
  const absl::StatusOr<ImageInfo> info = ProbeImage(image.encoded(), options);
  const cv::Size expected(listed.width, listed.height);
  if (!info.ok() || expected.empty() || info->size == expected) return absl::OkStatus();
  options.stored_orientation = !options.stored_orientation;
  const absl::StatusOr<ImageInfo> turned = ProbeImage(image.encoded(), options);
  std::string advice;
  if (turned.ok() && turned->size == expected) {
    advice = absl::StrCat("; EXIF turns it, so ", options.stored_orientation ? "add" : "leave out",
                          " --stored-orientation");
  }
  return absl::FailedPreconditionError(
      absl::StrFormat("the COCO file gives its size as %dx%d, but the picture is %dx%d%s",
                      listed.width, listed.height, info->size.width, info->size.height, advice));
}

absl::StatusOr<std::vector<v1::Target>> LoadTargets(const Job& job, const Task& task,
                                                    const v1::Image& image) {
  std::vector<v1::Target> targets;
  for (const ObjectHints& object : task.objects) {
    absl::StatusOr<v1::Target> target = object.Load(job.name);
    if (!target.ok()) return target.status();
    targets.push_back(*std::move(target));
  }
  if (job.coco != nullptr) {
    if (absl::Status size = CheckCocoSize(*job.coco, image); !size.ok()) return size;
    std::ranges::transform(job.coco->boxes, std::back_inserter(targets), ToTarget);
  } else if (task.request.has_objects() && targets.empty()) {
    return absl::NotFoundError("the COCO file does not list it");
  }
  return targets;
}

absl::StatusOr<v1::SegmentResponse> Segment(const Job& job, const Task& task, Backend& backend,
                                            const ProgressCallback& on_progress) {
  v1::SegmentStreamRequest call;
  v1::SegmentRequest& request = *call.mutable_request() = task.request;
  absl::StatusOr<std::string> bytes = ReadFile(job.image);
  if (!bytes.ok()) return bytes.status();
  request.mutable_image()->set_encoded(*std::move(bytes));
  if (!request.has_objects()) return backend.Segment(call, on_progress);

  absl::StatusOr<std::vector<v1::Target>> targets = LoadTargets(job, task, request.image());
  if (!targets.ok()) return targets.status();
  const bool inseparable = request.objects().no_overlap() || request.outputs().has_overlay();
  const size_t count = targets->size();
  const size_t parts = inseparable ? 1 : (count + kObjectsPerRequest - 1) / kObjectsPerRequest;
  v1::SegmentResponse whole;
  for (size_t part = 0; part < parts; ++part) {
    request.mutable_objects()->clear_targets();
    for (size_t i = count * part / parts; i < count * (part + 1) / parts; ++i) {
      *request.mutable_objects()->add_targets() = std::move((*targets)[i]);
    }
    absl::StatusOr<v1::SegmentResponse> result = backend.Segment(call, on_progress);
    if (!result.ok() || parts == 1) return result;
    whole.MergeFrom(*result);
  }
  return whole;
}

// The field that holds an output; null if its object failed.
std::string* Contents(const OutputFile& output, v1::SegmentResponse& result) {
  if (output.kind == kOverlay) return result.mutable_overlay();
  if (result.has_regions()) {
    v1::RegionsResult& regions = *result.mutable_regions();
    return output.kind == kLabels ? regions.mutable_labels_png() : regions.mutable_labels_raw();
  }
  if (output.object >= result.objects_size()) return nullptr;
  v1::ObjectResult& object = *result.mutable_objects(output.object);
  if (object.has_error()) return nullptr;
  if (output.kind == kAlpha) return object.mutable_alpha_png();
  if (output.kind == kCutout) return object.mutable_cutout();
  return output.kind == kLabels ? object.mutable_labels_png() : object.mutable_labels_raw();
}

absl::Status ObjectErrors(const v1::SegmentResponse& result) {
  auto code = absl::StatusCode::kOk;
  std::vector<std::string> messages;
  for (const v1::ObjectResult& object : result.objects()) {
    if (!object.has_error()) continue;
    code = static_cast<absl::StatusCode>(object.error().code());
    messages.push_back(absl::StrCat("object ", object.id(), ": ", object.error().message()));
  }
  return {code, absl::StrJoin(messages, "; ")};
}

std::string Stamp(const fs::path& file) {
  std::error_code ignored;
  return absl::StrCat(Absolute(file).string(), ":", fs::file_size(file, ignored), ":",
                      WriteTime(file).time_since_epoch().count(), "\n");
}

// FNV-1a, which unlike the standard hashes is the same in every run and build.
uint64_t Hash(const std::string& text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

}  // namespace

Outcome RunJob(const Job& job, const Task& task, Backend& backend,
               const ProgressCallback& on_progress) {
  absl::StatusOr<v1::SegmentResponse> result = Segment(job, task, backend, on_progress);
  if (!result.ok()) return {result.status()};
  Outcome outcome{ObjectErrors(*result), *std::move(result)};
  for (const OutputFile& output : job.outputs) {
    std::string* contents = Contents(output, *outcome.result);
    if (contents == nullptr) continue;
    const absl::Status status = WriteFile(output.path, std::exchange(*contents, {}));
    if (status.ok()) outcome.written.push_back(output.path);
    outcome.status.Update(status);
  }
  return outcome;
}

void SayTroubles(const Job& job, const Outcome& outcome) {
  const std::string start = absl::StrCat("kerf: ", job.image.string(), ": ");
  if (!outcome.status.ok()) Say(absl::StrCat(start, outcome.status.message()));
  if (!outcome.result) return;
  for (const v1::ObjectResult& object : outcome.result->objects()) {
    if (object.no_object()) {
      Say(absl::StrCat(start, "warning: found nothing to cut out for object ", object.id()));
    }
  }
}

std::string JobKey(const Job& job, const Task& task) {
  std::string facts = Stamp(job.image) + task.request.SerializeAsString();
  for (const ObjectHints& object : task.objects) {
    facts += object.target.SerializeAsString();
    for (const fs::path& file : object.Files(job.name)) facts += Stamp(file);
  }
  if (job.coco != nullptr) {
    absl::StrAppend(&facts, job.coco->width, "x", job.coco->height);
    for (const CocoBox& box : job.coco->boxes) facts += ToTarget(box).SerializeAsString();
  }
  for (const OutputFile& output : job.outputs) facts += Absolute(output.path).string() + '\n';
  return absl::StrFormat("%016x", Hash(facts));
}

}  // namespace kerf::command
