#pragma once

// What minimize and maxcut have in common: both lower the expectation of an observable.

#include <string>
#include <vector>

#include "qnag/problems/energy.h"
#include "qnag/runs/contest.h"

namespace qnag {

/// Opens the session, runs its optimizers from each start, and saves the circuit and the observable.
std::vector<Entrant> run_energy_contest(Session& session, const std::string& name,
                                        const EnergyProblem& problem, const std::vector<Vector>& starts);

/// The circuit, the likeliest states and the landscape, as far as each can be had.
Json energy_panels(const Session& session, const EnergyProblem& problem,
                   const std::vector<Entrant>& entrants);

/// What follows `how_it_ended` for a run with shots.
std::string shots_remark(const Entrant& entrant);

}  // namespace qnag
