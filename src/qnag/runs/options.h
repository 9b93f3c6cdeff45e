#pragma once

// The options that several commands share. Each field is the flag of that name (docs/commands.md), and one
// that is empty or unset takes its default.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "qnag/optimize/settings.h"
#include "qnag/simulate/options.h"

namespace qnag {

struct Shots {
  std::uint64_t count = 0;  ///< for each circuit
  bool grow = false;        ///< "auto": they start few, and grow as a run goes on

  [[nodiscard]] bool are_given() const { return count > 0 || grow; }

  /// The given number, or else `usual`. For growing shots it is the first number, which is at least `usual`.
  [[nodiscard]] std::uint64_t value_or(std::uint64_t usual) const;

  /// The given number. Without one, an exact value takes no shots, and any other takes kDefaultShots.
  [[nodiscard]] std::uint64_t for_value(bool is_exact) const {
    return value_or(is_exact || grow ? 0 : kDefaultShots);
  }
};

struct SimulatorFlags {
  Shots shots;
  std::optional<Noise> noise;
  std::optional<Precision> precision;
  std::string method;
  std::string device;

  /// `usual`, with each field replaced by its flag if that is given. Throws for an unknown method or device.
  [[nodiscard]] SimulatorOptions over(SimulatorOptions usual = {}) const;

  [[nodiscard]] bool is_on_gpu() const { return !device.empty() && device != "cpu"; }
  /// Whether any is given that would change how a circuit is run, precision aside.
  [[nodiscard]] bool needs_circuit() const;

  /// For a job that runs no circuit: throws if any is given. `what` begins the message, and `remedy` ends it.
  void require_none(const std::string& what, const std::string& remedy) const;

  /// Changes the device. Between a CPU and a GPU it also forgets a named method, which could not run there.
  void move_to(const std::string& other_device);
};

/// The options of every command that optimizes.
struct RunOptions {
  std::vector<std::string> optimizer;
  std::vector<double> lr;
  std::optional<double> momentum;
  std::optional<std::int64_t> steps;
  std::optional<double> tolerance;
  Bounds bounds;  ///< no flag sets these
  std::string init;
  std::int64_t starts = 1;
  bool trace = false;
  bool readout = false;
  std::optional<double> shot_budget;
  std::string out;
  std::optional<double> checkpoint_every;
  std::uint64_t seed = 0;
  SimulatorFlags simulator;
  bool explain = false;
  std::optional<bool> reference;  ///< of minimize
  std::string command_line;       ///< that repeats the run, for the report
};

/// The settings for each optimizer and rate that is listed. `defaults` has the problem's step limit, batch
/// and shots.
std::vector<OptimizerSettings> optimizers_of(const RunOptions& options, const OptimizerSettings& defaults);

}  // namespace qnag
