#include "server/system/memory.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

namespace kerf {

int64_t ResidentBytes() {
  static const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  std::array<char, 128> text{};
  if (pread(file, text.data(), text.size() - 1, 0) <= 0) return 0;
  char* second_field = nullptr;
  std::strtoll(text.data(), &second_field, 10);
  return std::strtoll(second_field, nullptr, 10) * sysconf(_SC_PAGESIZE);
}

void KeepFreedMemory(int64_t kept_bytes, int workers) {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(std::min<int64_t>(kept_bytes / workers, INT_MAX)));
  // Workers that share an arena queue for its lock, but every arena keeps a peak of its own.
  mallopt(M_ARENA_MAX, 2 * workers);
}

int64_t TrimMemoryAbove(int64_t threshold) {
  const int64_t resident = ResidentBytes();
  if (resident <= threshold) return resident;
  malloc_trim(0);
  return ResidentBytes();
}

}  // namespace kerf
