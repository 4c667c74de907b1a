#include "client/command/hints.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/command/files.h"
#include "client/command/json.h"
#include "client/command/mask_file.h"
#include "client/command/naming.h"
#include "server/message_text.h"

namespace kerf::command {
namespace {

absl::Status Expected(const HintArgument& hint, const char* form) {
  return absl::InvalidArgumentError(
      absl::StrCat(hint.flag, " takes ", form, ", not \"", hint.value, "\""));
}

bool Repeats(const ObjectHints& object, const HintArgument& hint) {
  return (hint.flag == "--box" && object.target.has_box()) ||
         (hint.flag == "--trimap" && !object.trimap_pattern.empty()) ||
         (hint.flag == "--mask" && !object.mask_pattern.empty());
}

absl::Status SetBox(const HintArgument& hint, v1::Box& box) {
  const std::optional<v1::Box> parsed = ParseBox(hint.value);
  if (!parsed) return Expected(hint, kBoxForm);
  box = *parsed;
  return absl::OkStatus();
}

absl::Status SetStroke(const HintArgument& hint, double width, v1::Stroke& stroke) {
  const std::vector<double> numbers = ParseNumbers(hint.value);
  if (hint.flag.ends_with("point") && numbers.size() != 2) return Expected(hint, "X,Y");
  if (numbers.empty() || numbers.size() % 2 != 0) return Expected(hint, "X,Y,X,Y,...");
  stroke.set_background(hint.flag.starts_with("--background"));
  stroke.set_width(width);
  for (size_t i = 0; i < numbers.size(); i += 2) {
    v1::Point& point = *stroke.add_points();
    point.set_x(numbers[i]);
    point.set_y(numbers[i + 1]);
  }
  return absl::OkStatus();
}

absl::Status SetBrush(const HintArgument& hint, double& width) {
  const std::vector<double> numbers = ParseNumbers(hint.value);
  if (numbers.size() != 1 || numbers[0] <= 0) return Expected(hint, "a width above 0");
  width = numbers[0];
  return absl::OkStatus();
}

absl::Status AddHint(const HintArgument& hint, double brush, ObjectHints& object) {
  if (hint.value.empty()) return Expected(hint, "a value");
  if (hint.flag == "--box") return SetBox(hint, *object.target.mutable_box());
  if (hint.flag == "--object") {
    object.target.set_id(AsUtf8(hint.value));
  } else if (hint.flag == "--trimap") {
    object.trimap_pattern = hint.value;
  } else if (hint.flag == "--mask") {
    object.mask_pattern = hint.value;
  } else {
    return SetStroke(hint, brush, *object.target.add_strokes());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<ObjectHints>> ParseHints(const Arguments& arguments) {
  const std::vector<HintArgument>& hints = arguments.hints;
  absl::Status status;
  // The first --brush also serves the strokes ahead of it.
  double brush = 1;
  const auto first_brush = std::ranges::find(hints, "--brush", &HintArgument::flag);
  if (first_brush != hints.end()) status = SetBrush(*first_brush, brush);

  std::vector<ObjectHints> objects;
  for (const HintArgument& hint : hints) {
    if (hint.flag == "--brush") {
      status.Update(SetBrush(hint, brush));
      continue;
    }
    if (hint.flag == "--object" && !objects.empty() && hints.front().flag != "--object" &&
        objects.back().target.id().empty()) {
      return absl::InvalidArgumentError("--object must come ahead of its object's hints");
    }
    if (objects.empty() || hint.flag == "--object" || Repeats(objects.back(), hint)) {
      objects.emplace_back();
    }
    status.Update(AddHint(hint, brush, objects.back()));
  }
  if (!status.ok()) return status;

  for (size_t i = 0; i < objects.size(); ++i) {
    v1::Target& target = objects[i].target;
    if (target.id().empty()) target.set_id(absl::StrCat(i + 1));
    target.set_trimap_is_opencv_mask(arguments.opencv_mask && !objects[i].trimap_pattern.empty());
  }
  return objects;
}

std::vector<std::filesystem::path> ObjectHints::Files(const std::string& name) const {
  std::vector<std::filesystem::path> files;
  for (const std::string& pattern : {trimap_pattern, mask_pattern}) {
    if (!pattern.empty()) files.push_back(FillPattern(pattern, name, target.id()));
  }
  return files;
}

absl::StatusOr<v1::Target> ObjectHints::Load(const std::string& name) const {
  v1::Target loaded = target;
  if (!trimap_pattern.empty()) {
    absl::StatusOr<std::string> trimap = ReadFile(FillPattern(trimap_pattern, name, target.id()));
    if (!trimap.ok()) return trimap.status();
    // A request could not tell it from no trimap.
    if (trimap->empty()) return absl::InvalidArgumentError("the trimap's file is empty");
    loaded.set_trimap(*std::move(trimap));
  }
  if (!mask_pattern.empty()) {
    absl::StatusOr<v1::Mask> mask =
        ReadMask(FillPattern(mask_pattern, name, target.id()), target.id());
    if (!mask.ok()) return mask.status();
    *loaded.mutable_earlier_mask() = *std::move(mask);
  }
  return loaded;
}

}  // namespace kerf::command
