#pragma once

// What can be read from a state, beside the expectations of Pauli sums.

#include <cstdint>
#include <memory>
#include <vector>

#include "qnag/circuit/transform.h"

namespace qnag {

/// A Hermitian matrix in compressed rows.
struct SparseMatrix {
  std::vector<std::int64_t> row_starts;
  std::vector<std::int32_t> columns;
  Amplitudes entries;
};

struct Output {
  enum class Kind : std::uint8_t {
    probabilities,  ///< of each outcome of the qubits
    amplitudes,     ///< all of them, with the global phase: each real part, then its imaginary part
    fidelity,       ///< |<target|psi>|^2
    matrix,         ///< its expectation on the qubits
    paulis,  ///< the expectation of each product on the qubits, by its digits (`channel.h`), under noise
  };
  static constexpr int kIdle = -1;  ///< in place of a qubit that is known to be 0

  Kind kind = Kind::probabilities;
  std::vector<int> qubits;  ///< bit i of an outcome or an index is qubits[i]
  std::shared_ptr<const Amplitudes> target;
  std::shared_ptr<const SparseMatrix> matrix;

  /// How many numbers it gives.
  [[nodiscard]] std::size_t width(int circuit_qubits) const {
    if (kind == Kind::probabilities) return bit(static_cast<int>(qubits.size()));
    if (kind == Kind::paulis) return bit(2 * static_cast<int>(qubits.size()));
    return kind == Kind::amplitudes ? 2 * bit(circuit_qubits) : 1;
  }
};

void require_within(const Output& readout, const Circuit& circuit);

}  // namespace qnag
