#pragma once

// What a container lets this process use. Each is infinite where there is no limit.

namespace qnag {

double cgroup_memory_bytes();

/// Its share of processor time, in cores.
double cgroup_cores();

}  // namespace qnag
