#include "qnag/commands/energy_runs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "qnag/circuit/synthesis.h"
#include "qnag/commands/inputs.h"
#include "qnag/methods/state_vector/ground_energy.h"
#include "qnag/methods/subspace/counts.h"
#include "qnag/qasm/qasm.h"
#include "qnag/report/panels.h"
#include "qnag/runs/points.h"
#include "qnag/simulate/final_state.h"
#include "qnag/simulate/simulation.h"
#include "qnag/stored/circuit_file.h"

namespace qnag {
namespace {

// Adds the likeliest basis states to the report, unless the whole state has more than 20 qubits and more than
// the run held.
void add_likeliest_states(const EnergyProblem& problem, const Vector& point, Json& report) {
  constexpr std::size_t kShown = 12;
  constexpr int kCheapQubits = 20;
  const int held = problem.simulation->cost().bytes < std::exp2(problem.simulation->qubits())
                       ? 0
                       : problem.simulation->qubits();
  const auto [qubits, states] =
      likeliest_states(problem.circuit, point, kShown, std::max(kCheapQubits, held));
  for (const auto& [probability, bits] : states)
    report["states"].push_back(
        {{"bits", fmt::format("{:0{}b}", bits, qubits.size())}, {"probability", probability}});
  if (!states.empty() && std::ssize(qubits) < problem.circuit.qubits) report["state_qubits"] = qubits;
}

std::vector<OptimizerSettings> optimizers_for(const RunOptions& options, const EnergyProblem& problem) {
  return optimizers_of(options, {.steps = options.shot_budget ? 1'000'000 : 2000,
                                 .shots = options.simulator.shots.for_value(problem.has_exact_value()),
                                 .trace = problem.circuit.inputs.size() <= 2});
}

// Sets the result's lowest energies, and a finding that compares its energy with them and with `start`.
void judge_energy(Candidate& candidate, const LowestEnergies& lowest,
                  const std::optional<NamedEnergy>& start) {
  RunResult& result = candidate.result;
  const double energy = result.best_known_value();
  result.ground_energy = lowest.ground;
  result.reachable_energy.reset();
  std::vector<std::string> gaps;
  if (start) {
    gaps.push_back(fmt::format("{:.3g} {} {}", std::abs(start->energy - energy),
                               energy > start->energy ? "above" : "below", start->name));
  }
  if (lowest.reachable) {
    constexpr double kRounding = 1e-7;
    const auto& [reachable, name] = *lowest.reachable;
    result.reachable_energy = reachable;
    const bool is_below =
        result.spin_squared && energy < reachable - kRounding;  // noise or another spin can do that
    gaps.push_back(fmt::format("{:.2g} {} {}, {:.9g}",
                               is_below ? reachable - energy : std::max(0.0, energy - reachable),
                               is_below ? "below" : "above", name, reachable));
  }
  result.finding =
      candidate.best().stop_reason == stop::kDiverged
          ? how_it_ended(candidate) + "."
          : fmt::format("The energy is {:.9g}{}{}; {}{}.", energy, gaps.empty() ? "" : ", which is ",
                        fmt::join(gaps, " and "), how_it_ended(candidate), shots_remark(candidate));
}

}  // namespace

void open_energy_session(Session& session, const std::string& name, const EnergyProblem& problem,
                         const Observable& observable, const Vector& start) {
  optimizers_for(session.options(), problem);  // refuses bad options before there is a folder
  check_noise(problem.circuit, problem.simulator, session.context());
  if (session.options().explain) session.context().note(NoteKind::plan, problem.simulation->explain());
  bind_inputs(problem.circuit, start);  // names the gate, if an angle is undefined there

  if (!session.keeps_folder()) return session.open(name, Fingerprint().add(start));
  const std::string text = print_observable(observable);
  session.open(name, Fingerprint().add(fingerprinted_text(problem.circuit)).add(text).add(start));
  if (session.saves() && can_be_gates(problem.circuit))
    session.save(run_file::kCircuit, write_qasm(problem.circuit));
  session.save(run_file::kObservable, text);
}

std::vector<Candidate> run_energy_comparison(Session& session, const EnergyProblem& problem,
                                             const std::vector<Vector>& starts) {
  const RunOptions& options = session.options();
  const std::vector<std::string>& names = problem.circuit.inputs;
  const std::uint64_t shots = options.simulator.shots.for_value(problem.has_exact_value());
  const std::vector<OptimizerSettings> optimizers = optimizers_for(options, problem);
  const double circuits = shots > 0 ? 1 + 2 * static_cast<double>(names.size()) : 1;
  const bool fills_a_batch =
      shots == 0 && starts.size() * optimizers.size() >= BatchObjective::kMaxPoints / 2;
  std::vector<Candidate> candidates =
      run_comparison(session, optimizers, starts,
                     {.objective = [&](Team& team) { return std::make_unique<Energy>(problem, team); },
                      .batch = fills_a_batch ? energy_batches(problem) : nullptr,
                      .bytes = problem.simulation->cost().bytes,
                      .step_seconds = problem.simulation->cost().seconds() * circuits});
  for (Candidate& candidate : candidates) {
    describe(candidate, options, names);
    candidate.result.set_simulation(problem.circuit.qubits, problem.simulation->method(),
                                    problem.simulator.device);
  }
  return candidates;
}

std::vector<Vector> energy_starts(const RunOptions& options, const EnergyProblem& problem,
                                  bool prepares_reference) {
  const std::vector<std::string>& names = problem.circuit.inputs;
  if (names.empty())
    reject("{} has no input to train; declare angles as in 'input float theta;', or use qnag eval",
           problem.circuit.source);
  const bool starts_at_zeros =
      options.init.empty() && (prepares_reference || !problem.curvature_at_zeros().empty());
  return starts_of(options, names, Vector(starts_at_zeros ? names.size() : 0),
                   [&](Random& random) { return random_point(random, names.size(), kStartReach); });
}

double cycles_spent(const EnergyProblem& problem, const std::vector<Candidate>& candidates) {
  constexpr double kCyclesOfAnyJob = 3e8;
  constexpr double kCyclesOfAGate = 3000;  // to read, compile, draw and save it
  double cycles = kCyclesOfAnyJob + kCyclesOfAGate * static_cast<double>(problem.circuit.operations.size());
  for (const Candidate& candidate : candidates)
    cycles += static_cast<double>(candidate.best().evaluations) * problem.simulation->cost().cycles;
  return cycles;
}

// A circuit that conserves its number of ones cannot reach a ground state that has another number.
LowestEnergies find_lowest_energies(const EnergyProblem& problem, const Observable& observable, double cycles,
                                    bool wants_ground) {
  Reach reach;
  if (!problem.simulator.noise.any()) reach = reach_of(problem.circuit, observable, cycles);
  LowestEnergies lowest;
  if (wants_ground || !reach.conserves) lowest.ground = ground_energy(observable);
  if (reach.lowest_energy)
    lowest.reachable = {*reach.lowest_energy,
                        "the lowest energy over the states with the counts that the circuit conserves"};
  if (!reach.conserves && lowest.ground)
    lowest.reachable = {*lowest.ground, "the lowest energy over all states"};
  return lowest;
}

Outcome conclude_energy(Session& session, std::vector<Candidate> candidates, EnergyJudge judge) {
  return review_and_conclude(
      session, std::move(candidates),
      [&session, judge = std::move(judge), found = std::optional<LowestEnergies>()](
          std::vector<Candidate>& judged, const Extras& wanted) mutable {
        if (wanted.references && !found)
          found = judge.find_lowest(judge.problem, cycles_spent(judge.problem, judged));
        const LowestEnergies lowest = found.value_or(LowestEnergies());
        for (Candidate& candidate : judged) {
          judge_energy(candidate, lowest, judge.start);
          if (judge.remarks && candidate.best().stop_reason != stop::kDiverged)
            candidate.result.finding += judge.remarks(candidate, found.has_value());
        }
        if (!wanted.report) return Json();
        Json report = energy_panels(session, judge.problem, judged);
        report.update({{"title", "Minimizing " + judge.name}, {"value_name", "energy"}});
        if (lowest.reachable)
          report["floor"] = {{"value", lowest.reachable->energy}, {"name", lowest.reachable->name}};
        return report;
      });
}

Json energy_panels(const Session& session, const EnergyProblem& problem,
                   const std::vector<Candidate>& candidates) {
  Json report = {{"circuit", circuit_panel(problem.circuit)}, {"noisy", problem.simulator.noise.any()}};
  if (session.interrupted()) return report;
  std::vector<const RunState*> runs = {&winner_of(candidates).best()};
  for (const Candidate& candidate : candidates) runs.push_back(&candidate.best());
  if (runs[0]->stop_reason != stop::kDiverged) add_likeliest_states(problem, runs[0]->point, report);
  Energy energy(problem);
  if (problem.has_exact_value())
    report["landscape"] =
        landscape_panel(energy, problem.circuit.inputs, runs,
                        static_cast<std::size_t>(1e9 / (problem.simulation->cost().cycles + 2e5)), 1.5);
  return report;
}

std::string shots_remark(const Candidate& candidate) {
  const RunState& run = candidate.best();
  if (candidate.settings.shots == 0) return "";
  return fmt::format(" and {} shots{}", run.shots,
                     std::isnan(run.exact_value)
                         ? ""
                         : fmt::format(", whose last estimate was {:.5g}", candidate.result.value));
}

}  // namespace qnag
