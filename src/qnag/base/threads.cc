// OpenMP's threads spin at a barrier until every one has come, which slows two jobs on the same cores many
// times over, and only the process's environment can change that. Here a loop never waits for a thread that
// has not begun, and a thread that waits soon sleeps.

#include "qnag/base/threads.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>

#include "qnag/base/error.h"
#include "qnag/base/interrupt.h"
#include "qnag/base/platform.h"

namespace qnag {
namespace {

std::atomic<int> chosen_threads{0};
thread_local bool is_in_loop = false;

// Worker w begins with index w, whose data may still be in its cache, and then takes any that is left.
class Loop {
 public:
  Loop(std::size_t count, int workers, const std::function<void(std::size_t, int)>& body)
      : body_(body), end_(count), next_(workers) {}

  void work(std::size_t first, int worker) {
    for (std::size_t index = first; index < end_; index = next_++) {
      try {
        abandon_if_overdue();
        body_(index, worker);
      } catch (...) {
        const std::scoped_lock lock(mutex_);
        if (index >= end_) return;
        end_ = index;
        failure_ = std::current_exception();
      }
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  const std::function<void(std::size_t, int)>& body_;
  std::atomic<std::size_t> end_;  // the count, or the lowest index that has failed
  std::atomic<std::size_t> next_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

// A thread that takes part in the loops of the thread that owns it.
class Helper {
 public:
  explicit Helper(int worker) : thread_([this, worker] { serve(worker); }) {}
  ~Helper() {
    set(State::dismissed);
    thread_.join();
  }
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;

  void invite(Loop& loop) {
    loop_ = &loop;
    set(State::invited);
  }

  // False if it has begun already.
  bool withdraw_invitation() { return answer_invitation(State::idle); }

  void wait_until_idle() { wait_while(State::working); }

 private:
  enum class State : std::uint8_t { idle, invited, working, dismissed };

  void serve(int worker) {
    is_in_loop = true;
    while (state_ != State::dismissed) {
      wait_while(State::idle);
      if (!answer_invitation(State::working)) continue;
      loop_->work(worker, worker);
      set(State::idle);
    }
  }

  bool answer_invitation(State answer) {
    State expected = State::invited;
    return state_.compare_exchange_strong(expected, answer);
  }

  void set(State state) {
    state_ = state;
    if (sleepers_ == 0) return;
    const std::scoped_lock lock(mutex_);
    changed_.notify_all();
  }

  // The gap between two loops is often shorter than it takes to wake a thread.
  void wait_while(State state) {
    constexpr double kSecondsSpinning = 1e-5;
    constexpr double kSecondsAwake = 1e-4;
    const double began = now();
    double waited = 0;
    while (waited < kSecondsAwake) {
      if (state_ != state) return;
      if (waited > kSecondsSpinning) std::this_thread::yield();
      waited = now() - began;
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, [&] { return state_ != state; });
    --sleepers_;
  }

  std::atomic<State> state_ = State::idle;
  std::atomic<int> sleepers_ = 0;
  Loop* loop_ = nullptr;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread thread_;
};

thread_local std::list<Helper> helpers;

// Returns how many workers there are, with the caller. A system that allows fewer threads gives fewer.
int start_helpers(int workers) {
  // Threads do not survive fork(), so the child would wait for them when it ends.
  [[maybe_unused]] static const int registered = pthread_atfork(
      [] {
        if (!is_in_loop) helpers.clear();
      },
      nullptr, nullptr);
  try {
    while (std::ssize(helpers) + 1 < workers) helpers.emplace_back(static_cast<int>(helpers.size()) + 1);
  } catch (const std::system_error&) {
    return static_cast<int>(helpers.size()) + 1;
  }
  return workers;
}

// Schedulers and joblib give each process its share of a machine through OMP_NUM_THREADS.
int usual_thread_count() {
  const char* const asked = std::getenv("OMP_NUM_THREADS");
  const long count = asked != nullptr ? std::strtol(asked, nullptr, 10) : 0;
  return static_cast<int>(std::min<long>(count > 0 ? count : usable_cores(), kMaxThreads));
}

}  // namespace

void set_thread_count(int count) {
  if (count < 0 || count > kMaxThreads) reject("threads is {}, but must be from 1 to {}", count, kMaxThreads);
  chosen_threads = count;
}

int thread_count() {
  static const int usual = usual_thread_count();
  if (is_in_loop) return 1;
  return chosen_threads > 0 ? chosen_threads.load() : usual;
}

void parallel_for(std::size_t count, const std::function<void(std::size_t, int)>& body) {
  parallel_for_if(true, count, body);
}

void parallel_for_if(bool worth_it, std::size_t count, const std::function<void(std::size_t, int)>& body) {
  const int wanted = worth_it ? static_cast<int>(std::min<std::size_t>(thread_count(), count)) : 1;
  if (wanted <= 1) {
    for (std::size_t index = 0; index < count; ++index) {
      if (index > 0) abandon_if_overdue();
      body(index, 0);
    }
    return;
  }
  const int workers = start_helpers(wanted);
  const auto for_each_helper = [&](const auto& visit) {
    auto helper = helpers.begin();
    for (int worker = 1; worker < workers; ++worker) visit(*helper++, worker);
  };
  Loop loop(count, workers, body);
  is_in_loop = true;
  for_each_helper([&](Helper& helper, int) { helper.invite(loop); });
  loop.work(0, 0);
  for_each_helper([&](Helper& helper, int worker) {
    if (helper.withdraw_invitation()) loop.work(worker, 0);
  });
  for_each_helper([&](Helper& helper, int) { helper.wait_until_idle(); });
  is_in_loop = false;
  loop.rethrow_failure();
}

}  // namespace qnag
