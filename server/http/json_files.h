// Carries files past Protocol Buffers' JSON converter, which holds five copies of each and handles
// under 100 MB a second. It sees a short tag in a file's place.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "kerf/v1/kerf.pb.h"

namespace kerf {

// A SegmentRequest's JSON, parted from its files. The text must outlive this object.
class JsonUpload {
 public:
  explicit JsonUpload(std::string_view json);

  // The length of WithoutFiles().
  size_t OtherBytes() const;
  std::string WithoutFiles() const;

  // Decodes the files into the request that was parsed from WithoutFiles().
  absl::Status RestoreFiles(v1::SegmentRequest& request) const;

 private:
  std::string_view json_;
  std::string marker_;
  std::vector<std::string_view> files_;  // In base64.
};

// The result's JSON, between two texts.
std::string ResultJson(std::string_view before, v1::SegmentResponse result, std::string_view after);

}  // namespace kerf
