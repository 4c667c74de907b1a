// HTTP requests and replies as plain data, so that only the connection needs an HTTP library.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace kerf {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

// All but the body.
struct HttpRequest {
  std::string method;
  std::string target;
  std::map<std::string, std::string> headers;  // By lower-case name.
  std::string peer;
  std::optional<int64_t> body_bytes{};  // Unknown for a chunked body.

  std::string Header(const std::string& name) const {
    const auto header = headers.find(name);
    return header == headers.end() ? "" : header->second;
  }
};

struct HttpResponse {
  int status = 200;
  HttpHeaders headers{};
  std::string body{};
};

// The form in which a caller wants its result.
enum class Answer { kJson, kEvents, kCutout, kLabels, kAlpha, kOverlay };

inline bool IsFile(Answer answer) { return answer != Answer::kJson && answer != Answer::kEvents; }

}  // namespace kerf
