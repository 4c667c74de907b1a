#include "tests/fuzz/any_request.h"

#include <fuzzer/FuzzedDataProvider.h>

#include <array>
#include <limits>
#include <opencv2/core.hpp>
#include <vector>

#include "core/shapes/rle.h"
#include "server/codec/encode.h"
#include "server/job/convert.h"

namespace kerf {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Each draw takes a byte or two, and gives its plainest answer once the bytes have run out.
class RequestMaker {
 public:
  explicit RequestMaker(std::span<const uint8_t> bytes) : bytes_(bytes.data(), bytes.size()) {}

  v1::SegmentStreamRequest Make() {
    v1::SegmentStreamRequest call;
    v1::SegmentRequest& request = *call.mutable_request();
    SetImage(*request.mutable_image()->mutable_raw());
    const bool objects = !OneIn(4);
    SetOutputs(objects || Rarely(), *request.mutable_outputs());
    if (OneIn(4)) call.set_preview_side(Count(40));
    if (objects) {
      SetObjects(*request.mutable_objects());
    } else {
      SetRegions(*request.mutable_regions());
    }
    return call;
  }

 private:
  int UpTo(int most) { return bytes_.ConsumeIntegralInRange(0, most); }
  bool OneIn(int chances) { return UpTo(chances - 1) == chances - 1; }
  bool Rarely() { return OneIn(64); }

  uint32_t Count(int most) {
    if (!Rarely()) return UpTo(most);
    return bytes_.PickValueInArray<uint32_t>({100, 101, 256, 65535, 65536, 1U << 31, ~0U});
  }

  // Falls on pixels' corners and centres as well as between them.
  double Number(double least, double most) {
    if (!Rarely()) return least + UpTo(static_cast<int>(4 * (most - least))) / 4.0;
    return bytes_.PickValueInArray<double>(
        {0, -1, 5e-324, 1e-9, 100, 1e5, 1e9, -1e9, 9e11, 1e300, kInfinity, -kInfinity, kNan});
  }

  template <class Enum>
  Enum Choice(Enum last) {
    return static_cast<Enum>(Rarely() ? last + 1 : UpTo(last));
  }

  double X() { return Number(-1, size_.width + 1); }
  double Y() { return Number(-1, size_.height + 1); }

  cv::Rect Patch() {
    const cv::Point corner(UpTo(size_.width - 1), UpTo(size_.height - 1));
    return {corner.x, corner.y, 1 + UpTo(size_.width - 1 - corner.x),
            1 + UpTo(size_.height - 1 - corner.y)};
  }

  // Flat rectangles on a flat ground.
  template <class Draw>
  cv::Mat Patches(int type, Draw colour) {
    cv::Mat image(size_, type, colour());
    for (int count = UpTo(4); count > 0; --count) {
      const cv::Rect patch = Patch();
      image(patch) = colour();
    }
    return image;
  }

  cv::Mat1b Marks(const std::vector<double>& levels) {
    return Patches(CV_8UC1, [&] { return cv::Scalar(levels[UpTo(levels.size() - 1)]); });
  }

  void SetImage(v1::RawPixels& raw) {
    // The larger ones are past the methods' working grids, or long and thin.
    const int longest = OneIn(16) ? 255 : OneIn(4) ? 3 : 40;
    size_ = {1 + UpTo(longest), 1 + UpTo(longest)};
    if (Rarely()) size_ = OneIn(2) ? cv::Size(20'000, 1 + UpTo(2)) : cv::Size(1 + UpTo(2), 20'000);
    constexpr std::array kChannels = {3, 1, 3, 4, 3, 4, 3};
    raw.set_layout(Choice(v1::PixelLayout_MAX));
    cv::Mat pixels = Patches(CV_8UC(kChannels.at(raw.layout())), [&] {
      return cv::Scalar{1.0 * UpTo(255), 1.0 * UpTo(255), 1.0 * UpTo(255), 255.0 - 85 * UpTo(3)};
    });
    if (OneIn(2)) {
      cv::Mat grain(size_, pixels.type());
      cv::RNG(UpTo(255)).fill(grain, cv::RNG::UNIFORM, 0, 2 << UpTo(7));
      cv::bitwise_xor(pixels, grain, pixels);
    }
    raw.set_width(Rarely() ? Count(2) : size_.width);
    raw.set_height(Rarely() ? Count(2) : size_.height);
    raw.set_data(RawBytes(pixels));
  }

