#include "qnag/commands/energy_contest.h"

#include <algorithm>
#include <cmath>

#include "qnag/circuit/synthesis.h"
#include "qnag/commands/inputs.h"
#include "qnag/qasm/qasm.h"
#include "qnag/report/panels.h"
#include "qnag/runs/circuit_file.h"
#include "qnag/simulate/final_state.h"
#include "qnag/simulate/simulation.h"

namespace qnag {
namespace {

// The whole state may be far wider than the light cone that the run needed.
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

}  // namespace

std::vector<Entrant> run_energy_contest(Session& session, const std::string& name,
                                        const EnergyProblem& problem, const std::vector<Vector>& starts) {
  const RunOptions& options = session.options();
  const std::vector<std::string>& names = problem.circuit.inputs;
  const std::uint64_t shots = options.hardware.shots.for_value(problem.has_exact_value());
  const std::int64_t steps = options.shot_budget ? 1'000'000 : 2000;
  const auto contenders =
      contenders_of(options, {.steps = steps, .shots = shots, .trace = names.size() <= 2});
  check_noise(problem.circuit, problem.hardware, session.context());
  if (options.explain) session.context().note(NoteKind::plan, problem.simulation->explain());
  bind_inputs(problem.circuit, starts[0]);  // names the gate, if an angle is undefined there

  const std::string observable = print_observable(problem.observable);
  session.open(name, Fingerprint().add(fingerprinted_text(problem.circuit)).add(observable).add(starts[0]));
  const bool fills_a_batch =
      shots == 0 && starts.size() * contenders.size() >= BatchObjective::kMostPoints / 2;
  std::vector<Entrant> entrants =
      run_contest(session, contenders, starts,
                  {.objective = [&](Team& team) { return std::make_unique<Energy>(problem, team); },
                   .batch = fills_a_batch ? energy_batches(problem) : nullptr,
                   .bytes = problem.simulation->cost().bytes});
  if (session.saves() && can_be_gates(problem.circuit))
    session.save(run_file::kCircuit, write_qasm(problem.circuit));
  session.save(run_file::kObservable, observable);
  for (Entrant& entrant : entrants) {
    describe(entrant, options, names);
    entrant.result.qubits = problem.circuit.qubits;
    entrant.result.method = problem.simulation->method();
  }
  return entrants;
}

Json energy_panels(const Session& session, const EnergyProblem& problem,
                   const std::vector<Entrant>& entrants) {
  Json report = {{"circuit", circuit_panel(problem.circuit)}, {"noisy", problem.hardware.noise.any()}};
  if (!session.reports() || session.interrupted()) return report;
  std::vector<const RunState*> runs = {&winner_of(entrants).best()};
  for (const Entrant& entrant : entrants) runs.push_back(&entrant.best());
  if (runs[0]->stop_reason != stop::kDiverged) add_likeliest_states(problem, runs[0]->point, report);
  Energy energy(problem);
  if (problem.has_exact_value())
    report["landscape"] =
        landscape_panel(energy, problem.circuit.inputs, runs,
                        static_cast<std::size_t>(1e9 / (problem.simulation->cost().cycles + 2e5)), 1.5);
  return report;
}

std::string shots_remark(const Entrant& entrant) {
  const RunState& run = entrant.best();
  if (entrant.settings.shots == 0) return "";
  return fmt::format(
      " and {} shots{}", run.shots,
      std::isnan(run.exact_value) ? "" : fmt::format(", whose last estimate was {:.5g}", run.value));
}

}  // namespace qnag
