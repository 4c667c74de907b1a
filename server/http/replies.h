// Results, progress and errors as HTTP shows them.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "server/http/message.h"

namespace kerf {

namespace v1 {
class SegmentResponse;
class SegmentStreamResponse;
}  // namespace v1

// A google.rpc.Status in JSON, under the HTTP status that fits its code or else `http_status`.
HttpResponse ErrorReply(const absl::Status& error, int http_status = 0);

HttpResponse ResultReply(absl::StatusOr<v1::SegmentResponse> result, Answer answer);

// Server-sent events: the head of their reply, each step, and the last event.
HttpResponse EventsReply();
std::string ProgressEvent(const v1::SegmentStreamResponse& event);
std::string ResultEvent(absl::StatusOr<v1::SegmentResponse> result);

}  // namespace kerf
