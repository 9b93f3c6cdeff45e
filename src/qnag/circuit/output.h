#pragma once

// What can be read from a state, beside the expectations of Pauli sums.

#include <algorithm>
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

/// offset + scale * letter, on one qubit.
struct ProductFactor {
  char letter = 'Z';
  double offset = 0;
  double scale = 1;
};

struct Output {
  enum class Kind : std::uint8_t {
    probabilities,  ///< of each outcome of the qubits, as it is read
    amplitudes,     ///< all of them, with the global phase: each real part, then its imaginary part
    fidelity,       ///< |<target|psi>|^2
    matrix,         ///< its expectation on the qubits
    paulis,         ///< the expectation of each product on the qubits, by its digits (`channel.h`)
    product,        ///< the expectation of the product of the factors, one for each qubit
  };
  static constexpr int kIdle = -1;  ///< in place of a qubit that is known to be 0

  Kind kind = Kind::probabilities;
  std::vector<int> qubits;  ///< bit i of an outcome or an index is qubits[i]
  std::shared_ptr<const Amplitudes> target;
  std::shared_ptr<const SparseMatrix> matrix;
  std::shared_ptr<const Circuit>
      target_circuit;  ///< in place of `target`: gates with no inputs that prepare it
  std::vector<ProductFactor> factors;

  [[nodiscard]] bool is_diagonal_product() const {
    return kind == Kind::product &&
           std::ranges::count(factors, 'Z', &ProductFactor::letter) == std::ssize(factors);
  }

  /// Whether reading it takes all 2^n amplitudes in one array.
  [[nodiscard]] bool needs_whole_state() const {
    return kind == Kind::matrix || (kind == Kind::product && !is_diagonal_product());
  }

  /// How many numbers it gives.
  [[nodiscard]] std::size_t width(int circuit_qubits) const {
    if (kind == Kind::probabilities) return bit(static_cast<int>(qubits.size()));
    if (kind == Kind::paulis) return bit(2 * static_cast<int>(qubits.size()));
    return kind == Kind::amplitudes ? 2 * bit(circuit_qubits) : 1;
  }
};

void require_within(const Output& output, const Circuit& circuit);

}  // namespace qnag
