#include "qnag/methods/light_cone/method.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "qnag/base/text.h"
#include "qnag/circuit/transform.h"
#include "qnag/lowering/cone_finder.h"
#include "qnag/methods/density_matrix/method.h"
#include "qnag/methods/light_cone/evaluator.h"
#include "qnag/methods/light_cone/moments.h"
#include "qnag/methods/state_vector/method.h"
#include "qnag/methods/trajectories/method.h"

namespace qnag {
namespace {

using cones::kMaxPureConeQubits;

int most_cone_qubits(const CircuitTask& task) {
  return task.circuit.has_noise() ? kMaxDensityQubits : kMaxPureConeQubits;
}

// Each cone is followed to its end, for as long as that is quick.
Refusal too_wide(const CircuitTask& task) {
  constexpr std::size_t kMaxGatesFollowed = 1'000'000;
  ConeFinder finder(task.circuit);
  std::size_t followed = 0;
  Cone widest;
  for (const Observable& readout : task.expectations()->readouts) {
    for (const PauliTerm& term : readout.terms) {
      if (followed > kMaxGatesFollowed && widest.qubits > most_cone_qubits(task)) break;
      Cone cone = finder.find(term.pauli.factors, task.circuit.qubits).value_or(Cone());
      followed += cone.members.size();
      if (cone.qubits > widest.qubits) widest = std::move(cone);
    }
  }
  // Gates on several qubits that have one depth are a layer.
  std::ranges::stable_sort(widest.members, {}, &Cone::Member::depth);
  std::set<int> reached;
  std::map<int, bool> layer_fits;
  for (const Cone::Member& member : widest.members) {
    if (member.gate == nullptr || member.gate->width() < 2) continue;
    member.gate->for_each_qubit([&](int qubit) { reached.insert(qubit); });
    layer_fits[member.depth] = std::ssize(reached) <= most_cone_qubits(task);
  }
  const auto fitting = std::ranges::count(layer_fits, true, [](const auto& layer) { return layer.second; });
  return {fmt::format("takes cones of at most {} qubits{}, but the widest has {}{}{}", most_cone_qubits(task),
                      task.circuit.has_noise() ? " at once" : "",
                      followed > kMaxGatesFollowed && widest.qubits < task.circuit.qubits ? "at least " : "",
                      widest.qubits,
                      fitting == 0 || fitting == std::ssize(layer_fits)
                          ? ""
                          : fmt::format(", where {} of its {} layers of two-qubit gates would fit", fitting,
                                        layer_fits.size()))};
}

class LightConeProgram : public Program {
 public:
  LightConeProgram(const CircuitTask& task, cones::Shapes shapes) : compiled_(task, std::move(shapes)) {}

  [[nodiscard]] std::unique_ptr<BlockEvaluator> evaluator() const override {
    return std::make_unique<cones::Evaluator>(compiled_);
  }

  [[nodiscard]] std::unique_ptr<Meter> meter(const SharedExperiment& experiment) const override {
    const Circuit& circuit = experiment->circuit;
    if (!circuit.has_noise() && circuit.qubits <= kQubitsOfCheapShots) return pure_meter(*experiment);
    if (!circuit.has_noise() && experiment->readout_errors.is_symmetric())
      return cones::moment_meter(experiment, cones::pure_moments(*experiment));
    if (circuit.qubits <= kMaxDensityQubits) return density_meter(*experiment);
    if (auto moments = cones::joint_moments(*experiment))
      return cones::moment_meter(experiment, std::move(moments));
    return trajectory_meter(experiment);
  }

  void count(const Pauli& /*basis*/, Random& /*random*/, const TallyAfter& /*tally_after*/) const override {
    throw Error("the method light-cone has no counts");
  }

  [[nodiscard]] Cost refine(const Cost& assessed) const override {
    Cost cost = assessed;
    cost.cycles = compiled_.cycles;
    cost.bytes = compiled_.bytes;
    return cost;
  }

  [[nodiscard]] std::string explain() const override {
    int widest = 0;
    std::size_t rows = 0;
    for (const cones::Shape& shape : compiled_.found.shapes) {
      widest = std::max(widest, shape.task.circuit.qubits);
      rows += shape.rows.size();
    }
    return fmt::format("Plan for {}, of which {} differ, in {}; the widest has {}\n",
                       counted(compiled_.found.cones.size(), "cone"), rows,
                       counted(compiled_.found.shapes.size(), "shape"), counted(widest, "qubit"));
  }

 private:
  cones::Compiled compiled_;
};

Cost cost_of(const cones::Shapes& found) {
  constexpr double kCyclesOfAShape = 3000;
  constexpr double kLanes = 8;
  Cost cost{.cycles = kCyclesOfAShape};
  for (const cones::Shape& shape : found.shapes) {
    const Cost row = shape.row_cost();
    const auto rows = static_cast<double>(shape.rows.size());
    cost.cycles +=
        kCyclesOfAShape +
        row.cycles *
            (rows == 1 || shape.task.circuit.has_noise() || row.bytes > 1e5 ? rows : std::max(rows, kLanes));
    cost.bytes = std::max(cost.bytes, row.bytes);
  }
  if (found.constants.size() > 1) cost.cycles *= 1.4;  // it goes forward twice
  return cost;
}

}  // namespace

Assessment assess_light_cone(const CircuitTask& task) {
  constexpr int kAlwaysCheapQubits = 10;
  const int qubits = task.circuit.qubits;
  if (task.expectations() == nullptr) return Refusal{"gives expectations, but no samples"};
  if (!is_static(task.circuit)) return Refusal{"cannot follow a reset or a mid-circuit measurement"};
  if (has_transforms(task.circuit)) return Refusal{"takes only gates"};
  if (task.circuit.has_trained_noise()) return Refusal{"cannot train the strength of a channel"};
  if (const auto refusal = why_not_pure(task); refusal && !task.circuit.has_noise()) return *refusal;
  if (qubits > most_cone_qubits(task)) {
    if (const auto found = cones::find_shapes(task, kMaxPureConeQubits, HUGE_VAL)) return cost_of(*found);
    return too_wide(task);
  }
  // The search ends as soon as the whole state is sure to be quicker.
  Cost whole = std::get<Cost>((task.circuit.has_noise() ? assess_density_matrix : assess_state_vector)(task));
  if (qubits > (task.circuit.has_noise() ? kAlwaysCheapQubits / 2 : kAlwaysCheapQubits)) {
    if (const auto found =
            cones::find_shapes(task, qubits - 1, whole.cycles / (task.circuit.has_noise() ? 500 : 30)))
      return cost_of(*found);
  }
  whole.cycles *= 2 + task.terms();
  return whole;
}

std::unique_ptr<Program> compile_light_cone(const CircuitTask& task) {
  std::optional<cones::Shapes> found = cones::find_shapes(task, kMaxPureConeQubits, HUGE_VAL);
  if (!found) throw Error("a light cone is wider than it was assessed to be");
  return std::make_unique<LightConeProgram>(task, std::move(*found));
}

}  // namespace qnag
