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

/// The starting points. Without --init, the first is zeros if the circuit prepares a reference state there,
/// which `prepares_reference` asserts. The others are random.
std::vector<Vector> energy_starts(const RunOptions& options, const EnergyProblem& problem,
                                  bool prepares_reference);

/// An estimate of the job's work so far, which limits the search for the lowest energies. It counts
/// evaluations and reads no clock, so that a repeated job gives a result with the same keys.
double cycles_spent(const EnergyProblem& problem, const std::vector<Candidate>& candidates);

/// An energy that a result is compared with.
struct NamedEnergy {
  double energy = 0;
  std::string name;
};

/// What is known of the lowest energy that the circuit could reach.
struct LowestEnergies {
  std::optional<NamedEnergy> reachable;
  std::optional<double> ground;
};

/// It gives up on the reachable energy after about `cycles`. With `wants_ground`, it finds the ground energy
/// even if the circuit conserves a count and so may not reach it.
LowestEnergies find_lowest_energies(const EnergyProblem& problem, const Observable& observable, double cycles,
                                    bool wants_ground);

/// What judging an energy takes, which is kept for as long as the extras may be asked for.
struct EnergyJudge {
  std::string name;
  EnergyProblem problem;
  std::optional<NamedEnergy> start;

  /// It is given the job's `cycles_spent`, and is called at most once.
  std::function<LowestEnergies(const EnergyProblem&, double cycles)> find_lowest;

  /// Sentences to add to a finding, given whether the lowest energies are wanted.
  std::function<std::string(const Candidate&, bool)> remarks;
};

Outcome conclude_energy(Session& session, std::vector<Candidate> candidates, EnergyJudge judge);

/// The report's panels: the circuit and, where they are affordable, the likeliest states and the landscape.
Json energy_panels(const Session& session, const EnergyProblem& problem,
                   const std::vector<Candidate>& candidates);

/// The words that follow `how_it_ended` in a finding, such as " and 4000 shots". They are empty for an exact
/// run.
std::string shots_remark(const Candidate& candidate);

}  // namespace qnag
