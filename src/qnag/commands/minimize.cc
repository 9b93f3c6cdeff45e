#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "qnag/base/text.h"
#include "qnag/circuit/ansatz.h"
#include "qnag/commands/commands.h"
#include "qnag/commands/energy_contest.h"
#include "qnag/commands/inputs.h"
#include "qnag/engine/ground_energy.h"
#include "qnag/methods/subspace/method.h"
#include "qnag/problems/molecule.h"
#include "qnag/runs/points.h"
#include "qnag/simulate/simulation.h"

namespace qnag {
namespace {

Circuit ansatz_for(const Observable& observable, const Molecule* molecule, const MinimizeRequest& request,
                   const JobContext& context) {
  if (!request.circuit.empty()) {
    if (!request.ansatz.empty() || request.layers)
      reject("--ansatz and --layers build a circuit, but one was given: {}", request.circuit.path);
    return load_circuit(request.circuit, context);
  }
  if (request.ansatz == "uccsd" || (request.ansatz.empty() && molecule != nullptr)) {
    if (molecule == nullptr)
      reject("--ansatz uccsd needs a molecule's FCIDUMP, which {} is not", request.observable.path);
    if (request.layers) reject("--layers repeats an ansatz, but uccsd has no layers");
    Circuit circuit = molecule->uccsd();
    if (!circuit.inputs.empty()) return circuit;
    reject("{} has no excitation to train, so its energy is the Hartree-Fock one, {:.12g}",
           request.observable.path, molecule->hartree_fock_energy());
  }
  Circuit circuit(molecule != nullptr ? 2 * molecule->orbitals() : std::max(1, observable.qubits()));
  // Only a chain holds a wider circuit, and each layer costs it about seven times the time.
  const int most_layers = circuit.qubits > 32 ? 4 : 8;
  append_ansatz(circuit, request.ansatz.empty() ? "efficient-su2" : request.ansatz,
                request.layers.value_or(std::clamp(circuit.qubits, 3, most_layers)));
  return circuit;
}

Molecule load_molecule(const std::string& text, const MinimizeRequest& request) {
  Molecule molecule = parse_fcidump(text, request.observable.path);
  const int full = (molecule.electrons() - molecule.spin()) / 2;
  const int count = request.frozen.value_or(0);
  if (count < 0 || count > full)
    reject("--frozen is {}, but {} has {}", count, request.observable.path, counted(full, "full orbital"));
  std::vector<int> frozen(count);
  std::iota(frozen.begin(), frozen.end(), 0);
  return count == 0 ? molecule : molecule.freeze(frozen);
}

struct Reference {
  std::optional<double> ground;
  Reach reach;

