// The CPU and memory that a container is really allowed, which the host's figures overstate.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace kerf {

// Each is unset where there is no limit.
struct CgroupLimits {
  std::optional<double> cpus;
  std::optional<int64_t> memory_bytes;
};

// The tightest limits on this process's cgroup, v1 or v2, and on its ancestors. `root` holds proc/
// and sys/.
CgroupLimits ReadCgroupLimits(const std::filesystem::path& root = "/");

}  // namespace kerf
