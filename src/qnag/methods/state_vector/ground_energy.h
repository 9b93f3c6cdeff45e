#pragma once

#include <optional>

#include "qnag/circuit/observable.h"

namespace qnag {

/// The lowest eigenvalue over all states. Nothing if that would take more than a few
/// seconds, or does not converge.
std::optional<double> ground_energy(const Observable& observable);

}  // namespace qnag
