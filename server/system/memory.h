// The process's resident memory, and the allocator's share in it.
#pragma once

#include <cstdint>

namespace kerf {

// A few microseconds. Thread-safe.
int64_t ResidentBytes();

// Has malloc keep up to `kept_bytes` of freed memory for the next request. By default it hands
// every image-sized block back, and the next request pays a page fault for each 4 KiB again.
void KeepFreedMemory(int64_t kept_bytes, int workers);

// Where the kernel allows it. Fresh memory otherwise takes a quarter of a large request's time.
void PutImagesInHugePages();

// Hands freed memory back if more than `threshold` is resident. Returns what is resident then.
int64_t TrimMemoryAbove(int64_t threshold);

}  // namespace kerf
