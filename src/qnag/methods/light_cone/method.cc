#include "qnag/methods/light_cone/method.h"

#include <algorithm>
#include <cmath>

#include "qnag/base/text.h"
#include "qnag/circuit/transform.h"
#include "qnag/methods/density_matrix/method.h"
#include "qnag/methods/light_cone/evaluator.h"
#include "qnag/methods/state_vector/method.h"
#include "qnag/methods/trajectories/method.h"

namespace qnag {
namespace {

int most_cone_qubits(const CircuitTask& task) { return task.circuit.has_noise() ? kMostDensityQubits : 26; }

class LightConeProgram : public Program {
 public:
  LightConeProgram(const CircuitTask& task, cones::Shapes shapes)
      : task_(task), compiled_(task, std::move(shapes)) {}

  [[nodiscard]] std::unique_ptr<BlockEvaluator> evaluator() const override {
    return std::make_unique<cones::Evaluator>(compiled_);
  }

  // One shot measures all the terms of a basis, so their errors are not independent.
  [[nodiscard]] std::unique_ptr<Device> device(const Circuit& separated,
                                               const std::vector<Pauli>& bases) const override {
    if (!separated.has_noise()) return pure_device(separated, bases, task_.precision);
    const auto compile =
        separated.qubits <= kMostDensityQubits ? compile_density_matrix : compile_trajectories;
    return compile(task_)->device(separated, bases);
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
                       counted(compiled_.found.cones, "cone"), rows,
                       counted(compiled_.found.shapes.size(), "shape"), counted(widest, "qubit"));
  }

 private:
  const CircuitTask& task_;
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
  if (qubits > most_cone_qubits(task)) {
    if (const auto found = cones::find_shapes(task, most_cone_qubits(task), HUGE_VAL)) return cost_of(*found);
    return Refusal{fmt::format(
        "takes cones of at most {} qubits, but a term has a wider one, which fewer layers would narrow",
        most_cone_qubits(task))};
  }
  // The search ends as soon as the whole state is sure to be quicker.
  Cost whole = std::get<Cost>((task.circuit.has_noise() ? assess_density_matrix : assess_state_vector)(task));
  if (qubits > (task.circuit.has_noise() ? kAlwaysCheapQubits / 2 : kAlwaysCheapQubits)) {
    if (const auto found = cones::find_shapes(task, qubits - 1, whole.cycles / 30)) return cost_of(*found);
  }
  whole.cycles *= 2 + task.terms();
  return whole;
}

std::unique_ptr<Program> compile_light_cone(const CircuitTask& task) {
  std::optional<cones::Shapes> found = cones::find_shapes(task, most_cone_qubits(task), HUGE_VAL);
  if (!found) throw Error("a light cone is wider than it was assessed to be");
  return std::make_unique<LightConeProgram>(task, std::move(*found));
}

}  // namespace qnag
