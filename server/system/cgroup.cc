#include "server/system/cgroup.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"

namespace kerf {
namespace {

namespace fs = std::filesystem;

// The numbers that a file starts with. "No limit" is spelt max, -1 or nearly 2^63, and gives none.
std::vector<int64_t> ReadNumbers(const fs::path& path) {
  std::vector<int64_t> numbers;
  std::ifstream file(path);
  for (int64_t number = 0; file >> number && number > 0 && number < (int64_t{1} << 62);) {
    numbers.push_back(number);
  }
  return numbers;
}

template <typename T>
void Tighten(std::optional<T>& limit, T value) {
  limit = std::min(limit.value_or(value), value);
}

void ReadFolder(const fs::path& folder, CgroupLimits& limits) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    for (const int64_t bytes : ReadNumbers(folder / name)) Tighten(limits.memory_bytes, bytes);
  }
  std::vector<int64_t> quota_and_period;
  for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    std::ranges::copy(ReadNumbers(folder / name), std::back_inserter(quota_and_period));
  }
  if (quota_and_period.size() == 2) {
    Tighten(limits.cpus, static_cast<double>(quota_and_period[0]) / quota_and_period[1]);
  }
}

}  // namespace

CgroupLimits ReadCgroupLimits(const fs::path& root) {
  CgroupLimits limits;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // "id:controllers:path", where v2 names no controller and v1 mounts each under its name.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    fs::path folder = root / "sys/fs/cgroup" / fields[1];
    ReadFolder(folder, limits);
    for (const fs::path& step : fs::path(fields[2]).relative_path()) {
      ReadFolder(folder /= step, limits);
    }
  }
  return limits;
}

}  // namespace kerf
