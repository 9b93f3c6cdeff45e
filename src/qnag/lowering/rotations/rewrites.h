#pragma once

// Rewrites of a list of rotations. Each keeps every readout's value and gradient.

#include <optional>
#include <span>
#include <vector>

#include "qnag/lowering/gate_lowering.h"

namespace qnag {

/// Turns gates into rotations, moving what `framing` allows into `frame`. Gives nothing if a gate with
/// many controls meets a frame that has turned them off the Z axis; `permutations` never does that. With
/// `keeps_phase`, the global phase stays, as rotations about the identity.
std::optional<std::vector<Rotation>> lower_gates(const ExprGraph& angles,
                                                 std::span<const Operation> operations, Framing framing,
                                                 Frame& frame, bool keeps_phase = false);

/// Adds up rotations about one axis that only commuting ones separate, and drops those that cancel.
void merge_rotations(std::vector<Rotation>& rotations);

/// Drops each rotation that commutes with all later ones and with every term of the readouts.
void keep_light_cone(std::vector<Rotation>& rotations, std::span<const PauliSum> readouts);

/// Where a product of X on qubits that start in |+> or |-> commutes with all that follows, as in QAOA, half
/// the amplitudes repeat the others. This drops one such qubit for each product. Only the readouts'
/// expectations are kept, not the state.
void use_flip_symmetries(std::vector<Rotation>& rotations, std::span<PauliSum> readouts, int qubits);

/// Neighbouring rotations that flip the same bits turn each pair of amplitudes by a signed sum of their
/// angles. Where most such sums vanish, this rewrites the run as controlled rotations of the other pairs:
/// the eight Pauli products of a double excitation become one rotation of an eighth of the state.
void merge_equal_flips(std::vector<Rotation>& rotations);

}  // namespace qnag
