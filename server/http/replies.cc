#include "server/http/replies.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "google/rpc/status.pb.h"
#include "kerf/v1/kerf.pb.h"
#include "server/codec/format.h"
#include "server/errors.h"
#include "server/http/json_files.h"
#include "server/message_text.h"

namespace kerf {
namespace {

int HttpStatus(const absl::Status& error) {
  switch (error.code()) {
    case absl::StatusCode::kInvalidArgument:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    // Not 429, which invites a retry: Kerf sends this code for a request that will never fit.
    case absl::StatusCode::kResourceExhausted:
      return 413;
    case absl::StatusCode::kUnavailable:
      return 503;
    case absl::StatusCode::kDeadlineExceeded:
      return 408;  // A caller over HTTP has no deadline of its own.
    default:
      return 500;
  }
}

HttpResponse JsonReply(int status, std::string json) {
  return {status, {{"Content-Type", "application/json"}}, std::move(json)};
}

std::string& File(v1::SegmentResponse& result, Answer answer) {
  if (answer == Answer::kOverlay) return *result.mutable_overlay();
  if (result.objects().empty()) return *result.mutable_regions()->mutable_labels_png();
  v1::ObjectResult& object = *result.mutable_objects(0);
  if (answer == Answer::kCutout) return *object.mutable_cutout();
  return answer == Answer::kAlpha ? *object.mutable_alpha_png() : *object.mutable_labels_png();
}

HttpResponse FileReply(v1::SegmentResponse& result, Answer answer) {
  // An overlay has no place to say that one of its objects is missing.
  for (const v1::ObjectResult& object : result.objects()) {
    if (object.has_error()) return ErrorReply(absl::InvalidArgumentError(object.error().message()));
  }
  HttpResponse reply{.body = std::move(File(result, answer))};
  const char* format = FormatName(IdentifyFormat(reply.body).value_or(ImageFormat::kPng));
  reply.headers.emplace_back("Content-Type", "image/" + absl::AsciiStrToLower(format));
  if (result.objects_size() == 1) {
    const v1::ObjectResult& object = result.objects(0);
    reply.headers.emplace_back("X-Kerf-Area", absl::StrCat(object.segment().area()));
    if (object.has_confidence()) {
      reply.headers.emplace_back("X-Kerf-Confidence", absl::StrCat(object.confidence()));
    }
  }
  return reply;
}

// JSON holds no line break, so one data line takes it all.
std::string Event(const char* name, const std::string& json) {
  return absl::StrCat("event: ", name, "\ndata: ", json, "\n\n");
}

}  // namespace

HttpResponse ErrorReply(const absl::Status& error, int http_status) {
  HttpResponse reply = JsonReply(http_status != 0 ? http_status : HttpStatus(error),
                                 ToJson(ToRpcStatus(error)) + '\n');
  if (absl::IsUnauthenticated(error)) reply.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (const auto delay = RetryDelay(error)) {
    reply.headers.emplace_back(
        "Retry-After", absl::StrCat(std::chrono::ceil<std::chrono::seconds>(*delay).count()));
  }
  return reply;
}

HttpResponse ResultReply(absl::StatusOr<v1::SegmentResponse> result, Answer answer) {
  if (!result.ok()) return ErrorReply(result.status());
  return IsFile(answer) ? FileReply(*result, answer)
                        : JsonReply(200, ResultJson("", *std::move(result), "\n"));
}

HttpResponse EventsReply() {
  // nginx would otherwise hold the events back.
  return {200, {{"Content-Type", "text/event-stream"}, {"X-Accel-Buffering", "no"}}};
}

std::string ProgressEvent(const v1::SegmentStreamResponse& event) {
  return Event(event.has_stage() ? "stage" : "iteration", ToJson(event));
}

std::string ResultEvent(absl::StatusOr<v1::SegmentResponse> result) {
  if (!result.ok()) {
    return Event("error", absl::StrCat(R"({"error":)", ToJson(ToRpcStatus(result.status())), "}"));
  }
  return ResultJson("event: result\ndata: {\"result\":", *std::move(result), "}\n\n");
}

}  // namespace kerf
