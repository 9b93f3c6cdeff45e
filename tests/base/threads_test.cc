// How work is cut into parts, and shared among threads.

#include "qnag/base/threads.h"

#include <gtest/gtest.h>

#include <atomic>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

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

// Some workers begin late or never, since there are more of them than cores.
void expect_each_index_once() {
  for (std::size_t count = 0; count < 400; ++count) {
    std::vector<int> visits(count);
    std::vector<std::atomic<int>> users(thread_count());
    parallel_for(count, [&](std::size_t index, int worker) {
      EXPECT_EQ(++users.at(worker), 1);
      parallel_for(2, [&](std::size_t, int) { ++visits[index]; });
      --users[worker];
    });
    EXPECT_EQ(visits, std::vector<int>(count, 2));
  }
}

TEST(Threads, EachIndexRunsOnceAndNoWorkerTwiceAtOnce) {
  set_thread_count(7);
  std::thread other_caller(expect_each_index_once);
  expect_each_index_once();
  other_caller.join();
  set_thread_count(0);
}

TEST(Threads, TheLowestFailingIndexIsReported) {
  set_thread_count(7);
  for (std::size_t first = 0; first < 50; ++first) {
    std::string reported;
    try {
      parallel_for(50, [&](std::size_t index, int) {
        if (index >= first) throw std::runtime_error(std::to_string(index));
      });
    } catch (const std::runtime_error& error) {
      reported = error.what();
    }
    EXPECT_EQ(reported, std::to_string(first));
  }
  set_thread_count(0);
}

}  // namespace
}  // namespace qnag::test
