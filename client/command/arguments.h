// The command line, split into its parts but not yet interpreted.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "client/client_options.h"

namespace kerf::command {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

// The files that a result can be saved as.
enum OutputKind { kLabels, kRawLabels, kAlpha, kCutout, kOverlay, kOutputKinds };
// Each one's flag, without the dashes.
inline constexpr std::array<const char*, kOutputKinds> kOutputNames = {
    "labels", "raw-labels", "alpha", "cutout", "overlay"};

struct HintArgument {
  std::string flag;  // As in "--box".
  std::string value;
};

struct Arguments {
  enum class Command { kSegment, kHealth } command = Command::kSegment;

  // An empty server means this process.
  ClientOptions client{.server = ""};
  std::string token_file;
  std::string request_id;
  double timeout_seconds = 0;
  bool liveness = false;

  std::vector<std::string> inputs;
  bool stored_orientation = false;
  // In the order given.
  std::vector<HintArgument> hints;
  bool main_object = false;
  bool opencv_mask = false;

  std::string method = "auto";
  uint32_t max_iterations = 0;
  uint32_t components = 0;
  std::optional<double> smoothness;
  bool no_overlap = false;
  std::optional<double> coarseness;
  uint32_t region_count = 0;
  double gamma = 0;

  std::array<std::string, kOutputKinds> outputs;
  std::string format;
  bool json = false;
  bool rle = false;
  bool polygons = false;
  std::optional<double> tolerance;
  bool quiet = false;

  std::string background;
  bool crop = false;
  uint32_t margin = 0;
  std::string max_size;
  uint32_t quality = 0;

  std::string coco;
  std::string coco_out;
  bool coco_area = false;
  std::string report;
  bool redo = false;
  int jobs = 0;
};

// Or the exit code, once help or an error has been printed.
std::variant<Arguments, int> ParseArguments(int argc, const char* const* argv);

}  // namespace kerf::command
