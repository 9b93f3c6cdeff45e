#pragma once

// All that only Linux can tell or do. Elsewhere there is no limit, a usual size, and no effect.

#include <cstddef>

namespace qnag {

/// What a container lets this process use. It is infinite where there is no limit.
double cgroup_memory_bytes();

/// The cores that this process may run on, or its container's quota if that is less.
int usable_cores();

/// Of one core's own largest cache.
std::size_t core_cache_bytes();

void prefer_huge_pages(void* memory, std::size_t bytes);

}  // namespace qnag
