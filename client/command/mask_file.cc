#include "client/command/mask_file.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "client/command/files.h"
#include "client/command/json.h"
#include "client/command/naming.h"
#include "core/shapes/rle.h"

namespace kerf::command {
namespace {

void SetRing(const Json& numbers, v1::Ring& ring) {
  for (const double number : numbers.get<std::vector<double>>()) ring.add_xy(number);
}

// Throws Json::exception for anything else than a mask.
v1::Mask ToMask(const Json& json) {
  v1::Mask mask;
  if (json.is_array()) {
    mask.mutable_polygons();
    for (const Json& ring : json) {
      SetRing(ring, *mask.mutable_polygons()->add_pieces()->mutable_outline());
    }
  } else if (json.contains("pieces")) {
    mask.mutable_polygons();
    for (const Json& piece : json["pieces"]) {
      v1::Polygon& polygon = *mask.mutable_polygons()->add_pieces();
      SetRing(piece.at("outline").at("xy"), *polygon.mutable_outline());
      for (const Json& hole : piece.value("holes", Json::array())) {
        SetRing(hole.at("xy"), *polygon.add_holes());
      }
    }
  } else {
    for (const Json& side : json.at("size")) mask.mutable_rle()->add_size(side.get<uint32_t>());
    const Json& counts = json.at("counts");
    mask.mutable_rle()->set_counts(counts.is_array() ? CompressRle(counts.get<RleCounts>())
                                                     : counts.get<std::string>());
  }
  return mask;
}

Json FindMask(const Json& json, const std::string& id) {
  for (const char* wrapper : {"segmentation", "segment", "rle", "polygons"}) {
    if (json.contains(wrapper)) return FindMask(json[wrapper], id);
  }
  if (json.contains("objects")) {
    for (const Json& object : json["objects"]) {
      if (json["objects"].size() == 1 || object.at("id") == id) return FindMask(object, id);
    }
  }
  return json;
}

}  // namespace

absl::StatusOr<v1::Mask> ReadMask(const std::filesystem::path& path, const std::string& id) {
  absl::StatusOr<std::string> bytes = ReadFile(path);
  if (!bytes.ok()) return bytes.status();
  if (LowerCaseExtension(path) != "json") {
    v1::Mask mask;
    mask.set_png(*std::move(bytes));
    return mask;
  }
  const absl::StatusOr<Json> json = ParseJson(*bytes, path);
  if (!json.ok()) return json.status();
  try {
    return ToMask(FindMask(*json, id));
  } catch (const Json::exception&) {
    return absl::InvalidArgumentError(
        absl::StrCat(path.string(), " holds no mask for object ", id,
                     ": it must be a COCO segmentation, or the output of --json with --rle"));
  }
}

}  // namespace kerf::command
