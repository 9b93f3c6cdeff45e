#include <algorithm>
#include <cmath>

#include "qnag/base/text.h"
#include "qnag/commands/commands.h"
#include "qnag/commands/energy_runs.h"
#include "qnag/commands/inputs.h"
#include "qnag/lowering/cone_finder.h"
#include "qnag/problems/maxcut/maxcut.h"
#include "qnag/runs/points.h"
#include "qnag/simulate/counts.h"
#include "qnag/simulate/simulation.h"

namespace qnag {
namespace {

// Three, unless the graph is large and its light cones are then too wide. Fewer layers that run quickly come
// before more that just fit. That is judged by fixed sizes, so that the method, the device and this machine's
// memory do not change the circuit.
int usual_layers(const Graph& graph, const MaxcutRequest& request, const JobContext& context) {
  constexpr int kUsual = 3;
  constexpr int kQuickQubits = 21;
  constexpr double kUsualBytes = 0x1p33;
  constexpr double kLargeBytes = 0x1p37;
  if (graph.nodes.size() <= (request.keeps_deep_defaults ? 31 : 22)) return kUsual;
  const Observable cut = cut_observable(graph);
  const SimulatorOptions simulator{request.run.simulator.over().noise};
  using Limits = std::vector<std::pair<int, double>>;  // of a cone's qubits, and of memory
  for (const auto& [qubits, bytes] :
       request.keeps_deep_defaults
           ? Limits{{kMaxQubits, kUsualBytes}}
           : Limits{{kQuickQubits, kUsualBytes}, {kMaxQubits, kUsualBytes}, {kMaxQubits, kLargeBytes}}) {
    for (int layers = kUsual; layers > 0; --layers) {
      const Circuit circuit = qaoa_circuit(graph, layers);
      if (!has_cones_within(circuit, cut, qubits) ||
          !Simulation::is_possible(circuit, {&cut, 1}, simulator, bytes))
        continue;
      if (layers < kUsual)
        context.note(NoteKind::remark,
                     fmt::format("QAOA has {}, since more could not be simulated quickly on this graph",
                                 counted(layers, "layer")));
      return layers;
    }
  }
  return request.keeps_deep_defaults ? kUsual : 1;  // which shots may still estimate
}

Graph load_graph(const MaxcutRequest& request) {
  const GraphChoices choices{request.format, request.header, request.case_rule,
                             request.weight, request.loops,  !request.is_literal};
  const auto* const given = object_in<GraphEntries>(request.graph);
  return given != nullptr ? graph_from_entries(*given, request.graph.path, choices)
                          : parse_graph(text_of(request.graph), request.graph.path, choices);
}

void add_best_sample(const Graph& graph, const OutcomeTable& samples, CutResult& cut) {
  const auto is_across = [&](std::size_t row, int node) {
    return samples.has(row, node) != samples.has(row, 0);
  };
  std::pair<double, std::size_t> best(-HUGE_VAL, 0);
  for (std::size_t row = 0; row < samples.size(); ++row)
    best = std::max(best, {cut_weight(graph, [&](int node) { return is_across(row, node); }), row});
  cut.best_cut = best.first;
  auto& sides = cut.partition.emplace(2);
  for (int node = 0; node < std::ssize(graph.nodes); ++node)
    sides[is_across(best.second, node) ? 1 : 0].push_back(graph.nodes[node]);
}

}  // namespace

Outcome run_command(const MaxcutRequest& request, Session& session) {
  const RunOptions& options = request.run;
  const Graph graph = load_graph(request);
  const int layers = request.layers ? *request.layers : usual_layers(graph, request, session.context());
  Circuit circuit = qaoa_circuit(graph, layers);
  const EnergyProblem problem(std::move(circuit), cut_observable(graph), options.simulator.over());
  const Vector ramp = [&] {
    Energy energy(problem);
    Progress& progress = *session.context().progress;
    progress.begin({"starting", kRamps, problem.simulation->cost().seconds()});
    return qaoa_start(graph, layers, energy, [&] { progress.add_step(1.0 / kRamps); });
  }();
  const auto starts = starts_of(options, problem.circuit.inputs, ramp, [&](Random& random) {
    return plus_scaled(ramp, 1, random_point(random, ramp.size(), 2 * kStartReach));
  });
  open_energy_session(session, stem_of(request.graph), problem, problem.observable, starts[0]);
  std::vector<Candidate> candidates = run_energy_comparison(session, problem, starts);

  const SampleOptions sampling{std::max(options.simulator.shots.value_or(0), kDefaultShots), options.seed,
                               problem.simulator};
  const bool has_optimum = graph.nodes.size() <= kMaxNodesForEveryCut && !session.interrupted();
  const double optimum = has_optimum ? optimal_cut(graph) : NAN;
  for (Candidate& candidate : candidates) {
    const RunState& run = candidate.best();
    const double expected = -run.best_known_value();
    CutResult& cut = candidate.result.cut.emplace(CutResult{expected, optimum});
    candidate.result.finding = how_it_ended(candidate) + ".";
    if (run.stop_reason == stop::kDiverged || session.interrupted()) continue;
    std::string opening = "The";
    const std::optional<Counts> samples = try_sample_counts(problem.circuit, run.point, sampling);
    if (samples) {
      add_best_sample(graph, samples->outcomes, cut);
      opening = fmt::format("The best of {} samples cuts {:g}, where the", sampling.shots,
                            cut.best_cut.value_or(NAN));
    }
    candidate.result.finding =
        fmt::format("{} {}expected cut is {:.6g}; {}{}.{}{}", opening,
                    has_optimum ? fmt::format("optimum is {:g} and the ", optimum) : "", expected,
                    how_it_ended(candidate), shots_remark(candidate),
                    has_optimum ? "" : " The optimum is left out, since there are too many cuts to try.",
                    samples ? "" : " Samples are left out, since no method can draw them quickly.");
  }
  if (!session.reports()) return conclude(session, candidates, {});
  Json report = energy_panels(session, problem, candidates);
  report.update({{"title", "MaxCut of " + stem_of(request.graph)}, {"value_name", "minus the expected cut"}});
  if (has_optimum) report["floor"] = {{"value", -optimum}, {"name", "the optimal cut"}};
  constexpr std::size_t kMaxDrawnNodes = 64;
  if (const auto& partition = winner_of(candidates).result.cut->partition;
      partition && graph.nodes.size() <= kMaxDrawnNodes) {
    report["graph"] = {{"nodes", graph.nodes}, {"side", partition->front()}};
    for (const Graph::Edge& edge : graph.edges)
      report["graph"]["edges"].push_back({edge.from, edge.to, edge.weight});
  }
  return conclude(session, candidates, std::move(report));
}

}  // namespace qnag
