#include "client/command/plan.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "client/command/files.h"
#include "client/command/naming.h"

namespace kerf::command {
namespace {

namespace fs = std::filesystem;

// The part of an output's folder that no placeholder changes.
fs::path FixedFolder(const std::string& pattern) {
  return fs::path(pattern.substr(0, pattern.find('{'))).parent_path();
}

absl::StatusOr<std::vector<Job>> FindImages(const Arguments& arguments, const Report& report) {
  std::vector<Job> jobs;
  for (const fs::path input : arguments.inputs) {
    if (!IsFolder(input)) {
      jobs.push_back({input});
      continue;
    }
    const absl::StatusOr<std::vector<fs::path>> images = ListImages(input);
    if (!images.ok()) return images.status();
    if (images->empty()) return absl::NotFoundError("there are no images in " + input.string());
    for (const fs::path& image : *images) {
      if (!report.IsOwnOutput(image)) jobs.push_back({image});
    }
  }
  return jobs;
}

// Finds a COCO file's images among the inputs. Such files often hold paths from another machine,
// so a file's own name will do where no other entry shares it.
class CocoMatcher {
 public:
  explicit CocoMatcher(const CocoFile& coco) {
    for (const CocoImage& image : coco.images()) {
      by_name_[Composed(image.file_name.filename())].push_back(&image);
    }
  }

  const CocoImage* EntryFor(const fs::path& file) const {
    const auto namesakes = by_name_.find(Composed(file.filename()));
    if (namesakes == by_name_.end()) return nullptr;
    const CocoImage* best = namesakes->second.size() == 1 ? namesakes->second.front() : nullptr;
    for (const CocoImage* image : namesakes->second) {
      if (Composed(Absolute(file)).string().ends_with(Composed("/" / image->file_name).string()) &&
          (best == nullptr || image->file_name.native().size() > best->file_name.native().size())) {
        best = image;
      }
    }
    return best;
  }

  // Where the image is, or else where it ought to be.
  fs::path Locate(const CocoImage& image, const std::vector<fs::path>& folders) const {
    std::vector<fs::path> names = {image.file_name};
    if (const fs::path own = image.file_name.filename(); by_name_.at(Composed(own)).size() == 1) {
      names.push_back(own);
    }
    for (const fs::path& name : names) {
      for (const fs::path& folder : folders) {
        for (const fs::path& spelling : {name, Composed(name), Decomposed(name)}) {
          if (Exists(folder / spelling)) return folder / spelling;
        }
      }
    }
    return folders.front() / image.file_name;
  }

