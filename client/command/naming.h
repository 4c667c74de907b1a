// Which files a command reads, and what the files that it writes are called.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace kerf::command {

// In an output's path, these stand for the image's name and the object's id.
inline constexpr const char* kNamePlaceholder = "{name}";
inline constexpr const char* kIdPlaceholder = "{id}";

// ".JPG" gives "jpg".
std::string LowerCaseExtension(const std::filesystem::path& path);

// Whether its extension is that of a format that Kerf reads.
bool IsImageName(const std::filesystem::path& path);

// The same name with its accents joined to their letters, and apart from them as macOS has them.
std::filesystem::path Composed(const std::filesystem::path& path);
std::filesystem::path Decomposed(const std::filesystem::path& path);

// Absolute and without dots, but with symbolic links as they are.
std::filesystem::path Absolute(const std::filesystem::path& path);

// Whether `path` is `folder` or lies below it, going by their spelling.
bool IsWithin(const std::filesystem::path& path, const std::filesystem::path& folder);

// The pictures in and below `folder`, going by their extensions, sorted. Hidden ones are left out.
absl::StatusOr<std::vector<std::filesystem::path>> ListImages(const std::filesystem::path& folder);

// A different name for each of `images`, which are distinct: its path from the deepest folder that
// holds them all and `folders` too, without its extension unless that alone tells it from another.
std::vector<std::string> NameImages(const std::vector<std::filesystem::path>& images,
                                    const std::vector<std::filesystem::path>& folders);

// Fills in the placeholders. No id can lead to another folder.
std::filesystem::path FillPattern(const std::string& pattern, const std::string& name,
                                  const std::string& id);

// The first word in braces that is neither placeholder, or empty.
std::string UnknownPlaceholder(const std::string& pattern);

// Proves, before any work, that no output lands on an input or on another output.
class FileClaims {
 public:
  // Every input must be added ahead of the first output.
  void AddInput(const std::filesystem::path& path);
  // `purpose` names the output in an error.
  absl::Status AddOutput(const std::filesystem::path& path, const std::string& purpose);

 private:
  std::map<std::string, std::string> claims_;
};

}  // namespace kerf::command
