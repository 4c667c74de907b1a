#include "server/http/multipart.h"

#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace kerf {
namespace {

constexpr std::string_view kNewline = "\r\n";
constexpr size_t kLongestBoundary = 70;
constexpr size_t kLongestHeaders = 8192;

absl::Status Malformed(const char* why) {
  return absl::InvalidArgumentError(absl::StrCat("the multipart form ", why));
}

// The value of `name` in a header such as: form-data; name="image"; filename="a;b.jpg".
std::string Parameter(std::string_view header, const char* name) {
  std::string key;
  std::string value;
  std::string* text = &key;
  bool quoted = false;
  for (const char c : std::string(header) + ';') {
    if (c == '"') {
      quoted = !quoted;
    } else if (!quoted && c == ';') {
      if (absl::EqualsIgnoreCase(key, name)) return value;
      key.clear();
      value.clear();
      text = &key;
    } else if (!quoted && c == '=' && text == &key) {
      text = &value;
    } else if (quoted || !absl::ascii_isspace(c)) {
      *text += c;
    }
  }
  return "";
}

// `part` runs from the end of one boundary to the start of the next.
absl::StatusOr<FormField> ParsePart(std::string_view part) {
  const size_t blank_line = part.substr(0, kLongestHeaders).find("\r\n\r\n");
  if (blank_line == std::string_view::npos) return Malformed("has a part whose headers do not end");
  const std::string headers(part.substr(0, blank_line + kNewline.size()));
  const size_t start = absl::AsciiStrToLower(headers).find("\ncontent-disposition:");
  const std::string disposition =
      start == std::string::npos ? ""
                                 : headers.substr(start, headers.find(kNewline, start) - start);
  const std::string name = Parameter(disposition, "name");
  if (name.empty()) return Malformed("has a part with no name");
  return FormField{name, part.substr(blank_line + 2 * kNewline.size()),
                   !Parameter(disposition, "filename").empty()};
}

// Unlike string_view::find, memmem takes linear time whatever the text.
size_t Find(std::string_view text, std::string_view word) {
  if (text.empty()) return std::string_view::npos;
  const void* found = memmem(text.data(), text.size(), word.data(), word.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

}  // namespace

absl::StatusOr<std::vector<FormField>> ParseMultipart(std::string_view content_type,
                                                      std::string_view body, size_t max_fields) {
  const std::string boundary = Parameter(content_type, "boundary");
  if (boundary.empty() || boundary.size() > kLongestBoundary) {
    return Malformed("needs a boundary in its Content-Type; let your HTTP library set that header");
  }
  const std::string delimiter = "\r\n--" + boundary;
  const std::string_view opening = std::string_view(delimiter).substr(kNewline.size());
  const size_t start = Find(body, opening);
  if (start == std::string_view::npos) return Malformed("does not hold its boundary");
  body.remove_prefix(start + opening.size());

  std::vector<FormField> fields;
  while (!body.starts_with("--")) {
    if (fields.size() == max_fields) return Malformed("has too many fields");
    const size_t end = Find(body, delimiter);
    if (end == std::string_view::npos) return Malformed("is cut short");
    absl::StatusOr<FormField> field = ParsePart(body.substr(0, end));
    if (!field.ok()) return field.status();
    fields.push_back(*std::move(field));
    body.remove_prefix(end + delimiter.size());
  }
  return fields;
}

}  // namespace kerf
