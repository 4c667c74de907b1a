// JSON that keeps its keys in order.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace kerf::command {

using Json = nlohmann::ordered_json;

// An error names the file at `path`, from which `text` came, and the place in it.
absl::StatusOr<Json> ParseJson(const std::string& text, const std::filesystem::path& path);

// Also from a string: exports from spreadsheets and from XML often quote their numbers.
std::optional<double> Number(const Json& value);

// `text` itself if it is UTF-8, as JSON and protocol buffers demand; else with C escapes.
std::string AsUtf8(const std::string& text);

}  // namespace kerf::command
