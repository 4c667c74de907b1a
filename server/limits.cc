#include "server/limits.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_format.h"
#include "server/system/cgroup.h"

namespace kerf {
namespace {

// Code, stacks and the libraries' own state.
constexpr int64_t kProgramBytes = 64 * kMiB;
// Enough for a 100-megapixel photograph on two workers.
constexpr int64_t kDefaultBytesPerWorker = 2048 * kMiB;
constexpr int64_t kLeastRunBytes = 16 * kMiB;

int UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

Limits Limits::ForThisMachine() {
  const CgroupLimits cgroup = ReadCgroupLimits();
  const int cores = UsableCores();
  Limits limits;
  limits.workers = std::clamp(static_cast<int>(cgroup.cpus.value_or(cores)), 1, cores);
  const int64_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (cgroup.memory_bytes) {
    // The cgroup is also charged for socket buffers and page tables.
    limits.memory_bytes = std::min(*cgroup.memory_bytes, physical) / 10 * 9;
  } else {
    limits.memory_bytes =
        std::min(physical / 2, std::max(2, limits.workers) * kDefaultBytesPerWorker);
  }
  return limits;
}

absl::Status Limits::Validate() const {
  if (workers < 1 || max_queue < 1) {
    return absl::InvalidArgumentError("there must be at least one worker and one place to queue");
  }
  if (RequestBytes() <= 0 || MemoryShares(*this).run_bytes < kLeastRunBytes) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "a memory budget of %s leaves no room for jobs beside uploads of up to %s: raise "
        "--memory-budget or lower --max-request-bytes",
        FormatBytes(memory_bytes), FormatBytes(RequestBytes())));
  }
  return absl::OkStatus();
}

int64_t Limits::RequestBytes() const {
  return max_request_bytes > 0 ? max_request_bytes : std::min(128 * kMiB, memory_bytes / 24);
}

MemoryShares::MemoryShares(const Limits& limits) {
  const int64_t budget = limits.memory_bytes;
  const int64_t slot_bytes = 2 * limits.RequestBytes();
  const int64_t unread_bytes = budget / 32;
  const int64_t slack = budget / 32;
  max_uploads = static_cast<int>(std::clamp<int64_t>(unread_bytes / kUnreadBytes, 1, 1024));
  upload_slots = static_cast<int>(std::clamp<int64_t>(budget / 6 / slot_bytes, 2, 64));
  waiting_bytes = std::max(limits.RequestBytes(), budget / 24);
  run_bytes =
      budget - kProgramBytes - slack - unread_bytes - upload_slots * slot_bytes - 2 * waiting_bytes;
  // Shedding lags by some milliseconds, in which an upload on a fast link goes on growing.
  const int64_t overshoot = budget / 12;
  high_water = budget - slack - slot_bytes - overshoot;
}

std::string FormatBytes(int64_t bytes) {
  if (bytes < kMiB) return absl::StrFormat("%d bytes", bytes);
  return absl::StrFormat("%.1f MiB", static_cast<double>(bytes) / kMiB);
}

}  // namespace kerf
