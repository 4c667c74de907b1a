// Reading files, and writing them so that nobody ever finds half of one.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace kerf::command {

// As a path, stdin or stdout.
inline constexpr const char* kStandardStream = "-";

bool Exists(const std::filesystem::path& path);
bool IsFolder(const std::filesystem::path& path);
// The earliest time there is, for a file that does not exist.
std::filesystem::file_time_type WriteTime(const std::filesystem::path& path);

// Names `path` and the system's reason, taken from errno.
absl::Status FileError(std::string_view verb, const std::filesystem::path& path);

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

// One spelling for all paths that lead to the same file, whether or not it exists yet.
std::filesystem::path Resolve(const std::filesystem::path& path);

enum class Durability { kCached, kOnDisk };

// Creates or replaces a file in one step, with any missing folders. A replaced file keeps its
// permissions, a symbolic link is followed, and a device or pipe is simply written to. Thread-safe.
absl::Status WriteFile(const std::filesystem::path& path, std::string_view bytes,
                       Durability durability = Durability::kCached);

// Makes SIGINT, SIGTERM and SIGHUP wait for the writes under way and call `last_words` before they
// end the process. Call it once.
void FinishWritesOnSignal(std::function<void()> last_words);

}  // namespace kerf::command
