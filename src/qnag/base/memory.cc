#include "qnag/base/memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <new>

#include "qnag/base/error.h"
#include "qnag/base/platform.h"

namespace qnag {

double memory_limit_bytes() {
  static const double limit = [] {
    rlimit address_space{};
    getrlimit(RLIMIT_AS, &address_space);
    const double physical =
        static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    return std::min({physical, cgroup_memory_bytes(), static_cast<double>(address_space.rlim_cur)});
  }();
  return limit;
}

double usable_memory_bytes() { return 0.9 * memory_limit_bytes(); }

void require_memory(double bytes, std::string_view what) {
  if (fits_in_memory(bytes)) return;
  reject("{} needs {} of memory, but this process may use {}", what, format_bytes(bytes),
         format_bytes(usable_memory_bytes()));
}

std::string format_bytes(double bytes) {
  constexpr std::array kUnits = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1000 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.3g} {}", bytes, kUnits[unit]);
}

Buffer::Buffer(std::size_t bytes) : bytes_(bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  constexpr std::size_t kCacheLinePair = 128;
  const std::size_t alignment = bytes >= kHugePage ? kHugePage : kCacheLinePair;
  const std::size_t rounded = (std::max<std::size_t>(bytes, 1) + alignment - 1) / alignment * alignment;
  memory_.reset(std::aligned_alloc(alignment, rounded));
  if (!memory_) throw std::bad_alloc();
  // A tile is gathered from far-apart addresses, which would miss the TLB on every small page.
  if (alignment == kHugePage) prefer_huge_pages(memory_.get(), rounded);
}

}  // namespace qnag
