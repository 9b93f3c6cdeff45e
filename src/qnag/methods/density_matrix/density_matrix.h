#pragma once

#include <memory>
#include <span>

#include "qnag/base/vectors.h"
#include "qnag/circuit/packed_pauli.h"
#include "qnag/engine/draws.h"

namespace qnag {

/// A noisy circuit's state, as the 4^n real numbers Tr(rho P) over all Pauli products P. In that basis gates
/// and channels are real matrices, and all those in a row on one pair of qubits multiply into one 16 x 16.
class DensityMatrix {
 public:
  /// The circuit has gates of at most two qubits, and angles that are constants or inputs
  /// (`separate_angles`).
  explicit DensityMatrix(const Circuit& circuit);

  void evolve(std::span<const double> inputs);

  /// These follow `evolve`.
  [[nodiscard]] double expectation(const Pauli& pauli) const;
  void sample(const Pauli& basis, std::uint64_t shots, Random& random, const Tally& tally) const;

  /// The exact gradient of an expectation by the inputs. A channel cannot be undone, so the states that the
  /// backward sweep needs are computed again from a few stored ones.
  Vector gradient(std::span<const double> inputs, const PauliSum& observable) const;

 private:
  struct Program;
  std::shared_ptr<const Program> program_;
  Vector state_;
};

}  // namespace qnag
