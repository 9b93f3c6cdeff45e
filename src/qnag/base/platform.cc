#include "qnag/base/platform.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "qnag/base/text.h"

namespace qnag {
namespace {

namespace fs = std::filesystem;

// The least of `limit_in(folder, is_version_2)` over this process's groups and their parents. Lines of
// /proc/self/cgroup read "id:controllers:path", where version 2 names no controller, and a path may hold
// colons. Other systems have no such file.
template <class Limit>
double least_limit(std::string_view controller, const Limit& limit_in) {
  double least = HUGE_VAL;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && std::ranges::count(split(controllers, ','), controller) == 0) continue;
    const fs::path root = fs::path("/sys/fs/cgroup") / controllers;
    for (fs::path group = fs::path(line.substr(second + 1)).relative_path();; group = group.parent_path()) {
      least = std::min(least, limit_in(root / group, controllers.empty()));
      if (group.empty()) break;
    }
  }
  return least;
}

}  // namespace

double cgroup_memory_bytes() {
  return least_limit("memory", [](const fs::path& folder, bool is_version_2) {
    double bytes = 0;
    return std::ifstream(folder / (is_version_2 ? "memory.max" : "memory.limit_in_bytes")) >> bytes
               ? bytes
               : HUGE_VAL;
  });
}

int usable_cores() {
  const double granted = least_limit("cpu", [](const fs::path& folder, bool is_version_2) {
    double quota = 0;  // "max" or -1 where there is none
    double period = 0;
    if (is_version_2) {
      std::ifstream(folder / "cpu.max") >> quota >> period;
    } else {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    return quota > 0 && period > 0 ? quota / period : HUGE_VAL;
  });
  int cores = static_cast<int>(std::thread::hardware_concurrency());
#ifdef CPU_COUNT
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::max(1.0, std::min<double>(cores, std::ceil(granted))));
}

std::size_t core_cache_bytes() {
  constexpr long kUsual = 512L << 10U;
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const long reported = sysconf(_SC_LEVEL2_CACHE_SIZE);
  if (reported > 0) return reported;
#endif
  return kUsual;
}

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  madvise(memory, bytes, MADV_HUGEPAGE);
#endif
}

}  // namespace qnag
