#pragma once

// Shots, as a device gives them: prepare a state, and measure it in one of the task's bases. Each thread
// needs its own sampler.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>

#include "qnag/base/random.h"
#include "qnag/base/vectors.h"
#include "qnag/base/wide_mask.h"

namespace qnag {

/// `earlier_bits` has '0' or '1' for each bit that was measured before the end, or is empty if none was. The
/// outcome has the qubits that are 1, of which only those that the basis names mean anything.
using TallyShots =
    std::function<void(const std::string& earlier_bits, const WideMask& outcome, double count)>;

/// Draws outcomes, with no readout error on those at the end.
class Sampler {
 public:
  virtual ~Sampler() = default;
  virtual void prepare(std::span<const double> inputs) = 0;
  virtual void draw(std::size_t basis, std::uint64_t shots, Random& random, const TallyShots& tally) = 0;
};

/// In each shot, a term adds its weight times its outcome, +1 or -1, to one output.
struct TermShare {
  std::size_t output = 0;
  double weight = 0;
};

/// Each output's sum over the shots, and that of its squares.
struct ShotSums {
  explicit ShotSums(std::size_t outputs) : sums(outputs), squares(outputs) {}

  void add(std::size_t output, double value, double count) {
    sums[output] += count * value;
    squares[output] += count * value * value;
  }

  Vector sums;
  Vector squares;
};

/// Draws what a basis's terms add up to, readout errors included. A method that has outcomes need not make
/// one.
class TermSampler {
 public:
  virtual ~TermSampler() = default;
  virtual void prepare(std::span<const double> inputs) = 0;

  /// There is a share for each of the basis's terms.
  virtual void add_shots(std::size_t basis, std::span<const TermShare> shares, std::uint64_t shots,
                         Random& random, ShotSums& sums) = 0;
};

}  // namespace qnag
