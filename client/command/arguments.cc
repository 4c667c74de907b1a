#include "client/command/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <map>

namespace kerf::command {
namespace {

constexpr const char* kHintsGroup =
    "Hints, in pixels from the top left (a later stroke or click wins)";
constexpr double kSegmentTimeoutSeconds = 300;
constexpr double kHealthTimeoutSeconds = 3;

constexpr const char* kExamples =
    R"(A hint, --cutout or --alpha cuts out objects; otherwise the image is divided into regions.
An output may be a file, a folder, - for stdout, or a pattern with {name} (the image) and
{id} (the object). The exit code is 1 if anything failed, and 2 for a wrong command line.

Examples:
  kerf segment shoe.jpg --cutout shoe.png
  kerf segment cup.jpg --box 170,15,240,290 --labels mask.png --overlay check.jpg
  kerf segment cup.jpg --mask mask.png --background-point 200,290 --labels better.png
  kerf segment street.jpg --regions 12 --overlay regions.png --json
  kerf segment photos/ --cutout 'shop/{name}.jpg' --background white --crop --margin 20
  kerf segment images/ --coco boxes.json --coco-out masks.json --server kerf:50051)";

// Adds options under one heading of the help.
class Section {
 public:
  Section(CLI::App& app, const char* heading) : app_(app), heading_(heading) {}

  template <typename T>
  CLI::Option* Value(const char* name, const char* placeholder, T& value, const char* help) {
    return app_.add_option(name, value, help)
        ->option_text(placeholder)
        ->check([](const std::string& text) { return text.empty() ? "the value is empty" : ""; })
        ->group(heading_);
  }

  CLI::Option* Flag(const char* name, bool& value, const char* help) {
    return app_.add_flag(name, value, help)->option_text(" ")->group(heading_);
  }

  // Its values are collected afterwards, in order.
  void Hint(const char* name, const char* placeholder, const char* help) {
    app_.add_option(name)->description(help)->option_text(placeholder)->take_all()->group(heading_);
  }

