#include <algorithm>

#include "qnag/circuit/synthesis.h"
#include "qnag/commands/inputs.h"
#include "qnag/commands/minimize.h"
#include "qnag/problems/sum_objective.h"
#include "qnag/qasm/qasm.h"
#include "qnag/report/panels.h"

namespace qnag {
namespace {

void apply_flags(const SimulatorFlags& flags, ObjectiveSum& sum) {
  bool takes_shots = false;
  for (ObjectiveSum::Term& term : sum.terms) {
    // A method that was named for one kind of device cannot run on the other.
    if (!flags.device.empty() && flags.is_on_gpu() == (term.simulator.device == "cpu"))
      term.simulator.method = "auto";
    const std::uint64_t own_shots = term.simulator.shots;
    term.simulator = flags.over(term.simulator);
    const bool is_expectation = std::holds_alternative<Observable>(term.readout);
    if (!is_expectation || !flags.shots.are_given()) term.simulator.shots = own_shots;
    takes_shots = takes_shots || is_expectation;
  }
  if (flags.shots.are_given() && !takes_shots)
    reject("shots apply to expectations, but this objective has none; a fidelity or a CVaR is always exact");
}

}  // namespace

Outcome minimize_sum(ObjectiveSum sum, Session& session) {
  const RunOptions& options = session.options();
  apply_flags(options.simulator, sum);
  const SumProblem problem(std::move(sum));
  const std::vector<std::string>& names = problem.sum().parameters;
  const std::vector<Vector> starts = starts_around_init(options, names);
  const std::int64_t steps = options.shot_budget ? 1'000'000 : problem.shots() > 0 ? 2000 : 10'000;
  const auto optimizers = optimizers_of(options, {.steps = steps, .shots = problem.shots()});
  int qubits = 0;
  for (const SumProblem::Part& part : problem.parts()) {
    check_noise(*part.circuit, part.simulator, session.context());
    Vector inputs;
    for (const std::size_t place : part.places) inputs.push_back(starts[0][place]);
    bind_inputs(*part.circuit, inputs);  // names the gate, if an angle is undefined there
    qubits = std::max(qubits, part.circuit->qubits);
  }
  if (options.explain) session.context().note(NoteKind::plan, problem.explain());

  session.open("sum", Fingerprint().add(starts[0]));  // the checkpoint holds the rest whole
  const Circuit* const circuit = problem.sum().only_circuit();
  if (circuit != nullptr && session.saves() && can_be_gates(*circuit))
    session.save(run_file::kCircuit, write_qasm(*circuit));

  // The caller's code need not be thread-safe. Runs that claim unlimited memory take turns.
  std::vector<Candidate> candidates =
      run_comparison(session, optimizers, starts,
                     {.objective = [&](Team& team) { return std::make_unique<SumObjective>(problem, team); },
                      .bytes = problem.sum().own_terms.empty() ? problem.bytes() : HUGE_VAL});
  for (Candidate& candidate : candidates) {
    describe_value(candidate, options, names);
    candidate.result.set_simulation(qubits, problem.method(), problem.device());
  }
  Json report = {{"title", "Minimizing a sum of objectives"}};
  if (circuit != nullptr) report["circuit"] = circuit_panel(*circuit);
  return review_and_conclude(session, std::move(candidates),
                             [report = std::move(report)](auto&, const Extras&) { return report; });
}

}  // namespace qnag
