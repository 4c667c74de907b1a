#include "server/system/memory.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <memory>
#include <opencv2/core/mat.hpp>

namespace kerf {
namespace {

constexpr size_t kHugePageBytes = 2 << 20;

// OpenCV's own allocator, which also frees what this one returns.
class HugePageAllocator final : public cv::MatAllocator {
 public:
  cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, size_t* step,
                         cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    cv::UMatData* block = inner_->allocate(dims, sizes, type, data, step, access, usage);
    void* start = block->data;
    size_t bytes = block->size;
    if (std::align(kHugePageBytes, kHugePageBytes, start, bytes) != nullptr) {
      madvise(start, bytes - bytes % kHugePageBytes, MADV_HUGEPAGE);
    }
    return block;
  }
  bool allocate(cv::UMatData* block, cv::AccessFlag access,
                cv::UMatUsageFlags usage) const override {
    return inner_->allocate(block, access, usage);
  }
  void deallocate(cv::UMatData* block) const override { inner_->deallocate(block); }

 private:
  const cv::MatAllocator* inner_ = cv::Mat::getStdAllocator();
};

}  // namespace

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

void PutImagesInHugePages() {
  static auto* const allocator = new HugePageAllocator;  // Threads may allocate until the very end.
  cv::Mat::setDefaultAllocator(allocator);
}

int64_t TrimMemoryAbove(int64_t threshold) {
  const int64_t resident = ResidentBytes();
  if (resident <= threshold) return resident;
  malloc_trim(0);
  return ResidentBytes();
}

}  // namespace kerf
