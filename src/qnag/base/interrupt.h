#pragma once

#include <functional>

#include "qnag/base/error.h"

namespace qnag {

class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

/// Asks running work to stop. Safe in a signal handler.
void request_stop();
void clear_stop();

/// Optimizers look here between steps, where they can pause with nothing lost.
bool stop_requested();

/// Long loops call this. It throws Interrupted once a request has waited half a second for such a pause.
void abandon_if_overdue();

/// While it lives, this thread asks `should_stop` a few times a second whether to request a stop.
class StopPoll {
 public:
  explicit StopPoll(std::function<bool()> should_stop);
  ~StopPoll();
  StopPoll(const StopPoll&) = delete;
  StopPoll& operator=(const StopPoll&) = delete;

 private:
  std::function<bool()> outer_;
};

/// Seconds on a steady clock.
double now();

}  // namespace qnag
