#pragma once

// What minimize and maxcut have in common: both lower the expectation of an observable.

#include <optional>
#include <string>
#include <vector>

#include "qnag/problems/energy.h"
#include "qnag/runs/comparison.h"

namespace qnag {

/// Opens the session, and saves the circuit and `observable`, which is the problem's without any penalty.
void open_energy_session(Session& session, const std::string& name, const EnergyProblem& problem,
                         const Observable& observable, const Vector& start);

/// Runs the open session's optimizers from each start.
std::vector<Candidate> run_energy_comparison(Session& session, const EnergyProblem& problem,
                                             const std::vector<Vector>& starts);

/// At zeros if `prepares_reference` or if the circuit shows that it does, and otherwise at random.
std::vector<Vector> energy_starts(const RunOptions& options, const EnergyProblem& problem,
                                  bool prepares_reference);

/// About how long the job has taken. It follows from the runs' evaluations and not from a clock, so that a
/// job always has the same keys.
double cycles_spent(const EnergyProblem& problem, const std::vector<Candidate>& candidates);

/// An energy that a result is compared with.
struct Yardstick {
  double energy = 0;
  std::string name;
};

/// What is known of the lowest energy that the circuit could reach.
struct Floor {
  std::optional<Yardstick> reachable;
  std::optional<double> ground;
};

/// With `wants_ground`, the lowest of all states is found even if the circuit conserves a count.
Floor find_floor(const EnergyProblem& problem, const Observable& observable, double cycles,
                 bool wants_ground);

/// Gives the result its floor, and a finding that compares its energy with that and with its start.
void judge_energy(Candidate& candidate, const Floor& floor, const std::optional<Yardstick>& start);

Outcome conclude_energy(Session& session, const std::string& name, const EnergyProblem& problem,
                        const std::vector<Candidate>& candidates, const Floor& floor);

/// The circuit, the likeliest states and the landscape, as far as each can be had.
Json energy_panels(const Session& session, const EnergyProblem& problem,
                   const std::vector<Candidate>& candidates);

/// What follows `how_it_ended` for a run with shots.
std::string shots_remark(const Candidate& candidate);

}  // namespace qnag
