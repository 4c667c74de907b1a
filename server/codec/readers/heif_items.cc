// Walks a HEIF container's boxes to the data of each of its items.
#include <algorithm>
#include <map>
#include <string>

#include "server/codec/readers/bit_reader.h"
#include "server/codec/readers/coded_frames.h"
#include "server/codec/readers/reader.h"

namespace kerf {
namespace {

// Some boxes open with a version and flags.
constexpr size_t kVersionBytes = 4;

// Calls visit(contents) for each box of that type, from `offset` on.
template <class Visit>
void ForEachBox(std::string_view boxes, size_t offset, std::string_view type, Visit visit) {
  BitReader bits(boxes);
  for (bits.Bytes(offset); !bits.AtEnd();) {
    const uint64_t size = bits.Take(32);
    const std::string_view name = bits.Bytes(4);
    // A size of 0, which means all that is left, wraps round to more than that.
    const std::string_view contents = bits.Bytes(size == 1 ? bits.Take(64) - 16 : size - 8);
    if (name == type) visit(contents);
  }
}

class FrameFinder {
 public:
  // Like tiles may share their bytes, so items can add up to more than the file.
  explicit FrameFinder(std::string_view file)
      : file_(file), allowance_(2 * std::ssize(file) + (16 << 20)) {}

  double Find() {
    ForEachBox(file_, 0, "meta", [&](std::string_view meta) {
      ForEachBox(meta, kVersionBytes, "idat", [&](auto data) { inline_data_ = data; });
      ForEachBox(meta, kVersionBytes, "iinf", [&](auto list) { ReadTypes(list); });
      ForEachBox(meta, kVersionBytes, "iloc", [&](auto list) { ReadLocations(list); });
      ForEachBox(meta, kVersionBytes, "iprp", [&](auto properties) {
        ForEachBox(properties, 0, "ipco", [&](auto list) { ReadConfigurations(list); });
      });
    });
    return largest_;
  }

 private:
  void Note(double pixels) { largest_ = std::max(largest_, pixels); }

  void ReadTypes(std::string_view list) {
    const size_t count_bytes = list.starts_with('\0') ? 2 : 4;
    ForEachBox(list, kVersionBytes + count_bytes, "infe", [&](std::string_view entry) {
      BitReader bits(entry);
      const uint64_t version = bits.Take(32) >> 24;
      const uint64_t id = bits.Take(version > 2 ? 32 : 16);
      bits.Skip(16);  // Protection.
      types_.emplace(id, bits.Bytes(4));
    });
  }

  void ReadConfigurations(std::string_view list) {
    ForEachBox(list, 0, "av1C", [&](std::string_view box) {
      Note(LargestAv1Frame(box.substr(std::min<size_t>(4, box.size()))));
    });
    ForEachBox(list, 0, "hvcC", [&](std::string_view box) {
      BitReader bits(box);
      bits.Bytes(22);  // Copies of the stream's own settings.
      for (uint64_t arrays = bits.Take(8); arrays > 0; --arrays) {
        bits.Skip(8);  // The type of its units.
        for (uint64_t units = bits.Take(16); units > 0 && !bits.AtEnd(); --units) {
          Note(HevcFrame(bits.Bytes(bits.Take(16))));
        }
      }
    });
  }

  void ReadLocations(std::string_view list) {
    BitReader bits(list);
    const uint64_t version = bits.Take(32) >> 24;
    const uint64_t offset_bits = 8 * bits.Take(4);
    const uint64_t length_bits = 8 * bits.Take(4);
    const uint64_t base_bits = 8 * bits.Take(4);
    const uint64_t index_bits = bits.Take(4) * (version > 0 ? 8 : 0);
    const uint64_t id_bits = version < 2 ? 16 : 32;
    for (uint64_t items = bits.Take(id_bits); items > 0 && !bits.AtEnd(); --items) {
      const uint64_t id = bits.Take(id_bits);
      const std::string_view source = version > 0 && bits.Take(16) % 16 == 1 ? inline_data_ : file_;
      bits.Skip(16);  // Which file; libheif reads no other.
      const uint64_t base = bits.Take(base_bits);
      std::string data;
      for (uint64_t extents = bits.Take(16); extents > 0; --extents) {
        bits.Skip(index_bits);
        const uint64_t offset = std::min<uint64_t>(base + bits.Take(offset_bits), source.size());
        const std::string_view extent = source.substr(offset, bits.Take(length_bits));
        allowance_ -= std::ssize(extent) + 1;
        if (allowance_ < 0) throw BadFile("its items overlap too much");
        data += extent;
      }
      ReadItem(types_[id], data);
    }
  }

  void ReadItem(std::string_view type, std::string_view data) {
    BitReader bits(data);
    if (type == "av01") Note(LargestAv1Frame(data));
    while (type == "hvc1" && !bits.AtEnd()) Note(HevcFrame(bits.Bytes(bits.Take(32))));
    if (type == "grid" || type == "iovl") {
      const uint64_t side_bits = bits.Take(16) % 2 == 1 ? 32 : 16;
      bits.Skip(type == "grid" ? 16 : 64);  // Rows and columns, or a fill colour.
      const double width = bits.Take(side_bits);
      Note(width * bits.Take(side_bits));
    }
  }

  const std::string_view file_;
  int64_t allowance_;
  std::string_view inline_data_;
  std::map<uint64_t, std::string_view> types_;
  double largest_ = 0;
};

}  // namespace

double LargestHeifFrame(std::string_view file) { return FrameFinder(file).Find(); }

}  // namespace kerf
