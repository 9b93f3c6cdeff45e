#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/circuit/circuit.h"
#include "qnag/pauli/packed_pauli.h"

namespace qnag {

struct PauliFactor {
  int qubit = 0;
  char letter = 'Z';  ///< X, Y or Z
  auto operator<=>(const PauliFactor&) const = default;
};

/// A product of Pauli matrices on any qubits. With no factor it is the identity.
struct PauliProduct {
  std::vector<PauliFactor> factors;  ///< by ascending qubit

  /// In these, `letter` may also be I.
  static PauliProduct on(char letter, int qubit);
  [[nodiscard]] char letter(int qubit) const;

  /// Multiplies from the right, and returns the power of i that this leaves out.
  int multiply_by(char letter, int qubit);

  auto operator<=>(const PauliProduct&) const = default;
};

struct PauliTerm {
  double weight = 0;
  PauliProduct pauli;
};

/// A Hermitian operator as a real sum of Pauli products.
struct Observable {
  std::vector<PauliTerm> terms;

  static Observable z(int qubit) { return {{{1, PauliProduct::on('Z', qubit)}}}; }

  /// One more than the highest qubit that a term names.
  [[nodiscard]] int qubits() const;
};

/// Z on each of two qubits, or on one if they are the same.
PauliProduct z_on(int first, int second);

/// For an observable of at most kMaxPackedQubits.
PauliSum pack(const Observable& observable);

void require_within(const Observable& observable, const Circuit& circuit);

/// "X0 Z3", or "" for the identity.
std::string print_pauli(const PauliProduct& pauli);

/// One term a line, as `parse_observable` reads it back.
std::string print_observable(const Observable& observable);

/// Reads one term a line ("0.5 X0 Z3"), or what OpenFermion, Qiskit, PennyLane and Cirq print.
/// Equal products add up; a sum that is not Hermitian is refused.
Observable parse_observable(std::string_view text, const std::string& source);

}  // namespace qnag
