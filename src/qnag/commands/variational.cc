// minimize and maxcut: both lower the expectation of an observable.

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "qnag/base/text.h"
#include "qnag/circuit/ansatz.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/commands/commands.h"
#include "qnag/commands/inputs.h"
#include "qnag/engine/ground_energy.h"
#include "qnag/methods/subspace/method.h"
#include "qnag/problems/energy.h"
#include "qnag/problems/maxcut.h"
#include "qnag/problems/molecule.h"
#include "qnag/qasm/qasm.h"
#include "qnag/report/panels.h"
#include "qnag/runs/circuit_file.h"
#include "qnag/runs/contest.h"
#include "qnag/runs/points.h"
#include "qnag/simulate/final_state.h"
#include "qnag/simulate/sampler.h"
#include "qnag/simulate/simulation.h"

namespace qnag {
namespace {

std::vector<Entrant> run_energy_contest(Session& session, const std::string& name,
                                        const EnergyProblem& problem, const std::vector<Vector>& starts) {
  const RunOptions& options = session.options();
  const std::vector<std::string>& names = problem.circuit.inputs;
  const std::uint64_t shots = options.hardware.shots.for_value(problem.has_exact_value());
  const std::int64_t steps = options.shot_budget ? 1'000'000 : 2000;
  const auto contenders =
      contenders_of(options, {.steps = steps, .shots = shots, .trace = names.size() <= 2});
  if (options.explain) session.context().note(NoteKind::plan, problem.simulation->explain());
  bind_inputs(problem.circuit, starts[0]);  // names the gate, if an angle is undefined there

  const std::string observable = print_observable(problem.observable);
  session.open(name, Fingerprint().add(fingerprinted_text(problem.circuit)).add(observable).add(starts[0]));
  std::vector<Entrant> entrants =
      run_contest(session, contenders, starts,
                  {.objective = [&](Team&) { return std::make_unique<Energy>(problem); },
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
      " and {:.3g} shots{}", static_cast<double>(run.shots),
      std::isnan(run.exact_value) ? "" : fmt::format(", whose last estimate was {:.5g}", run.value));
}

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
  [[nodiscard]] const char* states() const {
    return reach.conserves ? "the states with the counts that the circuit conserves" : "all states";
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
                        std::optional<double> hartree_fock, const Vector& usual_start) {
  const RunOptions& options = session.options();
  const std::vector<std::string>& names = problem.circuit.inputs;
  if (names.empty())
    reject("{} has no input to train; declare angles as in 'input float theta;', or use qnag eval",
           problem.circuit.source);

  const auto starts = starts_of(options, names, usual_start, [&](Random& random) {
    return random_point(random, names.size(), kStartReach);
  });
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
      gaps.push_back(fmt::format("{:.2g} above the lowest over {}, {:.9g}", std::max(0.0, energy - *lowest),
                                 reference.states(), *lowest));
    entrant.result.finding =
        entrant.best().stop_reason == stop::kDiverged
            ? how_it_ended(entrant) + "."
            : fmt::format("The energy is {:.9g}{}{}; {}{}.", energy, gaps.empty() ? "" : ", which is ",
                          fmt::join(gaps, " and "), how_it_ended(entrant), shots_remark(entrant));
  }
  Json report = energy_panels(session, problem, entrants);
  report.update({{"title", "Minimizing " + name}, {"value_name", "energy"}});
  if (lowest)
    report["floor"] = {{"value", *lowest},
                       {"name", fmt::format("the lowest energy over {}", reference.states())}};
  return conclude(session, entrants, std::move(report));
}

// Three, unless the graph is large and its light cones are then too wide.
int usual_layers(const Graph& graph, const Hardware& hardware, const JobContext& context) {
  constexpr int kUsual = 3;
  const Observable cut = cut_observable(graph);
  for (int layers = kUsual; layers > 0 && graph.nodes.size() > kMostNodesForEveryCut; --layers) {
    if (!Simulation::is_possible(qaoa_circuit(graph, layers), {&cut, 1}, hardware)) continue;
    if (layers < kUsual)
      context.note(NoteKind::remark,
                   fmt::format("QAOA has {}, since more could not be simulated on this graph",
                               counted(layers, "layer")));
    return layers;
  }
  return kUsual;
}

void add_best_sample(const Graph& graph, const Samples& samples, CutResult& cut) {
  const auto side_of = [](const std::string& key, int node) {
    return key[key.size() - 1 - node] == key.back() ? 0 : 1;
  };
  std::pair<double, std::string> best(-HUGE_VAL, "");
  for (const auto& [key, count] : samples.counts) {
    double weight = 0;
    for (const Graph::Edge& edge : graph.edges)
      weight += side_of(key, edge.from) == side_of(key, edge.to) ? 0 : edge.weight;
    best = std::max(best, {weight, key});
  }
  cut.best_cut = best.first;
  auto& sides = cut.partition.emplace(2);
  for (int node = 0; node < std::ssize(graph.nodes); ++node)
    sides[side_of(best.second, node)].push_back(graph.nodes[node]);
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
  const Vector start(is_uccsd ? circuit.inputs.size() : 0);
  return minimize_energy(session, {std::move(circuit), std::move(observable), request.run.hardware.over()},
                         stem_of(request.observable),
                         molecule ? std::optional(molecule->hartree_fock_energy()) : std::nullopt, start);
}

Outcome minimize_problem(Session& session, const EnergyProblem& problem, const std::string& name) {
  return minimize_energy(session, problem, name, std::nullopt, {});
}

Outcome run_command(const MaxcutRequest& request, Session& session) {
  const RunOptions& options = request.run;
  const Graph graph =
      parse_graph(text_of(request.graph), request.graph.path,
                  {request.format, request.header, request.case_rule, request.weight, !request.is_literal});
  const int layers =
      request.layers ? *request.layers : usual_layers(graph, options.hardware.over(), session.context());
  Circuit circuit = qaoa_circuit(graph, layers);
  const EnergyProblem problem(std::move(circuit), cut_observable(graph), options.hardware.over());
  const Vector ramp = [&] {
    Energy energy(problem);
    return qaoa_start(graph, layers, energy);
  }();
  const auto starts = starts_of(options, problem.circuit.inputs, ramp, [&](Random& random) {
    return plus_scaled(ramp, 1, random_point(random, ramp.size(), 2 * kStartReach));
  });
  std::vector<Entrant> entrants = run_energy_contest(session, stem_of(request.graph), problem, starts);

  SampleOptions sampling{std::max(options.hardware.shots.value_or(0), kDefaultShots), options.seed,
                         problem.hardware};
  if (sampling.hardware.method == "light-cone") sampling.hardware.method = "auto";
  const bool has_samples = can_sample(problem.circuit, sampling);
  const bool has_optimum = graph.nodes.size() <= kMostNodesForEveryCut && !session.interrupted();
  const double optimum = has_optimum ? optimal_cut(graph) : NAN;
  for (Entrant& entrant : entrants) {
    const RunState& run = entrant.best();
    const double expected = -run.best_known_value();
    CutResult& cut = entrant.result.cut.emplace(CutResult{expected, optimum});
    entrant.result.finding = how_it_ended(entrant) + ".";
    if (run.stop_reason == stop::kDiverged || session.interrupted()) continue;
    std::string opening = "The";
    if (has_samples) {
      add_best_sample(graph, sample_counts(problem.circuit, run.point, sampling), cut);
      opening = fmt::format("The best of {} samples cuts {:g}, where the", sampling.shots,
                            cut.best_cut.value_or(NAN));
    }
    entrant.result.finding =
        fmt::format("{} {}expected cut is {:.6g}; {}{}.{}{}", opening,
                    has_optimum ? fmt::format("optimum is {:g} and the ", optimum) : "", expected,
                    how_it_ended(entrant), shots_remark(entrant),
                    has_optimum ? "" : " The optimum is left out, since there are too many cuts to try.",
                    has_samples ? "" : " Samples are left out, since no method can hold the whole state.");
  }
  Json report = energy_panels(session, problem, entrants);
  report.update({{"title", "MaxCut of " + stem_of(request.graph)}, {"value_name", "minus the expected cut"}});
  if (has_optimum) report["floor"] = {{"value", -optimum}, {"name", "the optimal cut"}};
  constexpr std::size_t kMostDrawnNodes = 64;
  if (const auto& partition = winner_of(entrants).result.cut->partition;
      partition && graph.nodes.size() <= kMostDrawnNodes) {
    report["graph"] = {{"nodes", graph.nodes}, {"side", partition->front()}};
    for (const Graph::Edge& edge : graph.edges)
      report["graph"]["edges"].push_back({edge.from, edge.to, edge.weight});
  }
  return conclude(session, entrants, std::move(report));
}

}  // namespace qnag
