#include "server/http/upload.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <limits>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/errors.h"
#include "server/http/multipart.h"

namespace kerf {
namespace {

constexpr size_t kLongestQuote = 200;
// More than there are options in a request, or in one object or stroke.
constexpr int64_t kOptionsEach = 32;

// A caller's text, fit for an error message.
std::string Quote(std::string_view text) {
  return absl::CHexEscape(std::string(text.substr(0, kLongestQuote)));
}

bool IsJson(const std::string& type) {
  return absl::StartsWithIgnoreCase(type, "application/json");
}

absl::Status ParseJson(std::string_view json, const Limits& limits, v1::SegmentRequest& request) {
  // Three bytes of JSON can make a message of a hundred, so count the values before making them.
  const int64_t most_values = int64_t{3} * limits.max_points +
                              kOptionsEach * (int64_t{1} + limits.max_objects + limits.max_strokes);
  if (std::ranges::count(json, ',') > most_values) {
    return Refuse(Refusal::kStrokes,
                  absl::StrCat("the JSON holds over ", most_values,
                               " values, more than the limits on objects and strokes allow"));
  }
  const auto status =
      google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, &request);
  if (status.ok()) return absl::OkStatus();
  const std::string why(status.message());
  return BadField("request",
                  "not a SegmentRequest in JSON: " + Quote(why.substr(0, why.find('\n'))));
}

absl::Status AddBox(std::string_view text, v1::ObjectsTask& task) {
  const std::vector<std::string> parts = absl::StrSplit(
      std::string(text.substr(0, kLongestQuote)), absl::ByAnyChar(", []\r\n"), absl::SkipEmpty());
  std::array<double, 4> numbers{};
  bool valid = parts.size() == numbers.size() && text.size() <= kLongestQuote;
  for (size_t i = 0; valid && i < numbers.size(); ++i) {
    valid = absl::SimpleAtod(parts[i], &numbers[i]);
  }
  if (!valid) return BadField("box", "must be X,Y,WIDTH,HEIGHT, not \"" + Quote(text) + '"');
  const auto boxless = std::ranges::find(*task.mutable_targets(), false, &v1::Target::has_box);
  v1::Box& box =
      *(boxless == task.mutable_targets()->end() ? *task.add_targets() : *boxless).mutable_box();
  box.set_x(numbers[0]);
  box.set_y(numbers[1]);
  box.set_width(numbers[2]);
  box.set_height(numbers[3]);
  return absl::OkStatus();
}

absl::Status AddHint(const FormField& field, v1::SegmentRequest& request) {
  if (request.has_regions()) return BadField(field.name, "is a hint, but the task is regions");
  v1::ObjectsTask& task = *request.mutable_objects();
  if (field.name == "box") return AddBox(field.value, task);
  v1::Target& target = task.targets().empty() ? *task.add_targets() : *task.mutable_targets(0);
  *(field.name == "trimap" ? target.mutable_trimap()
                           : target.mutable_earlier_mask()->mutable_png()) = field.value;
  return absl::OkStatus();
}

absl::Status AddField(const FormField& field, v1::SegmentStreamRequest& call) {
  if (field.name == "image") {
    *call.mutable_request()->mutable_image()->mutable_encoded() = field.value;
  } else if (field.name == "box" || field.name == "trimap" || field.name == "mask") {
    return AddHint(field, *call.mutable_request());
  } else if (field.name == "preview_side") {
    uint32_t side = 0;
    if (!absl::SimpleAtoi({field.value.data(), field.value.size()}, &side)) {
      return BadField(field.name, "must be a number of pixels, not \"" + Quote(field.value) + '"');
    }
    call.set_preview_side(side);
  } else if (field.name != "request") {
    return BadField(Quote(field.name),
                    "is not one of the form's fields: image, box, trimap, mask, request and "
                    "preview_side");
  }
  return absl::OkStatus();
}

absl::Status ParseForm(const std::string& content_type, std::string_view body, const Limits& limits,
                       v1::SegmentStreamRequest& call) {
  absl::StatusOr<std::vector<FormField>> fields =
      ParseMultipart(content_type, body, limits.max_objects + kOptionsEach);
  if (!fields.ok()) return fields.status();
  // A browser sends the inputs that were left blank as well.
  std::erase_if(*fields, [](const FormField& f) { return f.value.empty() && f.name != "image"; });
  const auto json = std::ranges::find(*fields, "request", &FormField::name);
  absl::Status status;
  if (json != fields->end()) status = ParseJson(json->value, limits, *call.mutable_request());
  std::set<std::string> seen;
  for (const FormField& field : *fields) {
    if (!seen.insert(field.name).second && field.name != "box") {
      status.Update(BadField(Quote(field.name), "is given twice"));
    }
    if (status.ok()) status = AddField(field, call);
  }
  return status;
}

absl::Status AskForFile(Answer answer, v1::SegmentRequest& request) {
  const v1::Outputs asked = request.outputs();
  v1::Outputs& outputs = *request.mutable_outputs() = v1::Outputs();
  outputs.set_confidence(asked.confidence());
  if (answer == Answer::kOverlay) {
    *outputs.mutable_overlay() = asked.overlay();
    return absl::OkStatus();
  }
  outputs.set_labels_png(answer == Answer::kLabels);
  outputs.set_alpha_png(answer == Answer::kAlpha);
  if (answer == Answer::kCutout) *outputs.mutable_cutout() = asked.cutout();
  if (answer != Answer::kLabels && !request.has_regions()) request.mutable_objects();
  if (request.objects().targets_size() <= 1) return absl::OkStatus();
  return BadField("objects.targets", "one file holds one object; for several, POST /v1/segment");
}

}  // namespace

bool IsUploadType(const std::string& content_type) {
  return IsJson(content_type) || absl::StartsWithIgnoreCase(content_type, "multipart/form-data");
}

absl::StatusOr<v1::SegmentStreamRequest> ParseUpload(const std::string& content_type,
                                                     std::string_view body, Answer answer,
                                                     const Limits& limits) {
  v1::SegmentStreamRequest call;
  v1::SegmentRequest& request = *call.mutable_request();
  absl::Status status = IsJson(content_type) ? ParseJson(body, limits, request)
                                             : ParseForm(content_type, body, limits, call);
  if (answer != Answer::kJson && answer != Answer::kEvents) {
    status.Update(AskForFile(answer, request));
  }
  if (!status.ok()) return status;
  // The 4 MB default protects gRPC clients alone.
  if (request.max_response_bytes() == 0) {
    request.set_max_response_bytes(std::numeric_limits<int32_t>::max());
  }
  return call;
}

}  // namespace kerf
