#pragma once

#include <cmath>
#include <mutex>
#include <string>

namespace qnag {

/// Where a job stands. The job writes to it, and any other thread may read it at any time, even in the middle
/// of a step.
class Progress {
 public:
  /// A part of a job.
  struct Stage {
    std::string name;
    double steps = 0;           ///< the most that remain, or 0 if it has no steps
    double step_seconds = NAN;  ///< as estimated before any has been taken
    double done = 0;            ///< the share that is behind it, if it is resumed
  };

  Progress() { begin({"preparing"}); }

  void begin(Stage stage);

  /// One more step has brought the stage this share closer to its limit.
  void add_step(double share, double value = NAN);

  /// A run has ended early, so this share will not be needed.
  void skip(double share);

  /// A bar with the time of a step and the time left, in less than 80 characters.
  [[nodiscard]] std::string line() const;

 private:
  mutable std::mutex mutex_;
  Stage stage_;
  double began_ = 0;
  double last_step_ = 0;
  double steps_ = 0;
  double stepped_ = 0;  // these two are shares
  double skipped_ = 0;
  double value_ = NAN;
};

}  // namespace qnag
