// Has the server named by the argument divide a half black, half white picture into its regions.
#include <iostream>

#include "client/client.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto client = kerf::Client::Create({.server = argv[1]});
  if (!client.ok()) return 1;
  constexpr size_t kSide = 64;
  kerf::v1::SegmentRequest request;
  kerf::v1::RawPixels& raw = *request.mutable_image()->mutable_raw();
  raw.set_width(kSide);
  raw.set_height(kSide);
  raw.set_layout(kerf::v1::PIXEL_LAYOUT_GREY);
  raw.set_data(std::string(kSide * kSide / 2, '\0') + std::string(kSide * kSide / 2, '\xff'));
  const auto result = (*client)->Segment(request);
  const int regions = result.ok() ? result->regions().segments_size() : 0;
  std::cout << result.status() << ": " << regions << " regions\n";
  return regions == 2 ? 0 : 1;
}