  // A circuit that conserves a count need not be able to reach the lowest of all states.
  [[nodiscard]] std::optional<double> energy() const {
    return reach.conserves ? reach.lowest_energy : ground;
  }
  [[nodiscard]] const char* name(bool is_uccsd) const {
    if (!reach.conserves) return "the lowest energy over all states";
    return is_uccsd ? "the exact (FCI) energy"
                    : "the lowest energy over the states with the counts that the circuit conserves";
  }
};

// The time that it is given follows from the runs' evaluations and not from a clock, so a job always has the
// same keys.
Reference find_reference(const EnergyProblem& problem, const std::vector<Entrant>& entrants,
                         bool wants_ground) {
  constexpr double kCyclesOfAnyJob = 3e8;
  const Simulation& simulation = *problem.simulation;
  constexpr double kCyclesOfAGate = 3000;  // to read, compile, draw and save it
  double cycles = kCyclesOfAnyJob + kCyclesOfAGate * static_cast<double>(problem.circuit.operations.size());
  for (const Entrant& entrant : entrants)
    cycles += static_cast<double>(entrant.best().evaluations) * simulation.cost().cycles;
  Reference reference{.reach = problem.hardware.noise.any()
                                   ? Reach()
                                   : reach_of(problem.circuit, problem.observable, cycles / 5)};
  if (wants_ground || !reference.reach.conserves) reference.ground = ground_energy(problem.observable);
  return reference;
}

Outcome minimize_energy(Session& session, const EnergyProblem& problem, const std::string& name,
                        std::optional<double> hartree_fock, bool is_uccsd) {
  const RunOptions& options = session.options();
  const std::vector<std::string>& names = problem.circuit.inputs;
  if (names.empty())
    reject("{} has no input to train; declare angles as in 'input float theta;', or use qnag eval",
           problem.circuit.source);

  const bool starts_at_zeros = options.init.empty() && (is_uccsd || !problem.curvature_at_zeros().empty());
  const auto starts =
      starts_of(options, names, Vector(starts_at_zeros ? names.size() : 0),
                [&](Random& random) { return random_point(random, names.size(), kStartReach); });
  std::vector<Entrant> entrants = run_energy_contest(session, name, problem, starts);
  const Reference reference =
      session.interrupted() ? Reference() : find_reference(problem, entrants, !hartree_fock);
  const std::optional<double> lowest = reference.energy();
  for (Entrant& entrant : entrants) {
    const double energy = entrant.best().best_known_value();
    entrant.result.ground_energy = reference.ground;
    entrant.result.reachable_energy = lowest;
    entrant.result.hf_energy = hartree_fock;
    std::vector<std::string> gaps;
    if (hartree_fock)
      gaps.push_back(fmt::format("{:.3g} {} Hartree-Fock", std::abs(*hartree_fock - energy),
                                 energy > *hartree_fock ? "above" : "below"));
    if (lowest)
      gaps.push_back(fmt::format("{:.2g} above {}, {:.9g}", std::max(0.0, energy - *lowest),
                                 reference.name(is_uccsd), *lowest));
    entrant.result.finding =
        entrant.best().stop_reason == stop::kDiverged
            ? how_it_ended(entrant) + "."
            : fmt::format("The energy is {:.9g}{}{}; {}{}.", energy, gaps.empty() ? "" : ", which is ",
                          fmt::join(gaps, " and "), how_it_ended(entrant), shots_remark(entrant));
  }
  Json report = energy_panels(session, problem, entrants);
  report.update({{"title", "Minimizing " + name}, {"value_name", "energy"}});
  if (lowest) report["floor"] = {{"value", *lowest}, {"name", reference.name(is_uccsd)}};
  return conclude(session, entrants, std::move(report));
}

}  // namespace

Outcome run_command(const MinimizeRequest& request, Session& session) {
  if (request.observable.empty()) reject("name an observable: qnag minimize [CIRCUIT] OBSERVABLE");
  const std::string text = text_of(request.observable);
  if (trim(text).starts_with("OPENQASM"))
    reject("{} is a circuit; the observable comes last: qnag minimize [CIRCUIT] OBSERVABLE",
           request.observable.path);
  const std::optional<Molecule> molecule =
      is_fcidump(text) ? std::optional(load_molecule(text, request)) : std::nullopt;
  if (!molecule && request.frozen)
    reject("--frozen needs a molecule's FCIDUMP, which {} is not", request.observable.path);
  Observable observable =
      molecule ? molecule->hamiltonian() : parse_observable(text, request.observable.path);
  Circuit circuit = ansatz_for(observable, molecule ? &*molecule : nullptr, request, session.context());
  const bool is_uccsd =
      molecule && request.circuit.empty() && (request.ansatz.empty() || request.ansatz == "uccsd");

  return minimize_energy(session, {std::move(circuit), std::move(observable), request.run.hardware.over()},
                         stem_of(request.observable),
                         molecule ? std::optional(molecule->hartree_fock_energy()) : std::nullopt, is_uccsd);
}

Outcome minimize_problem(Session& session, const EnergyProblem& problem, const std::string& name) {
  return minimize_energy(session, problem, name, std::nullopt, false);
}

}  // namespace qnag
