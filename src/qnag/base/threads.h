#pragma once

#include <cstddef>
#include <functional>

namespace qnag {

constexpr int kMaxThreads = 1024;

/// Sets how many threads the library uses; 0 means the cores that this process may use.
void set_thread_count(int count);

/// The threads that `parallel_for` would use if called here: one inside another parallel loop.
int thread_count();

/// Calls `body(index, worker)` for each index below `count`. `worker` is below both `count` and
/// `thread_count()`, and selects scratch memory. Results must not depend on it: write each index's result
/// to its own place and add them up in order. The exception of the lowest failing index is rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t, int)>& body);

/// As `parallel_for` if `worth_it`, otherwise a plain loop: waking threads costs a few microseconds.
void parallel_for_if(bool worth_it, std::size_t count, const std::function<void(std::size_t, int)>& body);

}  // namespace qnag