  void SetOutputs(bool objects, v1::Outputs& outputs) {
    outputs.set_labels_raw(true);
    outputs.set_labels_png(OneIn(4));
    outputs.set_rle(OneIn(4));
    if (OneIn(4)) outputs.mutable_polygons()->set_tolerance(OneIn(2) ? Number(0, 8) : 0);
    if (OneIn(8)) outputs.mutable_overlay()->set_format(Choice(v1::ImageFormat_MAX));
    if (!objects) return;
    outputs.set_confidence(OneIn(4));
    outputs.set_alpha_png(OneIn(4));
    if (!OneIn(4)) return;
    v1::CutoutOptions& cutout = *outputs.mutable_cutout();
    cutout.set_format(Choice(v1::ImageFormat_MAX));
    if (OneIn(2)) cutout.mutable_background()->set_red(Count(255));
    cutout.set_crop(OneIn(2));
    if (cutout.crop()) cutout.set_margin(Count(20));
    if (OneIn(2)) cutout.set_max_width(Count(40));
    if (OneIn(2)) cutout.set_max_height(Count(40));
    cutout.set_quality(Count(100));
  }

  void SetRegions(v1::RegionsTask& task) {
    task.set_method(Choice(v1::RegionMethod_MAX));
    task.set_max_iterations(Count(3));
    if (OneIn(2)) task.set_coarseness(Number(0, 8) / 8);
    if (OneIn(4)) task.set_region_count(Count(40));
    if (OneIn(2)) task.set_gamma(Number(0, 4000));
  }

  void SetObjects(v1::ObjectsTask& task) {
    task.set_method(Choice(v1::ObjectMethod_MAX));
    task.set_max_iterations(Count(3));
    task.set_components(Count(8));
    if (OneIn(4)) task.set_smoothness(Number(0, 4));
    task.set_no_overlap(OneIn(2));
    for (int count = OneIn(4) ? UpTo(3) : 1; count > 0; --count) SetTarget(*task.add_targets());
  }

  void SetTarget(v1::Target& target) {
    if (OneIn(2)) {
      v1::Box& box = *target.mutable_box();
      box.set_x(Number(-1, size_.width / 2.0));
      box.set_y(Number(-1, size_.height / 2.0));
      box.set_width(Number(0.25, size_.width + 2));
      box.set_height(Number(0.25, size_.height + 2));
    }
    if (OneIn(3)) {
      target.set_trimap_is_opencv_mask(OneIn(4));
      target.set_trimap(EncodeGreyPng(target.trimap_is_opencv_mask() ? Marks({2, 0, 1, 3})
                                                                     : Marks({128, 0, 255})));
    }
    for (int count = OneIn(2) ? UpTo(4) : 0; count > 0; --count) SetStroke(*target.add_strokes());
    if (OneIn(4)) SetMask(*target.mutable_earlier_mask());
  }

  void SetStroke(v1::Stroke& stroke) {
    stroke.set_background(OneIn(2));
    stroke.set_width(Number(0, 8));
    for (int count = Rarely() ? 0 : 1 + UpTo(2); count > 0; --count) {
      v1::Point& point = *stroke.add_points();
      point.set_x(X());
      point.set_y(Y());
    }
  }

  void SetMask(v1::Mask& mask) {
    if (OneIn(3)) {
      mask.set_png(EncodeGreyPng(Marks({0, 255})));
    } else if (OneIn(2)) {
      *mask.mutable_rle() = ToProto(MaskToRle(Marks({0, 255})), size_);
    } else {
      for (int count = 1 + UpTo(1); count > 0; --count) {
        v1::Polygon& piece = *mask.mutable_polygons()->add_pieces();
        SetRing(*piece.mutable_outline());
        if (OneIn(4)) SetRing(*piece.add_holes());
      }
    }
  }

  void SetRing(v1::Ring& ring) {
    for (int i = 0, count = Rarely() ? UpTo(7) : 6 + 2 * UpTo(3); i < count; ++i) {
      ring.add_xy(i % 2 == 0 ? X() : Y());
    }
  }

  FuzzedDataProvider bytes_;
  cv::Size size_;
};

}  // namespace

v1::SegmentStreamRequest AnyRequest(std::span<const uint8_t> bytes) {
  return RequestMaker(bytes).Make();
}

}  // namespace kerf