 private:
  CLI::App& app_;
  const char* heading_;
};

void AddHints(CLI::App& app, Arguments& to) {
  Section hints(app, kHintsGroup);
  hints.Hint("--box", "X,Y,W,H", "A box around the object; one more for each further object");
  hints.Hint("--point", "X,Y", "A click on the object");
  hints.Hint("--background-point", "X,Y", "A click on the background");
  hints.Hint("--stroke", "X,Y,X,Y,...", "A line drawn on the object");
  hints.Hint("--background-stroke", "X,Y,X,Y,...", "A line drawn on the background");
  hints.Hint("--brush", "WIDTH", "Width of the clicks and strokes that follow [1]");
  hints.Hint("--trimap", "FILE", "Dark is background, light object, grey or clear unknown");
  hints.Flag("--opencv-mask", to.opencv_mask, "The trimap holds OpenCV's GrabCut labels, 0-3");
  hints.Hint("--mask", "FILE", "An earlier result to correct: PNG, or RLE or polygons in .json");
  hints.Hint("--object", "ID", "Begins an object, to which the following hints belong");
  hints.Flag("--main-object", to.main_object, "Cut out the main object, with no hint");
  hints.Flag("--stored-orientation", to.stored_orientation, "Ignore the EXIF orientation");
}

void AddMethod(CLI::App& app, Arguments& to) {
  Section method(app, "Method");
  method.Value("--method", "NAME", to.method,
               "auto; ncst, grabcut (objects); multi-component, map-ml (regions)");
  method.Value("--max-iterations", "N", to.max_iterations, "Cap on rounds [10]")
      ->check(CLI::Range(1, 1'000'000));
  method.Value("--smoothness", "X", to.smoothness, "Objects: 0-100, higher is rounder [1]")
      ->check(CLI::Range(0.0, 100.0));
  method.Value("--components", "N", to.components, "Objects: Gaussians in each mixture, 1-8 [5]")
      ->check(CLI::Range(1, 8));
  method.Flag("--no-overlap", to.no_overlap, "Objects: give a shared pixel to the smallest");
  CLI::Option* coarseness =
      method.Value("--coarseness", "X", to.coarseness, "Regions: 0 is finest and 1 coarsest [0.5]")
          ->check(CLI::Range(0.0, 1.0));
  method.Value("--regions", "N", to.region_count, "Regions: this many")
      ->check(CLI::Range(1, 65535))
      ->excludes(coarseness);
  method.Value("--gamma", "X", to.gamma, "multi-component and map-ml: the price of a border");
}

void AddOutputs(CLI::App& app, Arguments& to) {
  Section outputs(app, "Outputs");
  outputs.Value("--labels", "FILE", to.outputs[kLabels],
                "Grey PNG: 0/255 for an object, 16-bit numbers for regions");
  outputs.Value("--raw-labels", "FILE", to.outputs[kRawLabels], "The same, as bare bytes");
  outputs.Value("--alpha", "FILE", to.outputs[kAlpha], "The object's soft matte, as a grey PNG");
  CLI::Option* cutout = outputs.Value("--cutout", "FILE", to.outputs[kCutout],
                                      "The object alone: .png, .webp or .jpg");
  outputs.Value("--overlay", "FILE", to.outputs[kOverlay], "The result drawn on the image");
  outputs.Value("--format", "NAME", to.format, "png, webp or jpeg, where the name does not say")
      ->check(CLI::IsMember({"png", "webp", "jpeg", "jpg"}));
  outputs.Flag("--json", to.json, "Print each image's result on stdout, as one line");
  outputs.Flag("--rle", to.rle, "Add COCO's run-length encoding to the JSON");
  CLI::Option* polygons = outputs.Flag("--polygons", to.polygons, "Add outlines to the JSON");
  outputs.Value("--tolerance", "PIXELS", to.tolerance, "How far an outline may stray [1]")
      ->needs(polygons);
  outputs.Flag("-q,--quiet", to.quiet, "Print only errors and warnings on stderr");

  Section framing(app, "Cut-outs");
  framing.Value("--background", "COLOUR", to.background, "white, black, grey or #RRGGBB")
      ->needs(cutout);
  CLI::Option* crop = framing.Flag("--crop", to.crop, "Crop to the object")->needs(cutout);
  framing.Value("--margin", "PIXELS", to.margin, "Room around the cropped object [0]")->needs(crop);
  framing.Value("--max-size", "N|WxH", to.max_size, "Shrink to fit")->needs(cutout);
  framing.Value("--quality", "N", to.quality, "For WebP and JPEG, 1-100 [90]")
      ->check(CLI::Range(1, 100))
      ->needs(cutout);
}

void AddBatch(CLI::App& app, Arguments& to) {
  Section batch(app, "Many images (run the same command again to resume)");
  CLI::Option* coco = batch.Value("--coco", "FILE", to.coco, "Take boxes from this COCO file");
  CLI::Option* coco_out = batch.Value("--coco-out", "FILE", to.coco_out,
                                      "Write it here with masks added; may be the same file");
  coco_out->needs(coco);
  batch.Flag("--coco-area", to.coco_area, "Also replace each annotation's area with its mask's")
      ->needs(coco_out);
  batch.Value("--report", "FILE", to.report, "JSON Lines [kerf-report.jsonl beside the outputs]");
  batch.Flag("--redo", to.redo, "Do again what the report lists as done");
  batch.Value("-j,--jobs", "N", to.jobs, "Images in flight [16 with --server, else by CPU count]")
      ->check(CLI::Range(1, 1024));
}

Section AddConnection(CLI::App& app, Arguments& to, const char* server_help,
                      const char* timeout_help) {
  Section server(app, "Server");
  server.Value("--server", "HOST:PORT", to.client.server, server_help)->envname("KERF_SERVER");
  server.Value("--timeout", "SECONDS", to.timeout_seconds, timeout_help)
      ->check(CLI::Range(0.001, 1e6));
  server.Flag("--tls", to.client.tls, "Use TLS; implied by the next four");
  server.Value("--tls-ca", "FILE", to.client.tls_ca_file, "Authorities to trust [the system's]");
  server.Value("--tls-cert", "FILE", to.client.tls_cert_file, "Client certificate, for mutual TLS");
  server.Value("--tls-key", "FILE", to.client.tls_key_file, "Its private key");
  server.Value("--tls-server-name", "NAME", to.client.tls_server_name,
               "The name on the server's certificate [its host]");
  return server;
}

std::vector<HintArgument> HintsInOrder(const CLI::App& app) {
  std::vector<HintArgument> hints;
  std::map<const CLI::Option*, size_t> taken;
  for (const CLI::Option* option : app.parse_order()) {
    if (option->get_group() == kHintsGroup && option->get_expected_min() > 0) {
      hints.push_back({option->get_name(), option->results().at(taken[option]++)});
    }
  }
  return hints;
}

}  // namespace

std::variant<Arguments, int> ParseArguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app("Kerf cuts objects out of images, or divides them into regions.", "kerf");
  app.set_version_flag("--version", "kerf " KERF_VERSION);
  app.get_formatter()->column_width(35);
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return "kerf: " + std::string(error.what()) + " (see --help)\n";
  });

  CLI::App& segment = *app.add_subcommand("segment", "Segment images, here or on a server");
  segment.add_option("IMAGE", arguments.inputs, "Image files, folders of them, or - for stdin")
      ->option_text("...");
  segment.footer(kExamples);
  AddHints(segment, arguments);
  AddOutputs(segment, arguments);
  AddMethod(segment, arguments);
  AddBatch(segment, arguments);
  Section server = AddConnection(segment, arguments, "Or $KERF_SERVER [run in this process]",
                                 "For each image, retries included [300]");
  server.Value("--token-file", "FILE", arguments.token_file, "Holds a bearer token [$KERF_TOKEN]");
  server.Value("--request-id", "ID", arguments.request_id, "Names the call in the server's log");

  CLI::App& health = *app.add_subcommand("health", "Exit with 0 if a server is ready, else 1");
  AddConnection(health, arguments, "Or $KERF_SERVER [127.0.0.1:50051]", "[3]")
      .Flag("--live", arguments.liveness, "Ask whether it is alive, as it still is while draining");

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("segment or health");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitUsage;
  }
  if (health.parsed()) arguments.command = Arguments::Command::kHealth;
  if (arguments.timeout_seconds == 0) {
    arguments.timeout_seconds = health.parsed() ? kHealthTimeoutSeconds : kSegmentTimeoutSeconds;
  }
  arguments.hints = HintsInOrder(segment);
  return arguments;
}

}  // namespace kerf::command
