// HEIC and AVIF, straight from libheif, since libvips gives no say over its threads.
#include <libheif/heif.h>

#include "server/codec/colour.h"
#include "server/codec/readers/coded_frames.h"
#include "server/codec/readers/late_library.h"
#include "server/codec/readers/reader.h"

namespace kerf {
namespace {

const LateLibrary& Heif() {
  static const LateLibrary library = [] {
    const LateLibrary heif("libheif.so.1");
    KERF_LATE(heif, heif_init)(nullptr);
    return heif;
  }();
  return library;
}

#define KERF_HEIF(function) KERF_LATE(Heif(), function)

struct Release {
  void operator()(heif_context* object) const { KERF_HEIF(heif_context_free)(object); }
  void operator()(heif_image_handle* object) const { KERF_HEIF(heif_image_handle_release)(object); }
  void operator()(heif_image* object) const { KERF_HEIF(heif_image_release)(object); }
  void operator()(heif_decoding_options* object) const {
    KERF_HEIF(heif_decoding_options_free)(object);
  }
  void operator()(heif_color_profile_nclx* object) const {
    KERF_HEIF(heif_nclx_color_profile_free)(object);
  }
};

template <class Object>
using Held = std::unique_ptr<Object, Release>;

void Check(const heif_error& error) {
  if (error.code == heif_error_Ok) return;
  throw BadFile(error.subcode == heif_suberror_End_of_data ? kTruncated : error.message);
}

// The container's rotation is part of decoding, so these have no other, stored orientation.
class HeifReader : public Reader {
 public:
  HeifReader(std::string_view file, bool is_av1) : is_av1_(is_av1) {
    container_.reset(KERF_HEIF(heif_context_alloc)());
    KERF_HEIF(heif_context_set_max_decoding_threads)(container_.get(), 0);
    Check(KERF_HEIF(heif_context_read_from_memory_without_copy)(container_.get(), file.data(),
                                                                file.size(), nullptr));
    heif_image_handle* image = nullptr;
    Check(KERF_HEIF(heif_context_get_primary_image_handle)(container_.get(), &image));
    image_.reset(image);
    header_.size = {KERF_HEIF(heif_image_handle_get_width)(image),
                    KERF_HEIF(heif_image_handle_get_height)(image)};
    header_.has_alpha = KERF_HEIF(heif_image_handle_has_alpha_channel)(image);
    header_.premultiplied =
        header_.has_alpha && KERF_HEIF(heif_image_handle_is_premultiplied_alpha)(image);
    header_.lossy = true;
    header_.icc_profile = Profile();
    // The decoder's frame, libheif's copy, planar RGB, and interleaved RGB before and after
    // turning; all of the frame before any crop.
    const double coded_pixels = LargestHeifFrame(file);
    const int sample_bytes =
        KERF_HEIF(heif_image_handle_get_luma_bits_per_pixel)(image) > 8 ? 2 : 1;
    header_.work_bytes =
        std::max(header_.Pixels(), coded_pixels) * header_.Channels() * 5 * sample_bytes +
        2.0 * file.size() + (16 << 20);
  }

  void Read(const RowSink& sink) override {
    const Held<heif_decoding_options> options(KERF_HEIF(heif_decoding_options_alloc)());
    options->convert_hdr_to_8bit = 1;
    const heif_chroma chroma =
        header_.has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    // The other AV1 decoder, dav1d, starts a thread for each of the host's cores.
    if (is_av1_) options->decoder_id = "aom";
    heif_image* decoded = nullptr;
    Check(KERF_HEIF(heif_decode_image)(image_.get(), &decoded, heif_colorspace_RGB, chroma,
                                       options.get()));
    const Held<heif_image> owner(decoded);
    const cv::Size size(KERF_HEIF(heif_image_get_width)(decoded, heif_channel_interleaved),
                        KERF_HEIF(heif_image_get_height)(decoded, heif_channel_interleaved));
    if (size != header_.size) throw BadFile("its header and its pixel data disagree on the size");
    int stride = 0;
    uint8_t* const pixels =
        KERF_HEIF(heif_image_get_plane)(decoded, heif_channel_interleaved, &stride);
    sink(0, cv::Mat(size, header_.RowType(), pixels, stride));
  }

 private:
  std::string Profile() const {
    std::string profile(KERF_HEIF(heif_image_handle_get_raw_color_profile_size)(image_.get()),
                        '\0');
    if (!profile.empty()) {
      Check(KERF_HEIF(heif_image_handle_get_raw_color_profile)(image_.get(), profile.data()));
      return profile;
    }
    heif_color_profile_nclx* codes = nullptr;
    KERF_HEIF(heif_image_handle_get_nclx_color_profile)(image_.get(), &codes);
    const Held<heif_color_profile_nclx> owner(codes);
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
  Held<heif_context> container_;
  Held<heif_image_handle> image_;
};

}  // namespace

std::unique_ptr<Reader> OpenHeif(std::string_view file, bool is_av1) {
  return std::make_unique<HeifReader>(file, is_av1);
}

}  // namespace kerf
