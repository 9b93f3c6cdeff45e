#include "qnag/runs/progress.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "qnag/base/interrupt.h"

namespace qnag {
namespace {

std::string duration_text(double seconds) {
  constexpr double kMinute = 60;
  constexpr double kHour = 60 * kMinute;
  constexpr double kDay = 24 * kHour;
  const auto [length, unit] = seconds < 0.1           ? std::pair(1e-3, "ms")
                              : seconds < 2 * kMinute ? std::pair(1.0, "s")
                              : seconds < 2 * kHour   ? std::pair(kMinute, "min")
                              : seconds < 2 * kDay    ? std::pair(kHour, "h")
                                                      : std::pair(kDay, "days");
  const double count = seconds / length;
  return count < 10 ? fmt::format("{:.2g} {}", count, unit) : fmt::format("{:.0f} {}", count, unit);
}

}  // namespace

void Progress::begin(Stage stage) {
  const std::scoped_lock lock(mutex_);
  stage_ = std::move(stage);
  began_ = last_step_ = now();
  steps_ = stepped_ = skipped_ = 0;
  value_ = NAN;
}

void Progress::add_step(double share, double value) {
  const std::scoped_lock lock(mutex_);
  last_step_ = now();
  ++steps_;
  stepped_ += share;
  value_ = value;
}

void Progress::skip(double share) {
  const std::scoped_lock lock(mutex_);
  skipped_ += share;
}

std::string Progress::line() const {
  constexpr int kWidth = 10;
  const std::scoped_lock lock(mutex_);
  const double waited = now() - last_step_;
  if (stage_.steps == 0) return fmt::format("{}, for {} so far", stage_.name, duration_text(waited));

  const double done = std::clamp(stage_.done + stepped_ + skipped_, 0.0, 1.0);
  const double spent = last_step_ - began_;
  const bool is_overdue = steps_ == 0 && !(stage_.step_seconds > waited);
  const double step = steps_ > 0 ? spent / steps_ : is_overdue ? waited : stage_.step_seconds;
  const double left = stepped_ > 0 ? spent * (1 - done) / stepped_ : step * stage_.steps;
  const int filled = static_cast<int>(done * kWidth);
  return fmt::format("{} [{}{}] {}{} a step, {} {} left{}", stage_.name, std::string(filled, '#'),
                     std::string(kWidth - filled, '.'),
                     steps_ > 0   ? ""
                     : is_overdue ? "over "
                                  : "about ",
                     duration_text(step), steps_ > 0 ? "up to" : "perhaps", duration_text(left),
                     std::isnan(value_) ? "" : fmt::format(", value {:.6g}", value_));
}

}  // namespace qnag
