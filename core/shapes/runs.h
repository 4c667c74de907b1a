// Walks a row of a mask or a label map a run at a time, a machine word at a step.
#pragma once

#include <cstdint>
#include <cstring>

namespace kerf {

// A mask's segment is label 1, whatever its non-zero values.
inline int LabelOf(uint8_t mask_value) { return mask_value != 0; }
inline int LabelOf(uint16_t label) { return label; }

// Calls visit(begin, end, label) for each longest run of one label, from left to right.
template <class Pixel, class Visit>
void ForEachRun(const Pixel* row, int width, Visit visit) {
  constexpr int kStep = 16 / sizeof(Pixel);
  for (int begin = 0, end = 1; begin < width; begin = end++) {
    const int label = LabelOf(row[begin]);
    while (end + kStep <= width && std::memcmp(row + end - 1, row + end, 16) == 0) end += kStep;
    while (end < width && LabelOf(row[end]) == label) ++end;
    visit(begin, end, label);
  }
}

}  // namespace kerf
