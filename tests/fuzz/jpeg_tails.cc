#include "tests/fuzz/jpeg_tails.h"

#include <cstdio>  // jpeglib.h needs FILE.
// clang-format off
#include <jpeglib.h>
// clang-format on

#include "server/codec/bytes.h"
#include "server/codec/decode.h"
#include "server/codec/owned.h"
#include "server/codec/readers/jpeg_seeker.h"
#include "tests/fuzz/require.h"

namespace kerf {

void CheckJpegTails(std::string_view file) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.emit_message = [](j_common_ptr, int) {};
  jpeg_create_decompress(&jpeg);
  const Owned<jpeg_decompress_struct, jpeg_destroy_decompress> owner(&jpeg);
  jpeg_mem_src(&jpeg, Unsigned(file), file.size());
  jpeg_read_header(&jpeg, TRUE);
  if (jpeg_has_multiple_scans(&jpeg) || jpeg.arith_code) return;
  jpeg_start_decompress(&jpeg);

  DecodeOptions options;
  options.stored_orientation = true;
  const cv::Mat3b whole = DecodeImage(file, options).value().rgb;
  JpegSeeker seeker(file, jpeg);
  constexpr int kMostCuts = 8;
  for (int cuts = 0; cuts < kMostCuts && seeker.Advance(); ++cuts) {
    const std::optional<JpegTail> tail = seeker.Cut();
    if (!tail) continue;
    const absl::StatusOr<Picture> lower = DecodeImage(tail->file, options);
    Require(lower.ok(), "a JPEG's tail decodes: " + lower.status().ToString());
    const int first = seeker.FirstExactRow();
    Require(Same(lower->rgb.rowRange(first - tail->top, lower->rgb.rows),
                 whole.rowRange(first, whole.rows)),
            "a JPEG's tail has the same pixels");
  }
}

}  // namespace kerf
