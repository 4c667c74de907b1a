#include "client/command/report.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/command/files.h"
#include "client/command/json.h"
#include "client/command/naming.h"
#include "kerf/v1/kerf.pb.h"
#include "server/message_text.h"

namespace kerf::command {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRecordStart = R"({"image":)";

std::string Spell(const fs::path& path) {
  return path == kStandardStream ? path.string() : AsUtf8(Absolute(path).string());
}

// The files are gone from the result, but the mapping still writes their empty fields.
void DropFileFields(Json& json) {
  if (json.is_object()) {
    for (const char* field : {"labelsPng", "labelsRaw", "alphaPng", "cutout", "overlay"}) {
      json.erase(field);
    }
  }
  for (Json& child : json) {
    if (child.is_structured()) DropFileFields(child);
  }
}

}  // namespace

std::string MakeRecord(const fs::path& image, const absl::Status& status,
                       const v1::SegmentResponse* result, const std::vector<fs::path>& files,
                       const std::string& key) {
  Json record = {{"image", Spell(image)}, {"ok", status.ok()}};
  if (!status.ok()) {
    record["error"] = {{"code", status.raw_code()}, {"message", std::string(status.message())}};
  }
  record["files"] = Json::array();
  for (const fs::path& file : files) record["files"].push_back(Spell(file));
  if (result != nullptr) {
    Json fields = Json::parse(ToJson(*result));
    DropFileFields(fields);
    record.update(fields);
  }
  if (!key.empty()) record["key"] = key;
  return record.dump(-1, ' ', false, Json::error_handler_t::replace);
}

bool Report::Remember(const std::string& record) {
  try {
    const Json json = Json::parse(record);
    const std::string image = json.at("image");
    entries_[image] = {record, json.at("ok") == true ? json.value("key", "") : ""};
    for (const Json& file : json.at("files")) sources_[file.get<std::string>()] = image;
    return true;
  } catch (const Json::exception&) {
    return false;
  }
}

absl::Status Report::Load(const fs::path& path) {
  path_ = path;
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return absl::OkStatus();
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (!text.ok()) return text.status();
  const std::vector<std::string> lines = absl::StrSplit(*text, '\n', absl::SkipWhitespace());
  for (const std::string& line : lines) {
    const bool may_be_torn = &line == &lines.back() && !text->ends_with('\n') &&
                             (line.starts_with(kRecordStart) || kRecordStart.starts_with(line));
    if (!Remember(line) && !may_be_torn) {
      return absl::FailedPreconditionError(absl::StrCat(
          path.string(), " holds lines that Kerf did not write; name another file with --report"));
    }
  }
  return absl::OkStatus();
}

std::string Report::Find(const fs::path& image) const {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(Spell(image));
  return entry == entries_.end() ? "" : entry->second.record;
}

bool Report::Succeeded(const fs::path& image, const std::string& key) const {
  const auto entry = entries_.find(Spell(image));
  return entry != entries_.end() && entry->second.key_if_ok == key;
}

fs::path Report::SourceOf(const fs::path& file) const {
  const auto source = sources_.find(Spell(file));
  return source == sources_.end() ? "" : source->second;
}

bool Report::IsOwnOutput(const fs::path& file) const {
  const auto entry = entries_.find(SourceOf(file));
  if (entry == entries_.end()) return false;
  // The record of an interrupted job is older than its files.
  return entry->second.key_if_ok.empty() || WriteTime(file) <= WriteTime(path_);
}

absl::Status Report::Save() {
  if (path_.empty()) return absl::OkStatus();
  std::error_code ignored;
  // A pipe has had every line already.
  if (file_.is_open() && !fs::is_regular_file(path_, ignored)) return absl::OkStatus();
  std::string text;
  for (const auto& [image, entry] : entries_) absl::StrAppend(&text, entry.record, "\n");
  absl::Status status = WriteFile(path_, text);
  if (status.ok()) file_ = std::ofstream(path_, std::ios::app);
  return status;
}

absl::Status Report::Add(const std::string& record) {
  const std::lock_guard lock(mutex_);
  Remember(record);
  if (path_.empty() || file_ << record + '\n' << std::flush) return absl::OkStatus();
  return FileError("write", path_);
}

}  // namespace kerf::command
