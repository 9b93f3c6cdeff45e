#include "qnag/methods/state_vector/whole_state.h"

#include <algorithm>
#include <bit>

#include "qnag/base/error.h"
#include "qnag/methods/state_vector/assessment.h"
#include "qnag/pauli/bit_algebra.h"

namespace qnag {
namespace {

// Amplitudes are zero outside the span of the rotations' flips, and of those that turn into a basis.
int stored_bits(const CircuitTask& task) {
  const std::vector<Lowered> ways =
      task.values() != nullptr ? lower_values(task) : lower_each_way(task.circuit, {Framing::permutations});
  int bits = task.circuit.qubits;
  for (const Lowered& way : ways) {
    Span support;
    for (const Rotation& rotation : way.rotations) support.insert(rotation.pauli.x);
    bits = std::min(bits, support.dimension());
  }
  int turned = 0;
  for (const Basis& basis : task.samples() != nullptr ? task.samples()->bases : std::span<const Basis>())
    turned = std::max(turned, std::popcount(packed_basis(basis).x));
  return std::min(task.circuit.qubits, bits + turned);
}

}  // namespace

std::vector<Lowered> lower_values(const CircuitTask& task) {
  return lower_each_way(task.circuit, misread_readouts(task), {Framing::permutations, Framing::cliffords},
                        task.values()->outputs);
}

Offer offer_whole_state(const CircuitTask& task, const std::function<Offer(const Cost&, int)>& with_cost) {
  constexpr int kQubitsNotWorthALook = 10;
  const Circuit& circuit = task.circuit;
  if (circuit.qubits > kMaxPackedQubits)
    return refuse(fmt::format("takes at most {} qubits", kMaxPackedQubits));
  Offer offer = with_cost(cost_of_gates(task, circuit.qubits), circuit.qubits);
  if (circuit.qubits <= kQubitsNotWorthALook || has_transforms(circuit) || !is_static(circuit)) return offer;
  offer.closer_look = [&task, with_cost] {
    const int bits = stored_bits(task);
    return with_cost(cost_of_gates(task, bits), bits);
  };
  return offer;
}

Pauli packed_basis(const Basis& basis) {
  Pauli packed;
  for (int qubit = 0; qubit < std::ssize(basis.letters); ++qubit)
    packed = packed ^ Pauli::on(basis.letters[qubit], qubit);
  return packed;
}

}  // namespace qnag
