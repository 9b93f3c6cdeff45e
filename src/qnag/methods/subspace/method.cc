#include "qnag/methods/subspace/method.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "qnag/base/text.h"
#include "qnag/methods/draws.h"
#include "qnag/methods/subspace/cost_model.h"
#include "qnag/methods/subspace/evaluator.h"

namespace qnag {
namespace subspace {
namespace {

std::string explain(const CircuitTask& task, const Compiled& compiled) {
  const Plan& plan = compiled.plan;
  std::vector<std::string> counts;
  for (const ConservedSet& set : compiled.space.circuit.sets)
    counts.push_back(fmt::format("{} of {}", set.ones, set.qubits.size()));
  std::size_t products = 0;
  for (const auto& readout : compiled.readouts) products += readout->products();
  const std::vector<Move>& moves = compiled.space.circuit.moves;
  const auto phases = static_cast<std::size_t>(std::ranges::count_if(moves, &Move::is_phase));
  return fmt::format(
      "Plan for {} on {}\n"
      "  ones     {}\n"
      "  state    {} x {} {} amplitudes\n"
      "  moves    {} and {}, in {}\n"
      "  readout  a diagonal and {}\n",
      counted(task.circuit.operations.size(), "gate"), counted(task.circuit.qubits, "qubit"),
      fmt::join(counts, ", "), plan.rows, plan.columns, plan.is_complex ? "complex" : "real",
      counted(moves.size() - phases, "excitation"), counted(phases, "phase"),
      fmt::format("{} pass{}", plan.passes.size(), plan.passes.size() == 1 ? "" : "es"),
      counted(products, "product"));
}

class ElementSampler final : public Sampler {
 public:
  explicit ElementSampler(const Compiled& compiled) : compiled_(compiled), evaluator_(compiled) {}

  void prepare(std::span<const double> inputs) override {
    evaluator_.set_parameters(inputs);
    evaluator_.evaluate(1);
  }

  void draw(std::size_t /*basis*/, std::uint64_t shots, Random& random, const TallyShots& tally) override {
    draw_counts(evaluator_.probabilities(), shots, random,
                [&](Mask element, double count) { tally({}, compiled_.space.true_bits(element), count); });
  }

