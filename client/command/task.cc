#include "client/command/task.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/command/files.h"
#include "client/command/naming.h"

namespace kerf::command {
namespace {

namespace fs = std::filesystem;

template <typename... Parts>
absl::Status Wrong(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

template <typename Value>
std::optional<Value> Find(const std::map<std::string, Value>& table, const std::string& name) {
  const auto entry = table.find(absl::AsciiStrToLower(name));
  return entry == table.end() ? std::nullopt : std::optional(entry->second);
}

absl::Status SetObjectsTask(const Arguments& from, v1::ObjectsTask& task) {
  const auto method = Find<v1::ObjectMethod>({{"auto", v1::OBJECT_METHOD_AUTO},
                                              {"ncst", v1::OBJECT_METHOD_NCST},
                                              {"grabcut", v1::OBJECT_METHOD_GRABCUT}},
                                             from.method);
  if (!method) {
    return Wrong("--method is ", from.method, "; objects are cut out by auto, ncst or grabcut");
  }
  if (from.coarseness || from.region_count != 0 || from.gamma != 0) {
    return Wrong("--coarseness, --regions and --gamma are for regions, but a hint, --cutout or ",
                 "--alpha asks for objects");
  }
  task.set_method(*method);
  task.set_max_iterations(from.max_iterations);
  task.set_components(from.components);
  if (from.smoothness) task.set_smoothness(*from.smoothness);
  task.set_no_overlap(from.no_overlap);
  return absl::OkStatus();
}

absl::Status SetRegionsTask(const Arguments& from, v1::RegionsTask& task) {
  const auto method =
      Find<v1::RegionMethod>({{"auto", v1::REGION_METHOD_AUTO},
                              {"multi-component", v1::REGION_METHOD_MULTI_COMPONENT},
                              {"map-ml", v1::REGION_METHOD_MAP_ML}},
                             from.method);
  if (!method) {
    return Wrong("--method is ", from.method, "; regions are found by auto, multi-component or ",
                 "map-ml, and ncst and grabcut need a hint or --main-object");
  }
  if (from.smoothness || from.components != 0 || from.no_overlap) {
    return Wrong("--smoothness, --components and --no-overlap are for objects; ",
                 "add a hint or --main-object");
  }
  const bool is_auto = method == v1::REGION_METHOD_AUTO;
  if (is_auto && from.gamma != 0) return Wrong("--gamma needs --method multi-component or map-ml");
  if (!is_auto && (from.coarseness || from.region_count != 0)) {
    return Wrong("--coarseness and --regions are for --method auto; ", from.method,
                 " takes --gamma");
  }
  task.set_method(*method);
  task.set_max_iterations(from.max_iterations);
  if (from.coarseness) task.set_coarseness(*from.coarseness);
  task.set_region_count(from.region_count);
  task.set_gamma(from.gamma);
  return absl::OkStatus();
}

absl::Status SetColour(const std::string& text, v1::Color& colour) {
  std::string hex = text.substr(text.starts_with('#') ? 1 : 0);
  if (hex.size() == 3) hex = {hex[0], hex[0], hex[1], hex[1], hex[2], hex[2]};
  std::optional<uint32_t> rgb = Find<uint32_t>(
      {{"white", 0xffffff}, {"black", 0}, {"grey", 0x808080}, {"gray", 0x808080}}, text);
  if (hex.size() == 6 && std::ranges::all_of(hex, absl::ascii_isxdigit)) {
    rgb = std::stoul(hex, nullptr, 16);
  }
  if (!rgb) return Wrong("--background takes white, black, grey or #RRGGBB, not \"", text, "\"");
  colour.set_red(*rgb >> 16);
  colour.set_green((*rgb >> 8) & 0xff);
  colour.set_blue(*rgb & 0xff);
  return absl::OkStatus();
}

absl::Status SetFraming(const Arguments& from, v1::CutoutOptions& cutout) {
  cutout.set_crop(from.crop);
  cutout.set_margin(from.margin);
  cutout.set_quality(from.quality);
  if (!from.max_size.empty()) {
    const std::vector<std::string> sides = absl::StrSplit(from.max_size, absl::ByAnyChar("xX,"));
    uint32_t width = 0;
    uint32_t height = 0;
    if (sides.size() > 2 || !absl::SimpleAtoi(sides.front(), &width) ||
        !absl::SimpleAtoi(sides.back(), &height) || width == 0 || height == 0) {
      return Wrong("--max-size takes 800 or 800x600, not \"", from.max_size, "\"");
    }
    cutout.set_max_width(width);
    cutout.set_max_height(height);
  }
  return from.background.empty() ? absl::OkStatus()
                                 : SetColour(from.background, *cutout.mutable_background());
}

std::optional<v1::ImageFormat> FindFormat(const std::string& name) {
  return Find<v1::ImageFormat>({{"png", v1::IMAGE_FORMAT_PNG},
                                {"webp", v1::IMAGE_FORMAT_WEBP},
                                {"jpg", v1::IMAGE_FORMAT_JPEG},
                                {"jpeg", v1::IMAGE_FORMAT_JPEG}},
                               name);
}

// The extension of an output whose path gives none.
std::string UsualExtension(const Arguments& from, int kind) {
  if (kind == kRawLabels) return "raw";
  if (kind == kLabels || kind == kAlpha || from.format.empty()) return "png";
  return from.format == "jpeg" ? "jpg" : from.format;
}

std::string MakePattern(const Arguments& from, int kind, bool is_batch, bool has_many_objects) {
  const std::string& given = from.outputs[kind];
  if (given.empty() || given == kStandardStream) return given;
  fs::path path = given;
  const bool has_placeholder = absl::StrContains(given, '{');
  if (!path.has_filename() || IsFolder(path) ||
      (is_batch && !has_placeholder && !path.has_extension())) {
    const bool shared = std::ranges::count_if(from.outputs, [&](const std::string& other) {
                          return !other.empty() && Absolute(other) == Absolute(given);
                        }) > 1;
    path /= shared ? absl::StrCat(kNamePlaceholder, "-", kOutputNames[kind]) : kNamePlaceholder;
  }
  const bool add_extension = !path.has_extension() && absl::StrContains(path.string(), '{');
  const std::string extension =
      add_extension ? "." + UsualExtension(from, kind) : path.extension().string();
  const bool add_id =
      has_many_objects && kind != kOverlay && !absl::StrContains(given, kIdPlaceholder);
  return absl::StrCat(path.replace_extension().string(), add_id ? "-{id}" : "", extension);
}

// Empty if the name promises a format that Kerf does not write.
std::optional<v1::ImageFormat> FormatOf(const Arguments& from, int kind,
                                        const std::string& pattern) {
  constexpr size_t kLongestExtension = 4;  // What mktemp adds is no format.
  const std::string extension = LowerCaseExtension(pattern);
  const bool name_says = IsImageName(pattern) || (from.format.empty() && !extension.empty() &&
                                                  extension.size() <= kLongestExtension);
  return FindFormat(name_says ? extension : UsualExtension(from, kind));
}

absl::Status SetOutputs(const Arguments& from, Task& task) {
  v1::Outputs& outputs = *task.request.mutable_outputs();
  for (int kind = 0; kind < kOutputKinds; ++kind) {
    const std::string& pattern = task.patterns[kind];
    if (pattern.empty()) continue;
    if (const std::string unknown = UnknownPlaceholder(pattern); !unknown.empty()) {
      return Wrong("--", kOutputNames[kind], " knows {name} and {id}, not ", unknown);
    }
    const std::optional<v1::ImageFormat> format = FormatOf(from, kind, pattern);
    if (kind == kRawLabels) {
      if (IsImageName(pattern)) {
        return Wrong("--raw-labels writes bare bytes, so it cannot be called ", pattern);
      }
      outputs.set_labels_raw(true);
    } else if (kind == kLabels || kind == kAlpha) {
      if (format != v1::IMAGE_FORMAT_PNG) {
        return Wrong("--", kOutputNames[kind], " writes a PNG, so it cannot be called ", pattern);
      }
      kind == kLabels ? outputs.set_labels_png(true) : outputs.set_alpha_png(true);
    } else if (!format) {
      return Wrong("--", kOutputNames[kind], " writes .png, .webp or .jpg, not ", pattern);
    } else if (kind == kCutout) {
      outputs.mutable_cutout()->set_format(*format);
    } else {
      outputs.mutable_overlay()->set_format(*format);
    }
  }
  outputs.set_rle(from.rle || (!from.coco_out.empty() && !from.polygons));
  if (from.polygons) outputs.mutable_polygons();
  if (from.tolerance) outputs.mutable_polygons()->set_tolerance(*from.tolerance);
  outputs.set_confidence(task.request.has_objects() && (from.json || task.is_batch));
  return outputs.has_cutout() ? SetFraming(from, *outputs.mutable_cutout()) : absl::OkStatus();
}

absl::Status CheckCombination(const Arguments& from, bool is_batch) {
  if (from.inputs.empty() && from.coco.empty()) return Wrong("name an image or a folder");
  if (!from.coco.empty() && (!from.hints.empty() || from.main_object)) {
    return Wrong("--coco gives the boxes, so it takes no other hint");
  }
  if ((from.rle || from.polygons) && !from.json && !is_batch) {
    return Wrong("--rle and --polygons are printed by --json; add it");
  }
  if (from.opencv_mask && std::ranges::count(from.hints, "--trimap", &HintArgument::flag) == 0) {
    return Wrong("--opencv-mask describes a --trimap; add one");
  }
  const auto to_stdout = std::ranges::count(from.outputs, kStandardStream);
  if (to_stdout + (from.json ? 1 : 0) > 1) return Wrong("only one output can go to stdout");
  if (is_batch && (to_stdout > 0 || std::ranges::count(from.inputs, kStandardStream) > 0)) {
    return Wrong("stdin and stdout serve a single image");
  }
  if (from.client.server.empty() && (from.client.UsesTls() || !from.token_file.empty())) {
    return Wrong("TLS and tokens need --server");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Task> MakeTask(const Arguments& arguments) {
  Task task;
  task.is_batch = arguments.inputs.size() > 1 || !arguments.coco.empty() ||
                  !arguments.report.empty() || std::ranges::any_of(arguments.inputs, IsFolder);
  absl::Status status = CheckCombination(arguments, task.is_batch);
  if (!status.ok()) return status;
  absl::StatusOr<std::vector<ObjectHints>> objects = ParseHints(arguments);
  if (!objects.ok()) return objects.status();
  task.objects = *std::move(objects);

  const bool has_coco = !arguments.coco.empty();
  const bool wants_object = arguments.main_object || !arguments.outputs[kCutout].empty() ||
                            !arguments.outputs[kAlpha].empty();
  if (wants_object && task.objects.empty() && !has_coco) {
    task.objects.emplace_back().target.set_id("1");
  }
  for (int kind = 0; kind < kOutputKinds; ++kind) {
    task.patterns[kind] =
        MakePattern(arguments, kind, task.is_batch, has_coco || task.objects.size() > 1);
  }
  task.request.mutable_image()->set_stored_orientation(arguments.stored_orientation);
  status = has_coco || !task.objects.empty()
               ? SetObjectsTask(arguments, *task.request.mutable_objects())
               : SetRegionsTask(arguments, *task.request.mutable_regions());
  status.Update(SetOutputs(arguments, task));
  if (!status.ok()) return status;
  return task;
}

}  // namespace kerf::command
