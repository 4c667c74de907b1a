#include "client/command/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace kerf::command {
namespace {

// Deeper than any annotation file, and shallow enough for the library's recursive writer.
constexpr int kDeepestNesting = 200;
// The parser rounds a whole number past 64 bits, such as an id made from a UUID.
constexpr double kBeyondIntegers = 0x1p63;

// Judged before parsing, since a growing object copies its members recursively.
bool IsTooDeep(const std::string& text) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size() && depth <= kDeepestNesting; ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') quoted = !quoted;
    if (!quoted && (c == '[' || c == '{')) ++depth;
    if (!quoted && (c == ']' || c == '}')) --depth;
  }
  return depth > kDeepestNesting;
}

}  // namespace

absl::StatusOr<Json> ParseJson(const std::string& text, const std::filesystem::path& path) {
  const auto fail = [&](const std::string& why) {
    return absl::InvalidArgumentError(absl::StrCat(path.string(), " is not JSON in UTF-8: ", why));
  };
  // The parser would take a zero byte for the end of the file.
  if (text.find('\0') != std::string::npos) return fail("it holds zero bytes, as UTF-16 does");
  if (IsTooDeep(text)) return fail("it is nested too deeply");
  try {
    Json document = Json::parse(text);
    std::vector<const Json*> pending = {&document};
    while (!pending.empty()) {
      const Json* parent = pending.back();
      pending.pop_back();
      for (const Json& child : *parent) {
        if (child.is_number_float() && std::abs(child.get<double>()) >= kBeyondIntegers) {
          return absl::InvalidArgumentError(
              absl::StrCat(path.string(), " holds a number near ", child.dump(),
                           ", too large to be kept exactly; put it in quotes"));
        }
        if (child.is_structured()) pending.push_back(&child);
      }
    }
    return document;
  } catch (const Json::exception& error) {
    const std::string what = error.what();
    return fail(what.substr(what.find(']') + 2));  // Past the library's error code.
  }
}

std::optional<double> Number(const Json& value) {
  if (value.is_number()) return value.get<double>();
  double number = 0;
  if (value.is_string() && absl::SimpleAtod(value.get<std::string>(), &number) &&
      std::isfinite(number)) {
    return number;
  }
  return std::nullopt;
}

std::string AsUtf8(const std::string& text) {
  try {
    Json(text).dump();
    return text;
  } catch (const Json::type_error&) {
    return absl::CHexEscape(text);
  }
}

}  // namespace kerf::command
