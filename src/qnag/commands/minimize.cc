#include "qnag/commands/minimize.h"

#include <algorithm>

#include "qnag/base/text.h"
#include "qnag/circuit/ansatz.h"
#include "qnag/commands/energy_runs.h"
#include "qnag/commands/inputs.h"
#include "qnag/problems/molecule/fcidump.h"

namespace qnag {

Circuit circuit_to_minimize(const MinimizeRequest& request, int qubits, const JobContext& context) {
  if (!request.circuit.empty()) {
    if (!request.ansatz.empty() || request.layers)
      reject("--ansatz and --layers build a circuit, but one was given: {}", request.circuit.path);
    return load_circuit(request.circuit, context);
  }
  Circuit circuit(std::max(1, qubits));
  // A state vector is slow above 20 qubits. The chain takes any width, but each layer multiplies its time by
  // about seven.
  const int max_layers = circuit.qubits > (request.keeps_deep_defaults ? 32 : 20) ? 4 : 8;
  append_ansatz(circuit, request.ansatz.empty() ? "efficient-su2" : request.ansatz,
                request.layers.value_or(std::clamp(circuit.qubits, 3, max_layers)));
  return circuit;
}

Outcome run_command(const MinimizeRequest& request, Session& session) {
  if (request.observable.empty()) reject("name an observable: qnag minimize [CIRCUIT] OBSERVABLE");
  if (const auto* const sum = object_in<ObjectiveSum>(request.observable)) return minimize_sum(*sum, session);
  if (const auto* const molecule = object_in<Molecule>(request.observable))
    return minimize_molecule(request, *molecule, session);
  const auto* const given = object_in<Observable>(request.observable);
  const std::string text = given != nullptr ? "" : text_of(request.observable);
  if (trim(text).starts_with("OPENQASM"))
    reject("{} is a circuit; the observable comes last: qnag minimize [CIRCUIT] OBSERVABLE",
           request.observable.path);
  if (is_fcidump(text)) return minimize_molecule(request, text, session);

  for (const auto& [flag, is_given] : {std::pair("--frozen", request.frozen.has_value()),
                                       {"--active", !request.active.empty()},
                                       {"--occupations", !request.occupations.empty()},
                                       {"--spin-penalty", request.spin_penalty.has_value()},
                                       {"--ansatz uccsd", request.ansatz == "uccsd"}}) {
    if (is_given) reject("{} needs a molecule's FCIDUMP, which {} is not", flag, request.observable.path);
  }
  Observable observable = given != nullptr ? *given : parse_observable(text, request.observable.path);
  Circuit circuit = circuit_to_minimize(request, observable.qubits(), session.context());
  return minimize_problem(session, {std::move(circuit), std::move(observable), request.run.simulator.over()},
                          stem_of(request.observable));
}

Outcome minimize_problem(Session& session, EnergyProblem problem, const std::string& name) {
  const std::vector<Vector> starts = energy_starts(session.options(), problem, false);
  open_energy_session(session, name, problem, problem.observable, starts[0]);
  std::vector<Candidate> candidates = run_energy_comparison(session, problem, starts);
  const auto find_lowest = [](const EnergyProblem& solved, double cycles) {
    return find_lowest_energies(solved, solved.observable, cycles / 5, true);
  };
  return conclude_energy(session, std::move(candidates),
                         {.name = name, .problem = std::move(problem), .find_lowest = find_lowest});
}

}  // namespace qnag
