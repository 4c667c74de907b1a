// The JSON Lines record of a batch: a line for each image, which also lets the batch resume.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace kerf::v1 {
class SegmentResponse;
}

namespace kerf::command {

// What became of one image, as a line of JSON. `result` must hold no files; `key` may be empty.
std::string MakeRecord(const std::filesystem::path& image, const absl::Status& status,
                       const v1::SegmentResponse* result,
                       const std::vector<std::filesystem::path>& files, const std::string& key);

// A record's paths are absolute. Its key stands for everything that its result depends on.
class Report {
 public:
  // Takes in what an earlier run left, if any. With an empty path, the report stays in memory.
  absl::Status Load(const std::filesystem::path& path);

  // The image's latest record, or empty.
  std::string Find(const std::filesystem::path& image) const;
  bool Succeeded(const std::filesystem::path& image, const std::string& key) const;
  // The image for which an earlier run wrote `file`, or empty.
  std::filesystem::path SourceOf(const std::filesystem::path& file) const;
  // Whether an earlier run wrote `file`, and nobody has changed it since.
  bool IsOwnOutput(const std::filesystem::path& file) const;

  // Writes the latest record of each image, and no other, to the file.
  absl::Status Save();
  // Appends to the file, which must have been saved. Safe beside other calls of Add and Find.
  absl::Status Add(const std::string& record);

  const std::filesystem::path& path() const { return path_; }

 private:
  struct Entry {
    std::string record;
    std::string key_if_ok;
  };

  bool Remember(const std::string& record);

  std::filesystem::path path_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, std::string> sources_;
  std::ofstream file_;
};

}  // namespace kerf::command
