#pragma once

// A cost is a sum of amounts of work, each at a named rate. `bench/cost_model.py` times every method on a
// family of jobs, and fits the rates to those times.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace qnag {

enum class Exactness : std::uint8_t { exact, sampled, approximate };

constexpr double kCyclesASecond = 3e9;

enum class Paid : std::uint8_t { each_run, once };

/// The cycles that one unit of some work takes.
struct Rate {
  std::string_view name;
  double cycles = 0;
  Paid paid = Paid::each_run;
};

struct Work {
  const Rate* rate = nullptr;
  double amount = 0;
};

struct Cost {
  double cycles = 0;             ///< of a run: one row's value and gradient, one state's shots or one tangent
  double bytes = 0;              ///< of one process, on the device that it runs on
  bool fills_threads = false;    ///< one row is shared among the threads, so rows should come one by one
  std::size_t rows_at_once = 1;  ///< that a call to an evaluator should have; it may be several blocks
  Exactness exactness = Exactness::exact;
  double setup_cycles = 0;  ///< of compiling, and of first touching the memory
  std::vector<Work> work;   ///< from which the cycles were assessed

  /// The rate must outlive it.
  void add(const Rate& rate, double amount = 1);

  /// The time of a part that is compiled once, and run so many times in each run of the whole.
  void add_part(const Cost& part, double runs);

  /// Of a run, roughly, on the threads that there are.
  [[nodiscard]] double seconds() const;
};

}  // namespace qnag
