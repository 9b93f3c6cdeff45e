#pragma once

// Pauli products as bit masks, for a circuit that is narrow enough to simulate whole.

#include <bit>
#include <compare>
#include <vector>

#include "qnag/base/bits.h"
#include "qnag/circuit/circuit.h"

namespace qnag {

/// A product of Pauli matrices: X where only `x` has the qubit, Z where only `z` has, and Y where both have.
struct Pauli {
  Mask x = 0;
  Mask z = 0;

  /// `letter` is one of I, X, Y and Z.
  static Pauli on(char letter, int qubit) {
    return {letter == 'X' || letter == 'Y' ? bit(qubit) : 0, letter == 'Z' || letter == 'Y' ? bit(qubit) : 0};
  }

  [[nodiscard]] char letter(int qubit) const { return "IXZY"[((x >> qubit) & 1U) + 2 * ((z >> qubit) & 1U)]; }
  [[nodiscard]] int y_count() const { return std::popcount(x & z); }
  /// Kernels apply X^x Z^z, times i for an odd number of Y. This product is that or its negative.
  [[nodiscard]] bool is_negated() const { return (y_count() & 2) != 0; }
  [[nodiscard]] bool commutes_with(const Pauli& other) const {
    return !parity((x & other.z) ^ (z & other.x));
  }

  /// The product, leaving out its phase.
  Pauli operator^(const Pauli& other) const { return {x ^ other.x, z ^ other.z}; }
  auto operator<=>(const Pauli&) const = default;
};

/// The power of i in a b = i^k (a ^ b), from P = i^(Y count) X^x Z^z and Z X = -X Z.
inline int product_phase(const Pauli& a, const Pauli& b) {
  return (a.y_count() + b.y_count() - (a ^ b).y_count() + 2 * std::popcount(a.z & b.x)) & 3;
}

struct PackedTerm {
  double weight = 0;
  Pauli pauli;
};

struct PauliSum {
  std::vector<PackedTerm> terms;
};

}  // namespace qnag
