#include "client/command/naming.h"

#include <sys/stat.h>
#include <uninorm.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/command/files.h"

namespace kerf::command {
namespace {

namespace fs = std::filesystem;

constexpr auto kImageExtensions =
    std::to_array<std::string_view>({"avif", "bmp", "gif", "heic", "heif", "jfif", "jpe", "jpeg",
                                     "jpg", "png", "tif", "tiff", "webp"});

// A file that exists is known by its inode, which sees through hard links and through file systems
// that ignore case. Empty for a device or a pipe, where nothing can be overwritten.
std::string Identity(const fs::path& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) return Resolve(path).string();
  return S_ISREG(info.st_mode) ? absl::StrCat(info.st_dev, ":", info.st_ino) : "";
}

fs::path Normalised(const fs::path& path, uninorm_t form) {
  size_t size = 0;
  const std::unique_ptr<uint8_t, decltype(&std::free)> text(
      u8_normalize(form, reinterpret_cast<const uint8_t*>(path.c_str()), path.native().size(),
                   nullptr, &size),
      &std::free);
  return text == nullptr ? path : fs::path(std::string(text.get(), text.get() + size));
}

}  // namespace

fs::path Composed(const fs::path& path) { return Normalised(path, UNINORM_NFC); }

fs::path Decomposed(const fs::path& path) { return Normalised(path, UNINORM_NFD); }

std::string LowerCaseExtension(const fs::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  return extension.empty() ? "" : extension.substr(1);
}

bool IsImageName(const fs::path& path) {
  return std::ranges::count(kImageExtensions, LowerCaseExtension(path)) > 0;
}

fs::path Absolute(const fs::path& path) {
  const fs::path absolute = fs::absolute(path.empty() ? "." : path).lexically_normal();
  return absolute.has_filename() ? absolute : absolute.parent_path();
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

absl::StatusOr<std::vector<fs::path>> ListImages(const fs::path& folder) {
  std::vector<fs::path> images;
  try {
    for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
      const fs::path& path = entry->path();
      if (path.filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (IsImageName(path) && !entry->is_directory()) {
        images.push_back(path);
      }
    }
  } catch (const fs::filesystem_error& error) {
    errno = error.code().value();
    return FileError("list everything in", folder);
  }
  std::ranges::sort(images);
  return images;
}

std::vector<std::string> NameImages(const std::vector<fs::path>& images,
                                    const std::vector<fs::path>& folders) {
  if (images.empty()) return {};
  fs::path root = Absolute(images.front()).parent_path();
  for (const auto* paths : {&images, &folders}) {
    for (const fs::path& path : *paths) {
      while (!IsWithin(Absolute(path), root)) root = root.parent_path();
    }
  }
  const auto full_name = [&](size_t i) { return Absolute(images[i]).lexically_relative(root); };
  std::vector<std::string> names(images.size());
  for (size_t i = 0; i < names.size(); ++i) names[i] = full_name(i).replace_extension();

  // A restored extension can clash in turn: a.jpg and a.png, beside a.jpg.png.
  for (bool changed = true; changed;) {
    changed = false;
    std::map<std::string, int> uses;
    for (const std::string& name : names) ++uses[absl::AsciiStrToLower(name)];
    for (size_t i = 0; i < names.size(); ++i) {
      if (uses[absl::AsciiStrToLower(names[i])] > 1 && names[i] != full_name(i)) {
        names[i] = full_name(i);
        changed = true;
      }
    }
  }
  return names;
}

fs::path FillPattern(const std::string& pattern, const std::string& name, const std::string& id) {
  std::string safe_id = id;
  const bool only_dots = id.find_first_not_of('.') == std::string::npos;
  std::ranges::replace_if(
      safe_id, [&](char c) { return only_dots || c == '/' || absl::ascii_iscntrl(c); }, '_');
  return absl::StrReplaceAll(pattern, {{kNamePlaceholder, name}, {kIdPlaceholder, safe_id}});
}

std::string UnknownPlaceholder(const std::string& pattern) {
  const std::string rest = FillPattern(pattern, "0", "0");
  for (size_t open = rest.find('{'); open != std::string::npos; open = rest.find('{', open + 1)) {
    const auto end = std::find_if_not(rest.begin() + open + 1, rest.end(),
                                      [](char c) { return absl::ascii_isalpha(c) || c == '_'; });
    if (end != rest.end() && *end == '}') return {rest.begin() + open, end + 1};
  }
  return "";
}

void FileClaims::AddInput(const fs::path& path) {
  const fs::path source = path == kStandardStream ? "/dev/stdin" : path;
  claims_.emplace(Identity(source), absl::StrCat("the input ", path.string()));
}

absl::Status FileClaims::AddOutput(const fs::path& path, const std::string& purpose) {
  const std::string identity = Identity(Resolve(path));
  if (identity.empty()) return absl::OkStatus();
  const auto [claim, is_first] = claims_.emplace(identity, purpose);
  if (is_first) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(purpose, " would be written to ", path.string(),
                                                 ", over ", claim->second,
                                                 "; choose another name or folder"));
}

}  // namespace kerf::command
