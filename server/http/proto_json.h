// Messages as JSON, the same from the gateway and from the command.
#pragma once

#include <google/protobuf/util/json_util.h>

#include <string>
#include <tuple>

namespace kerf {

// The proto's own mapping, with zeros written out so that a box at x = 0 still has an "x".
inline std::string ToJson(const google::protobuf::Message& message) {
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

}  // namespace kerf
