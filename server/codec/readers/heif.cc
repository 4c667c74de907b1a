// HEIC and AVIF, straight from libheif, since libvips gives no say over its threads.
#include <libheif/heif.h>

#include <mutex>

#include "server/codec/colour.h"
#include "server/codec/owned.h"
#include "server/codec/readers/coded_frames.h"
#include "server/codec/readers/reader.h"

namespace kerf {
namespace {

void Check(const heif_error& error) {
  if (error.code == heif_error_Ok) return;
  throw BadFile(error.subcode == heif_suberror_End_of_data ? kTruncated : error.message);
}

// The container's rotation is part of decoding, so these have no other, stored orientation.
class HeifReader : public Reader {
 public:
  HeifReader(std::string_view file, bool is_av1) : is_av1_(is_av1) {
    static std::once_flag started;
    std::call_once(started, [] { heif_init(nullptr); });
    container_.reset(heif_context_alloc());
    heif_context_set_max_decoding_threads(container_.get(), 0);
    Check(heif_context_read_from_memory_without_copy(container_.get(), file.data(), file.size(),
                                                     nullptr));
    heif_image_handle* image = nullptr;
    Check(heif_context_get_primary_image_handle(container_.get(), &image));
    image_.reset(image);
    header_.size = {heif_image_handle_get_width(image), heif_image_handle_get_height(image)};
    header_.has_alpha = heif_image_handle_has_alpha_channel(image);
    header_.premultiplied = header_.has_alpha && heif_image_handle_is_premultiplied_alpha(image);
    header_.lossy = true;
    header_.icc_profile = Profile();
    // The decoder's frame, libheif's copy, planar RGB, and interleaved RGB before and after
    // turning; all of the frame before any crop.
    const double coded_pixels = LargestHeifFrame(file);
    const int sample_bytes = heif_image_handle_get_luma_bits_per_pixel(image) > 8 ? 2 : 1;
    header_.work_bytes =
        std::max(header_.Pixels(), coded_pixels) * header_.Channels() * 5 * sample_bytes +
        2.0 * file.size() + (16 << 20);
  }

  void Read(const RowSink& sink) override {
    const Owned<heif_decoding_options, heif_decoding_options_free> options(
        heif_decoding_options_alloc());
    options->convert_hdr_to_8bit = 1;
    const heif_chroma chroma =
        header_.has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    // The other AV1 decoder, dav1d, starts a thread for each of the host's cores.
    if (is_av1_) options->decoder_id = "aom";
    heif_image* decoded = nullptr;
    Check(heif_decode_image(image_.get(), &decoded, heif_colorspace_RGB, chroma, options.get()));
    const Owned<heif_image, heif_image_release> owner(decoded);
    const cv::Size size(heif_image_get_width(decoded, heif_channel_interleaved),
                        heif_image_get_height(decoded, heif_channel_interleaved));
    if (size != header_.size) throw BadFile("its header and its pixel data disagree on the size");
    int stride = 0;
    uint8_t* const pixels = heif_image_get_plane(decoded, heif_channel_interleaved, &stride);
    sink(0, cv::Mat(size, header_.RowType(), pixels, stride));
  }

 private:
  std::string Profile() const {
    std::string profile(heif_image_handle_get_raw_color_profile_size(image_.get()), '\0');
    if (!profile.empty()) {
      Check(heif_image_handle_get_raw_color_profile(image_.get(), profile.data()));
      return profile;
    }
    heif_color_profile_nclx* codes = nullptr;
    heif_image_handle_get_nclx_color_profile(image_.get(), &codes);
    const Owned<heif_color_profile_nclx, heif_nclx_color_profile_free> owner(codes);
    if (codes == nullptr ||
        (codes->color_primaries != heif_color_primaries_SMPTE_EG_432_1 &&
         codes->color_primaries != heif_color_primaries_ITU_R_BT_2020_2_and_2100_0)) {
      return profile;
    }
    return ProfileWithPrimaries({codes->color_primary_red_x, codes->color_primary_red_y},
                                {codes->color_primary_green_x, codes->color_primary_green_y},
                                {codes->color_primary_blue_x, codes->color_primary_blue_y});
  }

  bool is_av1_;
  Owned<heif_context, heif_context_free> container_;
  Owned<heif_image_handle, heif_image_handle_release> image_;
};

}  // namespace

std::unique_ptr<Reader> OpenHeif(std::string_view file, bool is_av1) {
  return std::make_unique<HeifReader>(file, is_av1);
}

}  // namespace kerf
