#include "client/command/files.h"

#include <semaphore.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <random>
#include <shared_mutex>
#include <thread>

#include "absl/strings/str_cat.h"

namespace kerf::command {
namespace {

namespace fs = std::filesystem;

// The most that a protocol buffer, and so a request, can hold.
constexpr size_t kLargestFile = size_t{1} << 31;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

// Shared by those who have a temporary file; taken for good by the signal's thread.
std::shared_mutex temporary_files;

bool WriteAndClose(File file, std::string_view bytes, Durability durability) {
  return file != nullptr &&
         std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fflush(file.get()) == 0 &&
         (durability == Durability::kCached || fsync(fileno(file.get())) == 0) &&
         std::fclose(file.release()) == 0;
}

}  // namespace

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool IsFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

fs::file_time_type WriteTime(const fs::path& path) {
  std::error_code ignored;
  return fs::last_write_time(path, ignored);
}

absl::Status FileError(std::string_view verb, const fs::path& path) {
  const std::string reason = std::generic_category().message(errno);
  return absl::FailedPreconditionError(
      absl::StrCat("cannot ", std::string(verb), " ", path.string(), ": ", reason));
}

absl::StatusOr<std::string> ReadFile(const fs::path& path) {
  const File file(path == kStandardStream ? fdopen(dup(STDIN_FILENO), "rb")
                                          : std::fopen(path.c_str(), "rbe"));
  struct stat info{};
  if (file == nullptr || fstat(fileno(file.get()), &info) != 0) return FileError("read", path);
  const auto size = static_cast<size_t>(info.st_size);
  std::string bytes;
  if (size < kLargestFile) bytes.reserve(size);
  std::array<char, 1 << 16> block;
  while (std::feof(file.get()) == 0) {
    if (std::max(size, bytes.size()) >= kLargestFile) {
      errno = EFBIG;
      return FileError("read", path);
    }
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) return FileError("read", path);
  }
  return bytes;
}

fs::path Resolve(const fs::path& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  const fs::path resolved = fs::weakly_canonical(absolute, error);
  return error ? absolute.lexically_normal() : resolved;
}

absl::Status WriteFile(const fs::path& path, std::string_view bytes, Durability durability) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (path == kStandardStream || (exists && !S_ISREG(old.st_mode))) {
    File stream(path == kStandardStream ? fdopen(dup(STDOUT_FILENO), "wb")
                                        : std::fopen(path.c_str(), "wbe"));
    return WriteAndClose(std::move(stream), bytes, Durability::kCached) ? absl::OkStatus()
                                                                        : FileError("write", path);
  }
  if (exists && access(path.c_str(), W_OK) != 0) return FileError("write", path);

  const fs::path target = Resolve(path);
  std::error_code ignored;  // Opening the file reports the same trouble.
  fs::create_directories(target.parent_path(), ignored);
  const fs::path temporary =
      target.parent_path() / absl::StrCat(".kerf-", absl::Hex(std::random_device()()), ".tmp");

  const std::shared_lock lock(temporary_files);
  File file(std::fopen(temporary.c_str(), "wbxe"));
  if (file == nullptr) return FileError("write", path);
  if (exists) fchmod(fileno(file.get()), old.st_mode & ACCESSPERMS);
  if (WriteAndClose(std::move(file), bytes, durability) &&
      std::rename(temporary.c_str(), target.c_str()) == 0) {
    return absl::OkStatus();
  }
  absl::Status error = FileError("write", path);
  unlink(temporary.c_str());
  return error;
}

void FinishWritesOnSignal(std::function<void()> last_words) {
  // A closed pipe or a file size limit then fails the write, as a full disk does.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // A handler, not a mask: some libraries start threads ahead of main.
  static sem_t signalled;
  static std::atomic<int> caught;
  sem_init(&signalled, 0, 0);
  const auto handler = [](int number) {
    caught = number;
    sem_post(&signalled);
  };
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, handler) == SIG_IGN) std::signal(number, SIG_IGN);  // As under nohup.
  }
  std::thread([last_words = std::move(last_words)] {
    while (caught == 0) sem_wait(&signalled);
    temporary_files.lock();
    last_words();
    std::signal(caught, SIG_DFL);
    std::raise(caught);
  }).detach();
}

}  // namespace kerf::command
