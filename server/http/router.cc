#include "server/http/router.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "server/http/replies.h"
#include "server/http/upload.h"
#include "server/playground/assets.h"

namespace kerf {
namespace {

using Endpoint = std::pair<std::string_view, Answer>;
constexpr auto kEndpoints = std::to_array<Endpoint>({{"/v1/segment", Answer::kJson},
                                                     {"/v1/segment/events", Answer::kEvents},
                                                     {"/v1/segment/cutout", Answer::kCutout},
                                                     {"/v1/segment/labels", Answer::kLabels},
                                                     {"/v1/segment/alpha", Answer::kAlpha},
                                                     {"/v1/segment/overlay", Answer::kOverlay}});

constexpr const char* kContentPolicy =
    "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; frame-ancestors 'none'";

// `authority` is HOST or HOST:PORT.
bool NamesLoopback(const std::string& authority) {
  const std::string host = authority.substr(0, authority.find(':'));
  in_addr ignored{};
  return host == "localhost" || host.ends_with(".localhost") || authority.starts_with("[::1]") ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &ignored) == 1);
}

HttpResponse WrongMethod(const std::string& allowed) {
  HttpResponse reply = ErrorReply(absl::UnimplementedError("this path takes " + allowed), 405);
  reply.headers.emplace_back("Allow", allowed);
  return reply;
}

HttpResponse Preflight() {
  return {200,
          {{"Access-Control-Allow-Methods", "POST"},
           {"Access-Control-Allow-Headers", "Authorization, Content-Type, X-Request-Id"},
           {"Access-Control-Max-Age", "600"}}};
}

HttpResponse ServePage(const std::string& method, const std::string& path) {
  const auto asset = std::ranges::find(PlaygroundAssets(), path, &Asset::path);
  if (asset == PlaygroundAssets().end()) {
    return ErrorReply(absl::NotFoundError("no such path; POST an image to /v1/segment"));
  }
  if (method != "GET" && method != "HEAD") return WrongMethod("GET, HEAD");
  return {200,
          {{"Content-Type", std::string(asset->type)}, {"Content-Security-Policy", kContentPolicy}},
          std::string(asset->contents)};
}

}  // namespace

bool Router::IsListed(const std::string& origin) const {
  return !origin.empty() && std::ranges::any_of(allowed_origins_, [&](const std::string& allowed) {
    return allowed == "*" || allowed == origin;
  });
}

// A form can be posted from anywhere without a preflight, so CORS headers alone would not do.
bool Router::IsWelcome(const HttpRequest& request) const {
  const std::string origin = request.Header("origin");
  if (origin.empty() || IsListed(origin)) return true;
  const std::string authority(absl::StripPrefix(absl::StripPrefix(origin, "http://"), "https://"));
  // Any site can point its own name at 127.0.0.1, and so become the same origin.
  if (listens_on_loopback_ && !NamesLoopback(authority)) return false;
  // The browser's own verdict holds even behind a proxy that rewrites Host.
  const std::string site = request.Header("sec-fetch-site");
  return site.empty() ? absl::EqualsIgnoreCase(authority, request.Header("host"))
                      : site == "same-origin";
}

std::variant<HttpResponse, Answer> Router::Route(const HttpRequest& request) const {
  const std::string path = request.target.substr(0, request.target.find('?'));
  const auto endpoint = std::ranges::find(kEndpoints, path, &Endpoint::first);
  if (endpoint == kEndpoints.end()) return ServePage(request.method, path);

  if (!IsWelcome(request)) {
    return ErrorReply(absl::PermissionDeniedError(
        "pages from this origin may not use this server; see --http-allow-origin"));
  }
  if (request.method == "OPTIONS") return Preflight();
  if (request.method != "POST") return WrongMethod("POST");
  if (path != request.target) {
    return ErrorReply(absl::InvalidArgumentError(
        "options go in the form, not in the URL: curl -F image=@photo.jpg -F box=X,Y,W,H"));
  }
  if (!IsUploadType(request.Header("content-type"))) {
    return ErrorReply(absl::InvalidArgumentError("the body must be multipart/form-data (curl -F "
                                                 "image=@photo.jpg) or application/json"),
                      415);
  }
  const bool accepts_events = absl::StrContains(request.Header("accept"), "text/event-stream");
  return endpoint->second == Answer::kJson && accepts_events ? Answer::kEvents : endpoint->second;
}

HttpHeaders Router::CommonHeaders(const HttpRequest& request) const {
  HttpHeaders headers = {{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}};
  if (const std::string origin = request.Header("origin"); IsListed(origin)) {
    headers.emplace_back("Access-Control-Allow-Origin", origin);
    headers.emplace_back("Access-Control-Expose-Headers",
                         "Retry-After, X-Request-Id, X-Kerf-Area, X-Kerf-Confidence");
    headers.emplace_back("Vary", "Origin");
  }
  return headers;
}

}  // namespace kerf
