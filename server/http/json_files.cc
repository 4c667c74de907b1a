#include "server/http/json_files.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "absl/random/random.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "server/errors.h"
#include "server/message_text.h"

namespace kerf {
namespace {

// A shorter file is left to the converter.
constexpr size_t kLeastFileBytes = 1024;
// Whole groups of base64, both as bytes and as text.
constexpr size_t kPieceBytes = 12 << 10;
constexpr size_t kMarkerBytes = 18;
constexpr size_t kTagBytes = 27;
constexpr size_t kTagLetters = kTagBytes / 3 * 4;

std::string ToBase64(std::string_view bytes) {
  return absl::Base64Escape({bytes.data(), bytes.size()});
}

// Random, so that none of a caller's own text passes for a tag.
std::string NewMarker() {
  thread_local absl::BitGen random;
  return absl::StrFormat("%018x", absl::Uniform<uint64_t>(random));
}

std::string Tag(const std::string& marker, size_t index) {
  return absl::StrFormat("%s%09d", marker, index);
}

std::optional<size_t> IndexOfTag(const std::string& marker, const std::string& bytes) {
  if (bytes.size() != kTagBytes || !bytes.starts_with(marker)) return std::nullopt;
  size_t index = 0;
  std::from_chars(&bytes[kMarkerBytes], &bytes[kTagBytes], index);
  return index;
}

// The quote that closes the string which opens at `open`, or npos.
size_t ClosingQuote(std::string_view json, size_t open) {
  size_t quote = json.find('"', open + 1);
  while (quote != json.npos && (quote - json.find_last_not_of('\\', quote - 1)) % 2 == 0) {
    quote = json.find('"', quote + 1);
  }
  return quote;
}

// Takes one letter off the text. Some writers escape "/", "+" or "=".
char TakeLetter(std::string_view& text) {
  char letter = text[0];
  size_t length = 1;
  if (text.starts_with("\\/")) {
    letter = '/';
    length = 2;
  } else if (text.starts_with("\\u00") && text.size() >= 6 &&
             std::from_chars(&text[4], text.data() + 6, letter, 16).ptr == text.data() + 6) {
    length = 6;
  }
  text.remove_prefix(length);
  return letter;
}

// In either of base64's alphabets, and a piece at a time, so that the text is never copied whole.
bool FromBase64(std::string_view text, std::string& file) {
  file.clear();
  file.reserve(text.size() / 4 * 3 + 2);
  std::string piece;
  std::string bytes;
  while (!text.empty()) {
    piece.clear();
    while (!text.empty() && piece.size() < kPieceBytes) {
      const std::string_view rest = text.substr(0, kPieceBytes - piece.size());
      const size_t plain = std::min(rest.find('\\'), rest.size());
      piece += rest.substr(0, plain);
      text.remove_prefix(plain);
      if (plain < rest.size()) piece += TakeLetter(text);
    }
    if (!absl::Base64Unescape(piece, &bytes) && !absl::WebSafeBase64Unescape(piece, &bytes)) {
      return false;
    }
    // Padding or a space before the end would shift all that follows.
    if (!text.empty() && bytes.size() != kPieceBytes / 4 * 3) return false;
    file += bytes;
  }
  return true;
}

std::vector<std::pair<const char*, std::string*>> FilesOf(v1::SegmentRequest& request) {
  std::vector<std::pair<const char*, std::string*>> files;
  if (request.image().has_encoded()) {
    files.emplace_back("image.encoded", request.mutable_image()->mutable_encoded());
  } else if (request.image().has_raw()) {
    files.emplace_back("image.raw.data", request.mutable_image()->mutable_raw()->mutable_data());
  }
  if (!request.has_objects()) return files;
  for (v1::Target& target : *request.mutable_objects()->mutable_targets()) {
    files.emplace_back("objects.targets.trimap", target.mutable_trimap());
    if (!target.earlier_mask().has_png()) continue;
    files.emplace_back("objects.targets.earlier_mask.png",
                       target.mutable_earlier_mask()->mutable_png());
  }
  return files;
}

std::vector<std::string*> FilesOf(v1::SegmentResponse& result) {
  std::vector<std::string*> files = {result.mutable_overlay()};
  if (result.has_regions()) {
    files.push_back(result.mutable_regions()->mutable_labels_png());
    files.push_back(result.mutable_regions()->mutable_labels_raw());
  }
  for (v1::ObjectResult& object : *result.mutable_objects()) {
    files.insert(files.end(), {object.mutable_labels_png(), object.mutable_labels_raw(),
                               object.mutable_alpha_png(), object.mutable_cutout()});
  }
  return files;
}

}  // namespace

JsonUpload::JsonUpload(std::string_view json) : json_(json), marker_(NewMarker()) {
  std::string_view key;
  for (size_t open = json.find('"'); open != json.npos;) {
    const size_t close = ClosingQuote(json, open);
    if (close == json.npos) return;
    const std::string_view text = json.substr(open + 1, close - open - 1);
    if (text.size() >= kLeastFileBytes &&
        (key == "encoded" || key == "data" || key == "trimap" || key == "png")) {
      files_.push_back(text);
    }
    key = text;
    open = json.find('"', close + 1);
  }
}

size_t JsonUpload::OtherBytes() const {
  size_t bytes = json_.size();
  for (const std::string_view file : files_) bytes -= file.size() - kTagLetters;
  return bytes;
}

std::string JsonUpload::WithoutFiles() const {
  std::string json;
  const char* next = json_.begin();
  for (size_t index = 0; index < files_.size(); ++index) {
    json.append(next, files_[index].begin()).append(ToBase64(Tag(marker_, index)));
    next = files_[index].end();
  }
  return json.append(next, json_.end());
}

absl::Status JsonUpload::RestoreFiles(v1::SegmentRequest& request) const {
  for (const auto& [field, file] : FilesOf(request)) {
    const std::optional<size_t> index = IndexOfTag(marker_, *file);
    if (!index || FromBase64(files_.at(*index), *file)) continue;
    return BadField(field, "must be bare base64, with no prefix or line break");
  }
  return absl::OkStatus();
}

std::string ResultJson(std::string_view before, v1::SegmentResponse result,
                       std::string_view after) {
  const std::string marker = NewMarker();
  std::vector<std::string> files;
  size_t letters = before.size() + after.size();
  for (std::string* file : FilesOf(result)) {
    if (file->size() < kLeastFileBytes) continue;
    letters += file->size() / 3 * 4;
    files.push_back(std::exchange(*file, Tag(marker, files.size())));
  }
  const std::string tagged = ToJson(result);
  const std::string sought = ToBase64(marker);
  std::string json(before);
  json.reserve(letters + tagged.size());
  size_t next = 0;
  for (size_t at = 0; (at = tagged.find(sought, next)) != tagged.npos; next = at + kTagLetters) {
    json.append(tagged, next, at - next);
    std::string tag;
    absl::Base64Unescape(tagged.substr(at, kTagLetters), &tag);
    const std::string file = std::move(files.at(IndexOfTag(marker, tag).value_or(files.size())));
    for (size_t done = 0; done < file.size(); done += kPieceBytes) {
      json += ToBase64(std::string_view(file).substr(done, kPieceBytes));
    }
  }
  json.append(tagged, next).append(after);
  return json;
}

}  // namespace kerf
