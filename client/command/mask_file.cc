#include "client/command/mask_file.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "client/command/files.h"
#include "client/command/json.h"
#include "client/command/naming.h"
#include "core/shapes/rle.h"

namespace kerf::command {
namespace {

// These throw for anything else than a mask.

double Coordinate(const Json& value) {
  const std::optional<double> number = Number(value);
  if (!number) throw std::invalid_argument(value.dump().substr(0, 80) + " is not a number");
  return *number;
}

std::vector<uint32_t> Lengths(const Json& list) {
  std::vector<uint32_t> lengths;
  for (const Json& value : list.get_ref<const Json::array_t&>()) {
    const double length = Coordinate(value);
    if (length < 0 || length > UINT32_MAX || length != std::trunc(length)) {
      throw std::invalid_argument(value.dump() + " is not a number of pixels");
    }
    lengths.push_back(static_cast<uint32_t>(length));
  }
  return lengths;
}

void SetRing(const Json& list, v1::Ring& ring) {
  for (const Json& value : list.get_ref<const Json::array_t&>()) ring.add_xy(Coordinate(value));
}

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
    for (const uint32_t side : Lengths(json.at("size"))) mask.mutable_rle()->add_size(side);
    const Json& counts = json.at("counts");
    mask.mutable_rle()->set_counts(counts.is_array() ? CompressRle(Lengths(counts))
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
  } catch (const std::invalid_argument& error) {
    return absl::InvalidArgumentError(absl::StrCat(path.string(), ": in its mask, ", error.what()));
  } catch (const Json::exception&) {
    return absl::InvalidArgumentError(
        absl::StrCat(path.string(), " holds no mask for object ", id,
                     ": it must be a COCO segmentation, or the output of --json with --rle"));
  }
}

}  // namespace kerf::command
