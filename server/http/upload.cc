#include "server/http/upload.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "server/errors.h"
#include "server/http/json_files.h"
#include "server/http/multipart.h"
#include "server/message_text.h"

namespace kerf {
namespace {

constexpr size_t kLongestText = 120;
// More than there are options in a request, or in one object or stroke.
constexpr int64_t kOptionsEach = 32;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool IsShortText(std::string_view value) {
  return value.size() <= kLongestText && std::ranges::all_of(value, absl::ascii_isprint);
}

// Errors are logged, so whatever might be an image is given by its size alone.
std::string Quote(std::string_view value) {
  return IsShortText(value) ? absl::StrCat("\"", std::string(value), "\"")
                            : absl::StrCat("(", value.size(), " bytes)");
}

// The library quotes a bad value whole, and follows its first line with an excerpt.
std::string WithoutData(std::string why) {
  const size_t open = why.find('"');
  const size_t length = why.rfind('"') - open;
  if (length > kLongestText) {
    why.replace(open, length + 1, Quote(std::string_view(why).substr(open + 1, length - 1)));
    why += "; a file goes in image.encoded as bare base64, with no prefix or line break";
  }
  return why.substr(0, why.find('\n'));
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
  if (json.starts_with(kByteOrderMark)) json.remove_prefix(kByteOrderMark.size());
  const JsonUpload upload(json);
  // The converter holds about four copies of its text, and an upload has room for one.
  const size_t most_bytes = std::max(limits.RequestBytes() / 4, kMiB);
  if (upload.OtherBytes() > most_bytes) {
    return Refuse(Refusal::kRequestBytes,
                  absl::StrCat("the JSON holds over ", FormatBytes(most_bytes),
                               " besides its files; an image goes in image.encoded"));
  }
  const auto status = google::protobuf::util::JsonStringToMessage(upload.WithoutFiles(), &request);
  if (status.ok()) return upload.RestoreFiles(request);
  return BadField("request",
                  "not a SegmentRequest in JSON: " + WithoutData(std::string(status.message())));
}

absl::Status AddBox(std::string_view text, v1::ObjectsTask& task) {
  const std::optional<v1::Box> box = text.size() <= kLongestText ? ParseBox(text) : std::nullopt;
  if (!box) return BadField("box", absl::StrCat("must be ", kBoxForm, ", not ", Quote(text)));
  const auto boxless = std::ranges::find(*task.mutable_targets(), false, &v1::Target::has_box);
  *(boxless == task.mutable_targets()->end() ? *task.add_targets() : *boxless).mutable_box() = *box;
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

absl::Status CheckFile(const FormField& field) {
  if (field.value.empty()) return BadField(field.name, "the file is empty");
  if (field.is_file || !IsShortText(field.value)) return absl::OkStatus();
  return BadField(field.name, absl::StrCat("is text, and must be the file itself: curl -F ",
                                           field.name, "=@FILE"));
}

absl::Status AddField(const FormField& field, v1::SegmentStreamRequest& call) {
  if (field.name == "image" || field.name == "trimap" || field.name == "mask") {
    KERF_RETURN_IF_ERROR(CheckFile(field));
  }
  if (field.name == "image") {
    *call.mutable_request()->mutable_image()->mutable_encoded() = field.value;
  } else if (field.name == "box" || field.name == "trimap" || field.name == "mask") {
    return AddHint(field, *call.mutable_request());
  } else if (field.name == "preview_side") {
    uint32_t side = 0;
    if (!absl::SimpleAtoi({field.value.data(), field.value.size()}, &side)) {
      return BadField(field.name, "must be a number of pixels, not " + Quote(field.value));
    }
    call.set_preview_side(side);
  } else if (field.name != "request") {
    return BadField(IsShortText(field.name) ? field.name : Quote(field.name),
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
  std::erase_if(*fields, [](const FormField& f) { return f.value.empty() && !f.is_file; });
  const auto json = std::ranges::find(*fields, "request", &FormField::name);
  if (json != fields->end()) {
    KERF_RETURN_IF_ERROR(ParseJson(json->value, limits, *call.mutable_request()));
  }
  std::set<std::string> seen;
  for (const FormField& field : *fields) {
    if (!seen.insert(field.name).second && field.name != "box") {
      return BadField(field.name, "is given twice");
    }
    KERF_RETURN_IF_ERROR(AddField(field, call));
  }
  return absl::OkStatus();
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
  KERF_RETURN_IF_ERROR(IsJson(content_type) ? ParseJson(body, limits, request)
                                            : ParseForm(content_type, body, limits, call));
  if (IsFile(answer)) KERF_RETURN_IF_ERROR(AskForFile(answer, request));
  return call;
}

}  // namespace kerf
