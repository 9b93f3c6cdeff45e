// How work is cut into parts, and shared among threads.

#include "qnag/base/threads.h"

#include <gtest/gtest.h>

#include <atomic>
#include <utility>

namespace qnag::test {
namespace {

TEST(Threads, LoopsOfDifferentLengthsStartNoNewThreads) {
  set_thread_count(4);
  std::atomic<int> threads_seen = 0;
  for (int round = 0; round < 5; ++round) {
    for (const std::size_t count : {4, 2}) {
      parallel_for(count, [&](std::size_t, int worker) {
        EXPECT_LT(worker, count);
        static thread_local bool is_seen = false;
        if (!std::exchange(is_seen, true)) ++threads_seen;
      });
    }
  }
  set_thread_count(0);
  EXPECT_LE(threads_seen, 4);
}

}  // namespace
}  // namespace qnag::test
