#include "qnag/base/interrupt.h"

#include <atomic>
#include <chrono>
#include <utility>

namespace qnag {
namespace {

std::atomic<double> requested_at{0};
thread_local std::function<bool()> poll;
thread_local double last_poll = 0;

}  // namespace

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void request_stop() {
  double never = 0;
  requested_at.compare_exchange_strong(never, now());
}

void clear_stop() { requested_at = 0; }

bool stop_requested() {
  if (poll && now() - last_poll > 0.05) {
    last_poll = now();
    if (poll()) request_stop();
  }
  return requested_at.load(std::memory_order_relaxed) != 0;
}

void abandon_if_overdue() {
  if (stop_requested() && now() - requested_at > 0.5) throw Interrupted();
}

StopPoll::StopPoll(std::function<bool()> should_stop) : outer_(std::exchange(poll, std::move(should_stop))) {}
StopPoll::~StopPoll() { poll = std::move(outer_); }

}  // namespace qnag