 private:
  std::map<fs::path, std::vector<const CocoImage*>> by_name_;
};

std::vector<Job> FindCocoImages(const Arguments& arguments, const CocoFile& coco,
                                const std::vector<fs::path>& folders) {
  const CocoMatcher matcher(coco);
  std::vector<Job> jobs;
  for (const fs::path input : arguments.inputs) {
    if (!IsFolder(input)) jobs.push_back({.image = input, .coco = matcher.EntryFor(input)});
  }
  if (!folders.empty()) {
    for (const CocoImage& image : coco.images()) {
      jobs.push_back({.image = matcher.Locate(image, folders), .coco = &image});
    }
  }
  std::erase_if(jobs, [](const Job& job) { return job.coco && job.coco->boxes.empty(); });
  return jobs;
}

void ListOutputs(const Task& task, Job& job) {
  std::vector<std::string> ids;
  ids.reserve(task.objects.size());
  for (const ObjectHints& object : task.objects) ids.push_back(object.target.id());
  if (job.coco != nullptr) {
    for (const CocoBox& box : job.coco->boxes) ids.push_back(box.id);
  }
  for (int kind = 0; kind < kOutputKinds; ++kind) {
    if (task.patterns[kind].empty()) continue;
    const bool per_object = kind != kOverlay && task.request.has_objects();
    for (int i = 0; i < (per_object ? std::ssize(ids) : 1); ++i) {
      job.outputs.push_back({static_cast<OutputKind>(kind), i,
                             FillPattern(task.patterns[kind], job.name, per_object ? ids[i] : "")});
    }
  }
}

bool WritesInto(const Job& job, const std::vector<fs::path>& folders) {
  for (const OutputFile& output : job.outputs) {
    for (const fs::path& folder : folders) {
      if (IsWithin(Absolute(output.path), Absolute(folder))) return true;
    }
  }
  return false;
}

FileClaims ClaimInputs(const Arguments& arguments, const Task& task, const std::vector<Job>& jobs) {
  FileClaims claims;
  const ClientOptions& client = arguments.client;
  for (const std::string& file : {arguments.coco, arguments.token_file, client.tls_ca_file,
                                  client.tls_cert_file, client.tls_key_file}) {
    if (!file.empty()) claims.AddInput(file);
  }
  for (const Job& job : jobs) {
    claims.AddInput(job.image);
    for (const ObjectHints& object : task.objects) {
      for (const fs::path& file : object.Files(job.name)) claims.AddInput(file);
    }
  }
  return claims;
}

absl::Status CheckOutputs(const Arguments& arguments, const Task& task,
                          const std::vector<Job>& jobs, const Report& report) {
  FileClaims claims = ClaimInputs(arguments, task, jobs);
  absl::Status status;
  if (!report.path().empty()) status = claims.AddOutput(report.path(), "the report");
  if (!arguments.coco_out.empty() && Resolve(arguments.coco_out) != Resolve(arguments.coco)) {
    status.Update(claims.AddOutput(arguments.coco_out, "--coco-out"));
  }
  for (const Job& job : jobs) {
    for (const OutputFile& output : job.outputs) {
      const std::string purpose =
          absl::StrCat("--", kOutputNames[output.kind], " of ", job.image.string());
      status.Update(claims.AddOutput(output.path, purpose));
      const fs::path source = arguments.redo ? "" : report.SourceOf(output.path);
      if (Exists(source) && Exists(output.path) && Resolve(source) != Resolve(job.image)) {
        status.Update(absl::AlreadyExistsError(
            absl::StrCat(purpose, " would replace ", output.path.string(), ", which was made from ",
                         source.string(), "; choose another folder, or add --redo")));
      }
    }
  }
  return status;
}

}  // namespace

fs::path ReportPath(const Arguments& arguments, const Task& task) {
  if (!task.is_batch || !arguments.report.empty()) return arguments.report;
  if (!arguments.coco_out.empty()) {
    return fs::path(arguments.coco_out).replace_extension("report.jsonl");
  }
  for (const OutputKind kind : {kCutout, kLabels, kAlpha, kRawLabels, kOverlay}) {
    if (!task.patterns[kind].empty()) return FixedFolder(task.patterns[kind]) / "kerf-report.jsonl";
  }
  return {};
}

absl::StatusOr<std::vector<Job>> PlanJobs(const Arguments& arguments, const Task& task,
                                          const CocoFile* coco, const Report& report) {
  std::vector<fs::path> folders;
  std::ranges::copy_if(arguments.inputs, std::back_inserter(folders), IsFolder);
  if (arguments.inputs.empty()) folders.push_back(fs::path(arguments.coco).parent_path());
  absl::StatusOr<std::vector<Job>> jobs =
      coco != nullptr ? FindCocoImages(arguments, *coco, folders) : FindImages(arguments, report);
  if (!jobs.ok()) return jobs;
  if (jobs->empty() && coco != nullptr && coco->problems().empty()) {
    return absl::NotFoundError(arguments.coco + " has no boxes for these images");
  }

  std::set<fs::path> seen;
  std::erase_if(*jobs, [&](const Job& job) { return !seen.insert(Absolute(job.image)).second; });
  std::vector<fs::path> images;
  for (const Job& job : *jobs) images.push_back(job.image);
  const std::vector<std::string> names = NameImages(images, folders);
  for (size_t i = 0; i < names.size(); ++i) {
    (*jobs)[i].name = names[i];
    ListOutputs(task, (*jobs)[i]);
    (*jobs)[i].writes_among_inputs = coco == nullptr && WritesInto((*jobs)[i], folders);
  }
  if (absl::Status status = CheckOutputs(arguments, task, *jobs, report); !status.ok()) {
    return status;
  }
  return jobs;
}

}  // namespace kerf::command
