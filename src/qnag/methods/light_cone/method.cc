#include "qnag/methods/light_cone/method.h"

#include <fmt/ranges.h>
#include <algorithm>
#include <map>
#include <set>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/lowering/cone_finder.h"
#include "qnag/methods/light_cone/evaluator.h"
#include "qnag/methods/light_cone/moments.h"

namespace qnag {
namespace cones {
namespace {

constexpr int kMaxMixedConeQubits = 12;

// Gates on several qubits that have one depth are a layer. Returns how many the cone has, and how many of the
// last fit in so many qubits.
std::pair<std::ptrdiff_t, std::ptrdiff_t> count_layers(Cone cone, int max_qubits) {
  std::ranges::stable_sort(cone.members, {}, &Cone::Member::depth);
  std::set<int> reached;
  std::map<int, bool> layer_fits;
  for (const Cone::Member& member : cone.members) {
    if (member.gate == nullptr || member.gate->width() < 2) continue;
    member.gate->for_each_qubit([&](int qubit) { reached.insert(qubit); });
    layer_fits[member.depth] = std::ssize(reached) <= max_qubits;
  }
  return {std::ssize(layer_fits),
          std::ranges::count(layer_fits, true, [](const auto& layer) { return layer.second; })};
}

// Each cone is followed to its end, for as long as that is quick. Only if all were can it say what would fit.
Offer too_wide(const Circuit& circuit, std::span<const Observable> readouts) {
  constexpr std::size_t kMaxGatesFollowed = 1'000'000;
  const bool is_mixed = why_not_pure(circuit).has_value();
  const int max_qubits = is_mixed ? kMaxMixedConeQubits : kMaxPureConeQubits;
  ConeFinder finder(circuit);
  std::size_t followed = 0;
  int widest = 0;
  std::ptrdiff_t layers = 0;
  std::ptrdiff_t fitting = PTRDIFF_MAX;
  bool has_seen_all = true;
  for (const Observable& readout : readouts) {
    for (const PauliTerm& term : readout.terms) {
      has_seen_all = has_seen_all && (followed <= kMaxGatesFollowed || widest <= max_qubits);
      if (!has_seen_all) break;
      Cone cone = finder.find(term.pauli.factors).value();
      followed += cone.members.size();
      widest = std::max(widest, cone.qubits);
      if (cone.qubits <= max_qubits) continue;
      const auto [own, own_fitting] = count_layers(std::move(cone), max_qubits);
      layers = std::max(layers, own);
      fitting = std::min(fitting, own_fitting);
    }
  }
  return refuse(fmt::format(
      "takes cones of at most {} qubits{}, but the widest has {}{}{}", max_qubits, is_mixed ? " at once" : "",
      has_seen_all || widest == circuit.qubits ? "" : "at least ", widest,
      !has_seen_all || fitting == 0 || fitting >= layers
          ? ""
          : fmt::format(", where {} of its {} layers of two-qubit gates would fit", fitting, layers)));
}

std::string explain(const Compiled& compiled) {
  int widest = 0;
  std::size_t rows = 0;
  std::set<std::string_view> methods;
  for (const Shape& shape : compiled.found.shapes) {
    widest = std::max(widest, shape.task->circuit.qubits);
    rows += shape.rows.size();
    methods.insert(shape.choice.method->name);
  }
  return fmt::format("Plan for {}, of which {} differ, in {}; the widest has {}\n  parts    {}\n",
                     counted(compiled.found.cones.size(), "cone"), rows,
                     counted(compiled.found.shapes.size(), "shape"), counted(widest, "qubit"),
                     fmt::join(methods, ", "));
}

Offer offer_values(const CircuitTask& task, Shapes found) {
  const Cost cost = cost_of(found, found.constants.size() > 1 ? 1.4 : 1);  // several go forward twice
  return {cost, [&task, found = std::move(found)](const Cost&) mutable -> Program {
            const auto compiled = std::make_shared<const Compiled>(
                task.circuit, task.values()->usage.row_inputs, std::move(found));
            return {.cost = {compiled->cycles, compiled->bytes},
                    .evaluator = [compiled] { return std::make_unique<Evaluator>(*compiled); },
                    .explain = [compiled] { return explain(*compiled); }};
          }};
}

// With a budget, a search that fails says only that this method is no gain.
Offer search(const CircuitTask& task, const Chooser& chooser, const Budget& budget,
             int max_qubits = kMaxPureConeQubits) {
  const std::vector<Observable> terms =
      task.samples() != nullptr ? each_term(task) : std::vector<Observable>();
  const std::vector<Observable>& readouts = task.samples() != nullptr ? terms : task.values()->readouts;
  const ReadoutErrors none;
  std::optional<Shapes> found = find_shapes(
      task, readouts, task.values() != nullptr ? task.readout_errors : none, chooser, budget, max_qubits);
  if (!found) return budget.cycles < HUGE_VAL ? refuse_as_slower() : too_wide(task.circuit, readouts);
  if (task.values() != nullptr) return offer_values(task, std::move(*found));
  return why_not_pure(task.circuit) || !task.readout_errors.is_symmetric()
             ? offer_joint_moments(task, chooser)
             : offer_pure_moments(task, std::move(*found), chooser);
}

}  // namespace
}  // namespace cones

Offer assess_light_cone(const CircuitTask& task, const Chooser& chooser) {
  const Circuit& circuit = task.circuit;
  if (task.wants_counts()) return refuse("gives expectations, but no samples");
  if (task.wants_tangents() || (task.values() != nullptr && !task.values()->outputs.empty()))
    return refuse("holds no whole state, so it gives no amplitudes and only a few qubits' probabilities");
  if (has_transforms(circuit)) return refuse("takes only gates");
  if (circuit.has_trained_noise()) return refuse("cannot train the strength of a channel");
  const bool is_mixed = why_not_pure(circuit).has_value();
  if (chooser.cycles_to_beat == HUGE_VAL) return cones::search(task, chooser, {});
  // On so few qubits, a method that holds the whole state is always quicker.
  const int cheap_qubits = task.samples() != nullptr ? 18 : is_mixed ? 5 : 10;
  if (circuit.qubits <= cheap_qubits) return refuse_as_slower();
  // The search ends once the cones cannot beat the best offer. They cost least where angles repeat, since
  // equal cones are then compiled and run once.
  const auto gates = static_cast<double>(circuit.operations.size());
  const double own_share = 4 * static_cast<double>(circuit.inputs.size()) > gates ? 1 : 0.5;
  const Cost of_a_gate{.cycles = is_mixed ? 600.0 : 80.0,
                       .setup_cycles = cones::cost_of_search(0, 1).setup_cycles};
  const cones::Budget budget{.cycles = chooser.cycles_to_beat,
                             .a_gate = own_share * job_cycles(task, of_a_gate),
                             .an_amplitude = is_mixed ? 0 : job_cycles(task, {.cycles = 0.1})};
  // Most gates lie in two cones or more, and even a few small cones take a while to find and compile.
  constexpr double kLeastCycles = 2e5;
  if (budget.cycles < kLeastCycles + 2 * gates * budget.a_gate) return refuse_as_slower();
  // A cone of all the qubits usually shows that none is much narrower. Where runs are slow, it goes on
  // anyway.
  const bool is_slow = budget.cycles > 100 * gates * budget.a_gate;
  return cones::search(task, chooser, budget,
                       std::min(circuit.qubits - (is_slow ? 0 : 1), cones::kMaxPureConeQubits));
}

}  // namespace qnag
