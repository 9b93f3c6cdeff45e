#pragma once

// Pauli products as bit masks. A plain `Mask` serves a circuit that is narrow enough to simulate whole.

#include <bit>
#include <compare>
#include <complex>
#include <type_traits>
#include <vector>

#include "qnag/base/bits.h"

namespace qnag {

/// A product of Pauli matrices: X where only `x` has the qubit, Z where only `z` has, and Y where both have.
template <class Bits>
struct BasicPauli {
  Bits x{};
  Bits z{};

  /// `letter` is one of I, X, Y and Z.
  static BasicPauli on(char letter, int qubit) {
    return {letter == 'X' || letter == 'Y' ? only(qubit) : Bits{},
            letter == 'Z' || letter == 'Y' ? only(qubit) : Bits{}};
  }

  [[nodiscard]] char letter(int qubit) const {
    return "IXZY"[common_count(x, only(qubit)) + 2 * common_count(z, only(qubit))];
  }
  [[nodiscard]] int y_count() const { return common_count(x, z); }
  /// Kernels apply X^x Z^z, times i for an odd number of Y. This product is that or its negative.
  [[nodiscard]] bool is_negated() const { return (y_count() & 2) != 0; }
  [[nodiscard]] bool commutes_with(const BasicPauli& other) const {
    if constexpr (std::is_same_v<Bits, Mask>) {
      return !parity((x & other.z) ^ (z & other.x));
    } else {
      return common_parity(x, other.z) == common_parity(z, other.x);
    }
  }

  /// The product, leaving out its phase.
  BasicPauli operator^(const BasicPauli& other) const { return {x ^ other.x, z ^ other.z}; }
  auto operator<=>(const BasicPauli&) const = default;

 private:
  static Bits only(int qubit) {
    if constexpr (std::is_same_v<Bits, Mask>) {
      return bit(qubit);
    } else {
      return Bits::only(qubit);
    }
  }
};

using Pauli = BasicPauli<Mask>;

/// The power of i in a b = i^k (a ^ b), from P = i^(Y count) X^x Z^z and Z X = -X Z.
template <class Bits>
int product_phase(const BasicPauli<Bits>& a, const BasicPauli<Bits>& b) {
  return (a.y_count() + b.y_count() - (a ^ b).y_count() + (common_parity(a.z, b.x) ? 2 : 0)) & 3;
}

inline std::complex<double> power_of_i(int power) {
  const double sign = (power & 2) != 0 ? -1 : 1;
  return (power & 1) != 0 ? std::complex(0.0, sign) : sign;
}

struct PackedTerm {
  double weight = 0;
  Pauli pauli;
};

struct PauliSum {
  std::vector<PackedTerm> terms;
};

}  // namespace qnag
