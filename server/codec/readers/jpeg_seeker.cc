#include "server/codec/readers/jpeg_seeker.h"

#include <cstdio>  // jpeglib.h needs FILE.
// clang-format off
#include <jpeglib.h>
// clang-format on

#include <numeric>

#include "server/codec/bytes.h"

namespace kerf {
namespace {

constexpr uint32_t kFirstRestart = 0xFF00 + JPEG_RST0;
constexpr uint32_t kRestartCodes = 8;

// Where the next marker starts, if it is a restart marker.
std::optional<size_t> FindRestart(std::string_view scan, size_t from) {
  for (size_t at = from; (at = scan.find('\xFF', at)) < scan.size() - 1; ++at) {
    const uint32_t code = Big16(scan, at);
    if (code - kFirstRestart < kRestartCodes) return at;
    if (code != 0xFF00 && code != 0xFFFF) break;
  }
  return std::nullopt;
}

// Counts the restart markers from 0 again, `dropped` of them having been cut off.
void Renumber(std::string& file, size_t scan_start, int dropped) {
  for (auto at = FindRestart(file, scan_start); at; at = FindRestart(file, *at + 2)) {
    file[*at + 1] = static_cast<char>(JPEG_RST0 + (Big16(file, *at) - dropped) % kRestartCodes);
  }
}

// False unless plain segments lead up to the frame's.
bool SetHeight(std::string& header, int height) {
  for (size_t at = 2; at + 7 <= header.size(); at += 2 + Big16(header, at + 2)) {
    const uint32_t code = Big16(header, at);
    if (code == 0xFFC0 || code == 0xFFC1) {
      header[at + 5] = static_cast<char>(height >> 8);
      header[at + 6] = static_cast<char>(height);
      return true;
    }
    if (code != 0xFFC4 && (code < 0xFFDB || code == 0xFFFF)) break;
  }
  return false;
}

}  // namespace

JpegSeeker::JpegSeeker(std::string_view file, const jpeg_decompress_struct& jpeg)
    : jpeg_(jpeg),
      header_(file.substr(0, file.size() - jpeg.src->bytes_in_buffer)),
      scan_(file.substr(header_.size())),
      unit_height_(DCTSIZE * (jpeg.comps_in_scan == 1 ? 1 : jpeg.max_v_samp_factor)),
      walker_(scan_) {
  if (jpeg.restart_interval > 0) return;
  const auto table = [&](const JHUFF_TBL* given) {
    return &tables_.try_emplace(given, std::span(given->bits).last<16>(), given->huffval)
                .first->second;
  };
  for (const int index : std::span(jpeg.MCU_membership, jpeg.blocks_in_MCU)) {
    const jpeg_component_info& component = *jpeg.cur_comp_info[index];
    unit_.push_back({index, table(jpeg.dc_huff_tbl_ptrs[component.dc_tbl_no]),
                     table(jpeg.ac_huff_tbl_ptrs[component.ac_tbl_no])});
  }
}

bool JpegSeeker::Advance() {
  const int interval = static_cast<int>(jpeg_.restart_interval);
  const int row_units = static_cast<int>(jpeg_.MCUs_per_row);
  // To the next row that opens with a restart.
  const int common = std::gcd(interval, row_units);
  unit_row_ += interval == 0 ? 1 : interval / common;
  if (FirstExactRow() >= static_cast<int>(jpeg_.image_height)) return false;
  if (interval == 0) return walker_.Skip(unit_, row_units);
  for (int i = 0; i < row_units / common; ++i, ++restarts_) {
    const std::optional<size_t> marker = FindRestart(scan_, 0);
    if (!marker) return false;
    scan_.remove_prefix(*marker + 2);
  }
  return true;
}

std::optional<JpegTail> JpegSeeker::Cut() const {
  const bool has_restarts = jpeg_.restart_interval > 0;
  const int filler_rows = has_restarts ? 0 : 1;
  JpegTail tail = {std::string(header_), (unit_row_ - filler_rows) * unit_height_};
  if (tail.top <= 0 || !SetHeight(tail.file, jpeg_.image_height - tail.top)) return std::nullopt;
  if (has_restarts) {
    tail.file += scan_;
    Renumber(tail.file, header_.size(), restarts_);
  } else if (!walker_.Resume(unit_, jpeg_.MCUs_per_row, tail.file)) {
    return std::nullopt;
  }
  return tail;
}

}  // namespace kerf
