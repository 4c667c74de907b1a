// The API's messages as text, the same for the HTTP gateway and the command.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kerf/v1/shapes.pb.h"

namespace kerf {

// The proto's own mapping, with zeros written out so that a box at x = 0 still has an "x".
std::string ToJson(const google::protobuf::Message& message);

// Empty unless all are finite numbers. Brackets are allowed, so that a JSON list can be pasted.
std::vector<double> ParseNumbers(std::string_view text);

// What ParseBox takes, for error messages.
inline constexpr const char* kBoxForm = "X,Y,WIDTH,HEIGHT in pixels";

std::optional<v1::Box> ParseBox(std::string_view text);

}  // namespace kerf