 private:
  const Compiled& compiled_;
  Evaluator evaluator_;
};

// Each move gets an input of its own.
Program compile_tangents(int qubits, ConservingCircuit found, const Cost& cost) {
  constexpr std::size_t kPadding = 128;
  TangentSpace space;
  Circuit separated(qubits);
  for (Move& move : found.moves) {
    if (move.angle.is_constant()) continue;
    space.is_controlled.push_back(!move.is_phase());
    space.angles.push_back(std::exchange(move.angle, separated.angles.affine(separated.add_input(""))));
  }
  const auto compiled =
      std::make_shared<const Compiled>(separated, std::move(found), Values(), ReadoutErrors());
  space.length = (compiled->plan.size() * compiled->plan.element(false) + kPadding - 1) / kPadding * kPadding;
  space.imaginary_offset = compiled->plan.is_complex ? 1 : 0;
  space.adder = [compiled] {
    return std::make_unique<TangentSpace::AddStates>(
        [evaluator = std::make_shared<Evaluator>(*compiled)](std::span<const ShiftedState> states,
                                                             const Vector& angles, double* tangents,
                                                             std::size_t stride) {
          for (const auto& [tangent, angle, shift, weight] : states) {
            Vector shifted = angles;
            if (shift != 0) shifted[angle] += shift;
            evaluator->set_parameters(shifted);
            evaluator->evaluate(1);
            add_scaled({tangents + tangent * stride, evaluator->state().size()}, weight, evaluator->state());
          }
        });
  };
  return {.cost = cost, .tangents = std::move(space)};
}

Program compile(const CircuitTask& task, ConservingCircuit found, const Cost& cost) {
  if (task.wants_tangents()) return compile_tangents(task.circuit.qubits, std::move(found), cost);
  const Values none;
  const auto compiled = std::make_shared<const Compiled>(
      task.circuit, std::move(found), task.values() != nullptr ? *task.values() : none, task.readout_errors);
  return {.cost = cost,
          .evaluator = [compiled] { return std::make_unique<Evaluator>(*compiled); },
          .sampler = [compiled] { return std::make_unique<ElementSampler>(*compiled); },
          .explain = [&task, compiled] { return explain(task, *compiled); }};
}

constexpr Rate kRun{"subspace: a run", 950};
constexpr Rate kOutcome{"subspace: an outcome", 210};
constexpr Rate kCompile{"subspace: compiling", 28000, Paid::once};
constexpr Rate kCompiledGate{"subspace: compiling a gate", 680, Paid::once};

Cost cost_of_search(const CircuitTask& task) {
  Cost cost;
  cost.add(kCompile);
  cost.add(kCompiledGate, static_cast<double>(task.circuit.operations.size()));
  return cost;
}

Offer offer_for(const CircuitTask& task, ConservingCircuit found) {
  constexpr double kMaxElements = 2e9;
  CostModel model(found, task.circuit.qubits);
  if (!(model.size() <= kMaxElements))
    return refuse(
        fmt::format("would have {:.3g} amplitudes, but holds at most {:.0g}", model.size(), kMaxElements));
  model.add_moves();
  const Values* const wanted = task.values();
  for (const Observable& readout : task.readouts()) model.add_readout(readout);
  Cost cost = cost_of_search(task);
  cost.add_part(model.cost, share_of_gradient(task));
  cost.add(kRun);
  cost.bytes = model.cost.bytes;
  cost.fills_threads = model.size() > 1e6;
  if (wanted != nullptr) add_cost_of_outputs(task, model.size(), cost);
  if (const Samples* const samples = task.samples())
    cost.add(kOutcome, std::min(model.size(), static_cast<double>(samples->shots)));
  if (task.wants_tangents())
    cost.bytes += 16 * model.size() * static_cast<double>(task.circuit.inputs.size());
  return {cost, [&task, found = std::move(found)](const Cost& assessed) mutable {
            return compile(task, std::move(found), assessed);
          }};
}

}  // namespace
}  // namespace subspace

Offer assess_subspace(const CircuitTask& task, const Chooser& chooser) {
  const Circuit& circuit = task.circuit;
  if (const auto reason = why_not_pure(task)) return refuse(*reason);
  if (has_transforms(circuit)) return refuse("takes only gates");
  if (circuit.qubits > subspace::kMaxQubits)
    return refuse(fmt::format("takes at most {} qubits", subspace::kMaxQubits));
  if (const Samples* const samples = task.samples()) {
    const auto turns = [](const Basis& basis) {
      return basis.letters.find_first_of("XY") != std::string::npos;
    };
    if (std::ranges::any_of(samples->bases, turns))
      return refuse("measures only Z, since a turn to X or Y leaves the subspace");
  }
  const Values* const wanted = task.values();
  if (wanted != nullptr && circuit.qubits > kMaxPackedQubits &&
      std::ranges::any_of(wanted->outputs, &Output::needs_whole_state))
    return refuse("cannot apply this operator on so many qubits");
  if (job_cycles(task, subspace::cost_of_search(task)) > chooser.cycles_to_beat) return refuse_as_slower();
  const bool keeps_phase = wanted != nullptr && wanted->has(Output::Kind::amplitudes);
  std::optional<subspace::ConservingCircuit> found = subspace::find_moves(circuit, keeps_phase);
  if (!found && task.samples() != nullptr && !circuit.inputs.empty())
    return refuse(
        "finds no count of ones that is conserved when the shift rule moves each rotation by itself");
  if (!found) return refuse("finds no count of ones that the circuit conserves");
  if (keeps_phase && !found->phase) return refuse("loses the global phase of these Clifford gates");
  return subspace::offer_for(task, std::move(*found));
}

}  // namespace qnag
