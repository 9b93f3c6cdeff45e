#pragma once

#include <bit>
#include <compare>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/base/error.h"
#include "qnag/circuit/circuit.h"

namespace qnag {

constexpr bool parity(Mask mask) { return __builtin_parityll(mask) != 0; }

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

struct PauliTerm {
  double weight = 0;
  Pauli pauli;
};

/// A Hermitian operator as a real sum of Pauli products.
struct Observable {
  std::vector<PauliTerm> terms;

  static Observable z(int qubit) { return {{{1, Pauli::on('Z', qubit)}}}; }

  /// One more than the highest qubit that a term names.
  [[nodiscard]] int qubits() const {
    Mask named = 0;
    for (const PauliTerm& term : terms) named |= term.pauli.x | term.pauli.z;
    return static_cast<int>(std::bit_width(named));
  }
};

inline void require_within(const Observable& observable, const Circuit& circuit) {
  if (observable.qubits() <= circuit.qubits) return;
  reject("the observable acts on qubit {}, but {} has qubits 0 to {}", observable.qubits() - 1,
         circuit.source, circuit.qubits - 1);
}

/// "X0 Z3", or "" for the identity.
std::string print_pauli(const Pauli& pauli);

/// One term a line, as `parse_observable` reads it back.
std::string print_observable(const Observable& observable);

/// Reads one term a line ("0.5 X0 Z3"), or what OpenFermion, Qiskit, PennyLane and Cirq print.
/// Equal products add up; a sum that is not Hermitian is refused.
Observable parse_observable(std::string_view text, const std::string& source);

}  // namespace qnag
