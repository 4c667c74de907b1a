#include "client/command/coco.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "absl/strings/str_cat.h"
#include "client/command/files.h"
#include "client/command/json.h"

namespace kerf::command {
namespace {

// Whole numbers up to here are exact in a double.
constexpr double kLargestExactInteger = 9007199254740992.0;

const Json& Field(const Json& object, const char* name) {
  static const Json kAbsent;
  const auto field = object.find(name);
  return field == object.end() ? kAbsent : *field;
}

// 7, 7.0 and "7" are one id.
std::string Id(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) {
    const double number = value.get<double>();
    if (number == std::trunc(number) && std::abs(number) <= kLargestExactInteger) {
      return absl::StrCat(static_cast<int64_t>(number));
    }
  }
  return value.is_null() ? "" : value.dump();
}

int Side(const Json& value) { return std::clamp(Number(value).value_or(0), 0.0, 1e9); }

bool IsCrowd(const Json& annotation) {
  const Json& crowd = Field(annotation, "iscrowd");
  return crowd == true || Number(crowd).value_or(0) != 0;
}

bool ReadBox(const Json& bbox, std::array<double, 4>& box) {
  if (!bbox.is_array() || bbox.size() != box.size()) return false;
  for (size_t i = 0; i < box.size(); ++i) {
    const std::optional<double> number = Number(bbox[i]);
    if (!number) return false;
    box[i] = *number;
  }
  return true;
}

// What precedes the first key on its line; empty if the file is all on one.
std::string Indentation(const std::string& text) {
  const size_t key = text.find('"');
  const size_t line = text.rfind('\n', key);
  if (line == std::string::npos || line < text.find('{')) return "";
  return text.substr(line + 1, key - line - 1);
}

bool BoxesAreFractions(const std::vector<CocoImage>& images) {
  double largest = 0;
  for (const CocoImage& image : images) {
    for (const CocoBox& box : image.boxes) {
      largest = std::max(largest, std::ranges::max(box.x_y_width_height));
    }
  }
  return largest > 0 && largest <= 1;
}

// COCO's polygons have no holes, so each is joined to its outline by a slit of no width.
Json CocoPolygons(const Json& polygons) {
  Json rings = Json::array();
  for (const Json& piece : polygons.at("pieces")) {
    const Json& outline = piece.at("outline").at("xy");
    Json ring = outline;
    for (const Json& hole : piece.at("holes")) {
      const Json& xy = hole.at("xy");
      ring.insert(ring.end(), {outline.at(0), outline.at(1)});
      ring.insert(ring.end(), xy.begin(), xy.end());
      ring.insert(ring.end(), {xy.at(0), xy.at(1)});
    }
    rings.push_back(std::move(ring));
  }
  return rings;
}

}  // namespace

absl::StatusOr<CocoFile> CocoFile::Read(const std::filesystem::path& path) {
  CocoFile file;
  file.source_ = Resolve(path);
  file.source_time_ = WriteTime(path);
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (!text.ok()) return text.status();
  absl::StatusOr<Json> document = ParseJson(*text, path);
  if (!document.ok()) return document.status();
  file.document_ = std::make_shared<Json>(*std::move(document));
  file.indentation_ = Indentation(*text);
  if (const absl::Status status = file.Index(); !status.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(path.string(), ": ", status.message()));
  }
  return file;
}

absl::Status CocoFile::Index() {
  const Json& images = Field(*document_, "images");
  const Json& annotations = Field(*document_, "annotations");
  if (!images.is_array() || !annotations.is_array()) {
    return absl::InvalidArgumentError(
        R"(a COCO annotation file is an object with the lists "images" and "annotations")");
  }
  std::map<std::string, size_t> by_id;
  std::map<std::filesystem::path, size_t> by_name;
  for (size_t i = 0; i < images.size(); ++i) {
    const std::string id = Id(Field(images[i], "id"));
    std::string name = Id(Field(images[i], "file_name"));
    if (id.empty() || name.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("images[", i, R"(] needs an "id" and a "file_name")"));
    }
    std::ranges::replace(name, '\\', '/');
    const auto [named, is_new] =
        by_name.emplace(std::filesystem::path(name).lexically_normal(), images_.size());
    if (is_new) {
      images_.push_back(
          {named->first, Side(Field(images[i], "width")), Side(Field(images[i], "height")), {}});
    }
    if (by_id.emplace(id, named->second).first->second != named->second) {
      return absl::InvalidArgumentError(absl::StrCat("two images have the id ", id));
    }
  }

  for (size_t i = 0; i < annotations.size(); ++i) {
    const Json& bbox = Field(annotations[i], "bbox");
    if (bbox.empty() || IsCrowd(annotations[i])) continue;
    const std::string image_id = Id(Field(annotations[i], "image_id"));
    const auto image = by_id.find(image_id);
    CocoBox box{i, Id(Field(annotations[i], "id")), {}};
    if (image == by_id.end()) {
      problems_.push_back(absl::StrCat("annotations[", i, "]: no image has the id ", image_id));
    } else if (!ReadBox(bbox, box.x_y_width_height)) {
      problems_.push_back(absl::StrCat("annotations[", i, "]: bbox is ", bbox.dump().substr(0, 80),
                                       ", and must be [x, y, width, height]"));
    } else {
      std::vector<CocoBox>& boxes = images_[image->second].boxes;
      if (box.id.empty() || std::ranges::count(boxes, box.id, &CocoBox::id) > 0) {
        absl::StrAppend(&box.id, "@", i);
      }
      boxes.push_back(std::move(box));
    }
  }
  if (BoxesAreFractions(images_)) {
    return absl::InvalidArgumentError(
        "every bbox lies between 0 and 1; COCO's boxes are in pixels, not fractions of the image");
  }
  return absl::OkStatus();
}

size_t CocoFile::SetMasks(const CocoImage& image, const std::string& record, bool replace_areas) {
  const Json objects = Field(Json::parse(record), "objects");
  size_t count = 0;
  for (size_t i = 0; i < objects.size(); ++i) {
    const Json& segment = Field(objects[i], "segment");
    if (segment.is_null() || segment.at("area") == 0) continue;
    Json& annotation = (*document_)["annotations"][image.boxes.at(i).index];
    annotation["segmentation"] =
        segment.contains("polygons") ? CocoPolygons(segment["polygons"]) : segment.at("rle");
    if (replace_areas || !annotation.contains("area")) annotation["area"] = segment["area"];
    ++count;
  }
  return count;
}

absl::Status CocoFile::Write(const std::filesystem::path& path) const {
  if (Resolve(path) == source_ && WriteTime(path) != source_time_) {
    return absl::AbortedError(path.string() + " has changed meanwhile; run again to add the masks");
  }
  // ASCII, since Python on Windows reads a file in the local code page unless told otherwise.
  constexpr bool kEnsureAscii = true;
  const std::string text =
      indentation_.empty() ? document_->dump(-1, ' ', kEnsureAscii)
                           : document_->dump(indentation_.size(), indentation_[0], kEnsureAscii);
  return WriteFile(path, text + '\n', Durability::kOnDisk);
}

}  // namespace kerf::command
