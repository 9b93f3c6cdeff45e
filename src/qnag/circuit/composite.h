#pragma once

// Operations that are no single gate, each appended in the form that runs fastest. Rotations and excitations
// become one gate between CX gates, which cost the state vector nothing.

#include <span>
#include <vector>

#include "qnag/circuit/transform.h"

namespace qnag {

/// exp(-i angle P / 2). `order` has the qubits of the gate that it was written as, which noise goes by.
/// Without it they ascend.
void append_pauli_rotation(Circuit& circuit, const PauliProduct& pauli, Expr angle,
                           const Controls& controls = {}, std::span<const int> order = {});

/// The rotation of a block that has an axis, as Qiskit defines it: a change of basis, a chain of CX down to
/// the first qubit, and RZ there. `operations` begins with the block's own.
void append_textbook_rotation(const Block& rotation, std::span<const Operation> operations, Circuit& circuit);

struct Excitation {
  std::vector<int> from;
  std::vector<int> to;
  std::vector<int> signs;  ///< the angle is negated where an odd number of these are 1
  bool is_negated = false;
};

/// The one that is exp(angle (T - T*) / 2) under Jordan and Wigner's mapping. T is the product of a creation
/// operator for each of `to`, and then an annihilation operator for each of `from`.
Excitation fermionic_excitation(const std::vector<int>& from, const std::vector<int>& to);

/// Turns the state in which `from` are 1 and `to` are 0 toward its opposite, as RY turns |0> toward |1>.
void append_excitation(Circuit& circuit, const Excitation& excitation, Expr angle,
                       const Controls& controls = {});

/// The name of the block of an evolution's terms that do not commute. No device runs the gates that it
/// becomes.
constexpr std::string_view kExactEvolution = "exact evolution";

/// exp(-i t H), exactly. `times` has t, or one for each term.
void append_evolution(Circuit& circuit, const Observable& hamiltonian, std::span<const Expr> times,
                      const Controls& controls = {}, std::span<const int> order = {});

/// As gates if it is small enough to be faster so, and otherwise whole.
void append_quickest(Circuit& circuit, Transform transform, const Controls& controls = {});

}  // namespace qnag
