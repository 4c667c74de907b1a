#include "server/errors.h"

#include <array>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/util/time_util.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"

namespace kerf {
namespace {

using absl::StatusCode;
using google::protobuf::util::TimeUtil;

// A status travels in trailers twice over, and a stock client accepts 8 KiB of them.
constexpr size_t kLongestProblem = 800;

struct RefusalKind {
  const char* name;
  StatusCode code;
};

constexpr std::array<RefusalKind, kRefusalCount> kRefusals = {{
    {"UNAUTHENTICATED", StatusCode::kUnauthenticated},
    {"DRAINING", StatusCode::kUnavailable},
    {"QUEUE_FULL", StatusCode::kUnavailable},
    {"QUEUE_WAIT", StatusCode::kUnavailable},
    {"MEMORY_PRESSURE", StatusCode::kUnavailable},
    {"REQUEST_BYTES", StatusCode::kResourceExhausted},
    {"RESPONSE_BYTES", StatusCode::kResourceExhausted},
    {"PIXELS", StatusCode::kResourceExhausted},
    {"OBJECTS", StatusCode::kResourceExhausted},
    {"STROKES", StatusCode::kResourceExhausted},
    {"ITERATIONS", StatusCode::kResourceExhausted},
    {"MEMORY_BUDGET", StatusCode::kResourceExhausted},
    {"RUN_TIME", StatusCode::kResourceExhausted},
    {"TRANSFER_TIME", StatusCode::kDeadlineExceeded},
}};

template <typename Detail>
std::string TypeUrl() {
  return "type.googleapis.com/" + std::string(Detail::descriptor()->full_name());
}

template <typename Detail>
void Attach(const Detail& detail, absl::Status& status) {
  // Named, since Clang and GCC disagree on the symbol of the constructor that takes a temporary.
  const std::string bytes = detail.SerializeAsString();
  status.SetPayload(TypeUrl<Detail>(), absl::Cord(bytes));
}

template <typename Detail>
std::optional<Detail> Find(const absl::Status& status) {
  if (status.ok()) return std::nullopt;
  const auto payload = status.GetPayload(TypeUrl<Detail>());
  Detail detail;
  if (!payload || !detail.ParseFromString(std::string(*payload))) return std::nullopt;
  return detail;
}

// Codecs quote bytes of the file, and a protobuf string must be valid UTF-8.
std::string Printable(absl::string_view text) {
  std::string printable(text.substr(0, kLongestProblem));
  for (char& c : printable) {
    if (c < ' ' || c > '~') c = c == '\n' ? ' ' : '?';
  }
  return printable;
}

}  // namespace

const char* RefusalName(Refusal refusal) { return kRefusals[static_cast<int>(refusal)].name; }

absl::Status Refuse(Refusal refusal, absl::string_view message,
                    std::chrono::milliseconds retry_delay) {
  absl::Status status(kRefusals[static_cast<int>(refusal)].code, message);
  google::rpc::ErrorInfo info;
  info.set_reason(RefusalName(refusal));
  info.set_domain("kerf");
  Attach(info, status);
  if (absl::IsUnavailable(status)) {
    google::rpc::RetryInfo retry;
    *retry.mutable_retry_delay() = TimeUtil::MillisecondsToDuration(retry_delay.count());
    Attach(retry, status);
  }
  return status;
}

absl::Status Draining() { return Refuse(Refusal::kDraining, "the server is shutting down"); }

absl::Status RequestTooLarge(int64_t bytes, const Limits& limits) {
  return Refuse(Refusal::kRequestBytes,
                absl::StrCat("the request is ", FormatBytes(bytes), "; the limit is ",
                             FormatBytes(limits.RequestBytes()), " (--max-request-bytes)"));
}

absl::Status ReplyTooLarge(int64_t bytes) {
  return Refuse(
      Refusal::kResponseBytes,
      absl::StrCat("the reply would be ", FormatBytes(bytes), ", and none may pass ",
                   FormatBytes(kLargestReplyBytes), "; ask for fewer objects or outputs"));
}

absl::Status BadField(absl::string_view field, absl::string_view problem) {
  google::rpc::BadRequest request;
  auto* violation = request.add_field_violations();
  violation->set_field(std::string(field));
  violation->set_description(Printable(problem));
  absl::Status status =
      absl::InvalidArgumentError(absl::StrCat(field, ": ", violation->description()));
  Attach(request, status);
  return status;
}

absl::Status InField(absl::string_view field, const absl::Status& status) {
  return absl::IsInvalidArgument(status) ? BadField(field, status.message()) : status;
}

std::string RefusalReason(const absl::Status& status) {
  const auto info = Find<google::rpc::ErrorInfo>(status);
  return info ? info->reason() : "";
}

std::optional<std::chrono::milliseconds> RetryDelay(const absl::Status& status) {
  const auto retry = Find<google::rpc::RetryInfo>(status);
  if (!retry) return std::nullopt;
  return std::chrono::milliseconds(TimeUtil::DurationToMilliseconds(retry->retry_delay()));
}

google::rpc::Status ToRpcStatus(const absl::Status& status) {
  google::rpc::Status converted;
  converted.set_code(status.raw_code());
  converted.set_message(Printable(status.message()));
  status.ForEachPayload([&](absl::string_view type_url, const absl::Cord& payload) {
    auto* detail = converted.add_details();
    detail->set_type_url(std::string(type_url));
    detail->set_value(std::string(payload));
  });
  return converted;
}

}  // namespace kerf
