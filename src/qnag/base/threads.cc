#include "qnag/base/threads.h"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <exception>
#include <mutex>

#include "qnag/base/error.h"
#include "qnag/base/interrupt.h"
#include "qnag/base/platform.h"

namespace qnag {
namespace {

std::atomic<int> chosen_threads{0};

// libgomp's pool does not survive fork(): a child that enters a parallel loop would wait for ever.
void release_pool_before_forks() {
  static std::once_flag once;
  std::call_once(once,
                 [] { pthread_atfork([] { omp_pause_resource_all(omp_pause_hard); }, nullptr, nullptr); });
}

}  // namespace

void set_thread_count(int count) {
  if (count < 0 || count > kMaxThreads) reject("threads is {}, but must be from 1 to {}", count, kMaxThreads);
  chosen_threads = count;
}

int thread_count() {
  // Threads beyond a container's quota would only wait for each other. OMP_NUM_THREADS overrules it.
  static const int usable_cores = static_cast<int>(
      std::min<double>(omp_get_max_threads(),
                       std::getenv("OMP_NUM_THREADS") != nullptr ? HUGE_VAL : std::ceil(cgroup_cores())));
  if (omp_in_parallel() != 0) return 1;
  return chosen_threads > 0 ? chosen_threads.load() : usable_cores;
}

void parallel_for(std::size_t count, const std::function<void(std::size_t, int)>& body) {
  parallel_for_if(true, count, body);
}

void parallel_for_if(bool worth_it, std::size_t count, const std::function<void(std::size_t, int)>& body) {
  const int threads = worth_it ? static_cast<int>(std::min<std::size_t>(thread_count(), count)) : 1;
  if (threads <= 1) {
    for (std::size_t index = 0; index < count; ++index) {
      if (index > 0) abandon_if_overdue();
      body(index, 0);
    }
    return;
  }
  release_pool_before_forks();
  std::exception_ptr failure;
  std::atomic<std::size_t> failed_index = count;
  std::atomic<std::size_t> taken = 0;
  // libgomp ends the threads that a smaller team leaves out, and the next larger one would start them anew.
  static thread_local int team = 0;
  team = std::clamp(team, threads, thread_count());
  // A thread always begins with the part of its own number, whose data may still be in its cache.
#pragma omp parallel num_threads(team)
  for (std::size_t index = omp_get_thread_num(); index < failed_index;
       index = omp_get_num_threads() + taken++) {
    try {
      abandon_if_overdue();
      body(index, omp_get_thread_num());
    } catch (...) {
#pragma omp critical
      if (index < failed_index) {
        failed_index = index;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace qnag
