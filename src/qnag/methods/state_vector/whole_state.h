#pragma once

#include "qnag/lowering/lowered.h"
#include "qnag/methods/method.h"

namespace qnag {

/// What it costs to hold one pure state of all the task's qubits, on the CPU or a GPU. Its closer look finds
/// how many amplitudes can really be nonzero. `with_cost` makes the offer.
Offer offer_whole_state(const CircuitTask& task,
                        const std::function<Offer(const Cost&, int bits)>& with_cost);

/// For at most kMaxPackedQubits.
Pauli packed_basis(const Basis& basis);

/// The ways to lower a task of values.
std::vector<Lowered> lower_values(const CircuitTask& task);

}  // namespace qnag
