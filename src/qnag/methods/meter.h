#pragma once

// Shots of an expectation, as hardware gives them: prepare a state, and measure a group of terms in one
// basis.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "qnag/base/precision.h"
#include "qnag/base/random.h"
#include "qnag/base/vectors.h"
#include "qnag/circuit/readout_errors.h"

namespace qnag {

/// Pauli products that agree qubit by qubit, so that one shot measures them all.
struct TermGroup {
  std::string basis;  ///< a letter for each qubit, which is I where no term names it
  std::vector<PauliProduct> terms;
};

struct Experiment {
  Circuit circuit;  ///< its angles are constants or inputs (`separate_angles`)
  std::vector<TermGroup> groups;
  ReadoutErrors readout_errors;
  Precision precision = Precision::double_;
};

/// In each shot, a term adds its weight times its outcome, +1 or -1, to one output.
struct TermShare {
  std::size_t output = 0;
  double weight = 0;
};

/// Each output's sum over the shots, and that of its squares.
class ShotSums {
 public:
  explicit ShotSums(std::size_t outputs) : sums(outputs), squares(outputs), shot_(outputs) {}

  void add(std::size_t output, double value, double count) {
    sums[output] += count * value;
    squares[output] += count * value * value;
  }

  /// Adds equal shots, in which `is_odd(t)` says whether term t was -1.
  template <class IsOdd>
  void add_shots(std::span<const TermShare> shares, const IsOdd& is_odd, double count) {
    for (std::size_t t = 0; t < shares.size(); ++t)
      shot_[shares[t].output] += shares[t].weight * (1 - 2 * static_cast<int>(is_odd(t)));
    for (std::size_t i = 0; i < shot_.size(); ++i) add(i, std::exchange(shot_[i], 0), count);
  }

  Vector sums;
  Vector squares;

 private:
  Vector shot_;
};

/// It owns all that it needs, so it may outlive its task and its program.
class Meter {
 public:
  virtual ~Meter() = default;

  /// A meter for another thread.
  [[nodiscard]] virtual std::unique_ptr<Meter> copy() const = 0;

  /// The memory that a copy takes.
  [[nodiscard]] virtual double bytes() const = 0;

  virtual void prepare(std::span<const double> angles) = 0;

  /// There is a share for each of the group's terms. No shots add each output's mean, if that is known.
  virtual void measure(std::size_t group, std::span<const TermShare> shares, std::uint64_t shots,
                       Random& random, ShotSums& sums) = 0;
};

using SharedExperiment = std::shared_ptr<const Experiment>;

}  // namespace qnag
