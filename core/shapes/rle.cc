#include "core/shapes/rle.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <opencv2/core.hpp>

#include "absl/strings/str_format.h"
#include "core/shapes/runs.h"

namespace kerf {
namespace {

// The compressed string holds each number five bits to a character, lowest first, in two's
// complement. From the fourth count on, the number is the difference from the count two before.
constexpr int kFirstCharacter = '0';
constexpr int kDigitBits = 5;
constexpr int kDigitMask = 0x1F;
constexpr int kSignBit = 0x10;
constexpr int kMoreBit = 0x20;
constexpr size_t kPlainCounts = 3;

// Calls visit(x, y) for each pixel whose label is not that of the pixel above. Reading by rows
// spares a transposition, and nearly all of a row equals the one above.
template <class Pixel, class Visit>
void ForEachChange(const cv::Mat_<Pixel>& labels, const Context& context, Visit visit) {
  constexpr int kStep = 16 / sizeof(Pixel);
  for (int y = 1; y < labels.rows; ++y) {
    if (y % 64 == 0) context.Checkpoint();
    const Pixel* const row = labels[y];
    const Pixel* const above = labels[y - 1];
    for (int begin = 0; begin < labels.cols; begin += kStep) {
      if (begin + kStep <= labels.cols && std::memcmp(row + begin, above + begin, 16) == 0)
        continue;
      for (int x = begin; x < std::min(labels.cols, begin + kStep); ++x) {
        if (LabelOf(row[x]) != LabelOf(above[x])) visit(x, y);
      }
    }
  }
}

// Encodes the labels from `first` to count - 1.
template <class Pixel>
std::vector<RleCounts> Encode(const cv::Mat_<Pixel>& labels, int first, int count,
                              const Context& context) {
  // A counting sort of the changes by column.
  std::vector<size_t> ends(labels.cols + 1);
  ForEachChange(labels, context, [&](int x, int) { ++ends[x + 1]; });
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<int> change_rows(ends.back());
  ForEachChange(labels, context, [&](int x, int y) { change_rows[ends[x]++] = y; });

  std::vector<RleCounts> counts(count);
  std::vector<uint32_t> covered(count);
  const auto end_run = [&](int label, uint32_t position) {
    if (label < first) return;
    counts[label].push_back(position - covered[label]);
    covered[label] = position;
  };
  int current = -1;
  const auto enter = [&](int x, int y) {
    const int label = LabelOf(labels(y, x));
    if (label == current) return;
    const uint32_t position = static_cast<uint32_t>(x) * labels.rows + y;
    end_run(current, position);
    end_run(label, position);
    current = label;
  };
  size_t change = 0;
  for (int x = 0; x < labels.cols; ++x) {
    if (x % 64 == 0) context.Checkpoint();
    enter(x, 0);
    for (; change < ends[x]; ++change) enter(x, change_rows[change]);
  }
  for (int label = first; label < count; ++label) end_run(label, labels.total());
  return counts;
}

absl::Status Malformed(const char* fault, size_t position) {
  return absl::InvalidArgumentError(
      absl::StrFormat("the compressed counts are not COCO's: %s at character %d", fault, position));
}

}  // namespace

RleCounts MaskToRle(const cv::Mat1b& mask, const Context& context) {
  return std::move(Encode(mask, 1, 2, context)[1]);
}

std::vector<RleCounts> RegionsToRle(const cv::Mat1w& labels, int count, const Context& context) {
  return Encode(labels, 0, count, context);
}

absl::StatusOr<cv::Mat1b> RleToMask(const RleCounts& counts, cv::Size size) {
  const int64_t total = std::accumulate(counts.begin(), counts.end(), int64_t{0});
  if (size.empty() || total != int64_t{size.width} * size.height) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the counts add up to %d, but %dx%d is %d pixels", total, size.width,
                        size.height, int64_t{size.width} * size.height));
  }
  // Marks where each run starts, then carries the marks down the columns a whole row at a time.
  cv::Mat1b mask = cv::Mat1b::zeros(size);
  int64_t begin = 0;
  for (size_t run = 0; run < counts.size(); begin += counts[run++]) {
    if (run % 2 == 0) continue;
    const int64_t end = begin + counts[run];
    for (int64_t at = begin; at < end; at = (at / size.height + 1) * size.height) {
      mask(at % size.height, at / size.height) ^= 255;
    }
    if (end > begin && end % size.height != 0) mask(end % size.height, end / size.height) ^= 255;
  }
  for (int y = 1; y < size.height; ++y) cv::bitwise_xor(mask.row(y - 1), mask.row(y), mask.row(y));
  return mask;
}

std::string CompressRle(const RleCounts& counts) {
  std::string text;
  for (size_t index = 0; index < counts.size(); ++index) {
    int64_t rest = int64_t{counts[index]} - (index < kPlainCounts ? 0 : counts[index - 2]);
    for (bool more = true; more;) {
      const int digit = rest & kDigitMask;
      rest >>= kDigitBits;
      more = rest != ((digit & kSignBit) != 0 ? -1 : 0);
      text.push_back(static_cast<char>(kFirstCharacter + digit + (more ? kMoreBit : 0)));
    }
  }
  return text;
}

absl::StatusOr<RleCounts> DecompressRle(std::string_view text) {
  constexpr int kMostBits = 35;
  RleCounts counts;
  int64_t value = 0;
  int bits = 0;
  for (size_t position = 0; position < text.size(); ++position) {
    const int code = text[position] - kFirstCharacter;
    if (code < 0 || code >= 2 * kMoreBit) return Malformed("an invalid character", position);
    if (bits == kMostBits) return Malformed("too long a number", position);
    value |= int64_t{code & kDigitMask} << bits;
    bits += kDigitBits;
    if ((code & kMoreBit) != 0) continue;
    if ((code & kSignBit) != 0) value -= int64_t{1} << bits;
    if (counts.size() >= kPlainCounts) value += counts[counts.size() - 2];
    if (value < 0 || value > UINT32_MAX) return Malformed("a count out of range", position);
    counts.push_back(value);
    value = 0;
    bits = 0;
  }
  if (bits != 0) return Malformed("an unfinished number", text.size());
  return counts;
}

}  // namespace kerf
