#include "server/message_text.h"

#include <google/protobuf/util/json_util.h>

#include <cmath>
#include <tuple>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace kerf {

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = true;
#else
  options.always_print_primitive_fields = true;
#endif
  std::string json;
  // It fails only for types that Kerf's messages do not hold.
  std::ignore = google::protobuf::util::MessageToJsonString(message, &json, options);
  return json;
}

std::vector<double> ParseNumbers(std::string_view text) {
  std::vector<double> numbers;
  for (const auto part : absl::StrSplit(absl::string_view(text.data(), text.size()),
                                        absl::ByAnyChar(", []()\t\r\n"), absl::SkipEmpty())) {
    if (!absl::SimpleAtod(part, &numbers.emplace_back()) || !std::isfinite(numbers.back())) {
      return {};
    }
  }
  return numbers;
}

std::optional<v1::Box> ParseBox(std::string_view text) {
  const std::vector<double> numbers = ParseNumbers(text);
  if (numbers.size() != 4) return std::nullopt;
  v1::Box box;
  box.set_x(numbers[0]);
  box.set_y(numbers[1]);
  box.set_width(numbers[2]);
  box.set_height(numbers[3]);
  return box;
}

}  // namespace kerf
