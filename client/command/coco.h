// A COCO annotation file: boxes come out of it, and masks go back in.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/command/json.h"

namespace kerf::command {

struct CocoBox {
  size_t index = 0;  // In the file's list of annotations.
  std::string id;    // The annotation's, made unique within its image.
  std::array<double, 4> x_y_width_height{};
};

struct CocoImage {
  std::filesystem::path file_name;
  int width = 0;  // 0 where the file does not say.
  int height = 0;
  std::vector<CocoBox> boxes;
};

class CocoFile {
 public:
  static absl::StatusOr<CocoFile> Read(const std::filesystem::path& path);

  // One for each file name. Crowds and annotations without a box are left out.
  const std::vector<CocoImage>& images() const { return images_; }
  // A message for each annotation that is malformed, and so left out too.
  const std::vector<std::string>& problems() const { return problems_; }

  // Gives the image's annotations the masks in its record from the report, and counts them. Those
  // that failed or found nothing stay as they were, and so does an area unless `replace_areas`.
  size_t SetMasks(const CocoImage& image, const std::string& record, bool replace_areas);

  // Every other field keeps its value and its place, and the file its indentation. Will not
  // replace the file that was read if somebody has changed it since.
  absl::Status Write(const std::filesystem::path& path) const;

 private:
  absl::Status Index();

  std::shared_ptr<Json> document_;
  std::filesystem::path source_;
  std::filesystem::file_time_type source_time_;
  std::string indentation_;
  std::vector<CocoImage> images_;
  std::vector<std::string> problems_;
};

}  // namespace kerf::command
