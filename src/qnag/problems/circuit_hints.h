#pragma once

// What a circuit tells an optimizer before any simulation.

#include <vector>

#include "qnag/circuit/observable.h"
#include "qnag/optimize/objective.h"

namespace qnag {

/// Of each input. Nothing if an angle is not linear in the inputs.
std::vector<Variation> variations_of(const Circuit& circuit);

/// For a circuit that prepares a reference state at zero angles, as UCCSD does: K = 2 Re <t_i| H - E |t_j>
/// over the state's tangents there, which is nearly the Hessian. For very many inputs it is only the
/// diagonal. It is empty unless the circuit is then made of Clifford gates, and K's least eigenvalue is above
/// a thousandth of its greatest.
Vector reference_curvature(const Circuit& circuit, const Observable& observable);

}  // namespace qnag
