#include "qnag/methods/state_vector/method.h"

#include <cmath>
#include <optional>

#include "qnag/methods/state_vector/branches.h"
#include "qnag/methods/state_vector/evaluator.h"

namespace qnag {
namespace {

// The state is prepared once for all bases, each of which turns a copy.
class PureDevice : public Device {
 public:
  PureDevice(const Circuit& circuit, const std::vector<Pauli>& bases, const Kernels& kernels)
      : qubits_(circuit.qubits),
        preparation_(plan_state(circuit, kernels)),
        state_(kernels),
        turned_(kernels),
        turns_(bases.size()) {
    for (const Pauli& basis : bases) changes_.push_back(change_basis(preparation_.frame, basis));
  }

  [[nodiscard]] std::unique_ptr<Device> copy() const override { return std::make_unique<PureDevice>(*this); }

  void prepare(std::span<const double> angles) override {
    state_.reset();
    preparation_.program.run(angles, state_);
  }

  void measure(std::size_t basis, std::uint64_t shots, Random& random, const Tally& tally) override {
    const BasisChange& change = changes_[basis];
    if (change.rotations.empty()) return state_.sample(change.bits, shots, random, tally);
    std::optional<StateProgram>& turn = turns_[basis];
    if (!turn) turn.emplace(change.rotations, ExprGraph(), qubits_, state_.kernels(), state_.support());
    turned_ = state_;
    turn->run({}, turned_);
    turned_.sample(change.bits, shots, random, tally);
  }

  [[nodiscard]] double bytes() const override { return std::ldexp(32, qubits_); }

 private:
  int qubits_;
  FramedProgram preparation_;
  StateVector state_;
  StateVector turned_;
  std::vector<BasisChange> changes_;
  std::vector<std::optional<StateProgram>> turns_;
};

// For a basis of Z letters.
void count_from_probabilities(const CircuitTask& task, const Pauli& basis, Random& random,
                              const Tally& tally) {
  Output outcomes;
  std::vector<Mask> bits;
  for (Mask rest = basis.z; rest != 0; rest &= rest - 1) {
    outcomes.qubits.push_back(std::countr_zero(rest));
    bits.push_back(rest & -rest);
  }
  const CompiledCircuit compiled = compile(task.circuit, {}, {.outputs = {outcomes}});
  Vector probabilities(outcomes.width(task.circuit.qubits));
  Evaluator evaluator(compiled);
  evaluator.set_call_data({.values = probabilities.data()});
  evaluator.evaluate(1);
  draw_counts(probabilities, task.shots(), random,
              [&](Mask outcome, double count) { tally(combine(bits, outcome), count); });
}

// Most gates with no angle go into the frame. One small state leaves all lanes but one idle.
double rough_cycles(const CircuitTask& task) {
  const auto is_simulated = [](const Operation& each) {
    return each.width() > 2 || !each.all_angles().empty();
  };
  const double work =
      1 + task.terms() + static_cast<double>(std::ranges::count_if(task.circuit.operations, is_simulated));
  const double amplitudes = std::ldexp(1, task.circuit.qubits);
  const Expectations* const wanted = task.expectations();
  const double least = wanted == nullptr ? 0 : wanted->usage.rows > 1 ? 5 : 30 + std::min(amplitudes, 128.0);
  return work * (least + amplitudes / 10);
}

class StateVectorProgram : public Program {
 public:
  explicit StateVectorProgram(const CircuitTask& task) : task_(task) {
    const Expectations* const wanted = task.expectations();
    if (wanted == nullptr) return;
    compiled_ = compile(task.circuit, misread_readouts(task),
                        {.row_inputs = wanted->usage.row_inputs,
                         .rows = wanted->usage.rows,
                         .precision = task.precision,
                         .outputs = wanted->outputs});
  }

  [[nodiscard]] std::unique_ptr<BlockEvaluator> evaluator() const override {
    return std::make_unique<Evaluator>(compiled_);
  }

  [[nodiscard]] std::unique_ptr<Meter> meter(const SharedExperiment& experiment) const override {
    return pure_meter(*experiment);
  }

  void count(const Pauli& basis, Random& random, const TallyAfter& tally_after) const override {
    if (has_transforms(task_.circuit))
      return count_from_probabilities(task_, basis, random,
                                      tally_after(std::string(task_.circuit.bits(), '0')));
    sample_branches(task_.circuit, best_kernels(task_.precision), task_.shots(), basis, random, tally_after);
  }

  [[nodiscard]] Cost refine(const Cost& assessed) const override {
    Cost cost = assessed;
    cost.cycles = estimated_cycles(compiled_.plan, task_.expectations()->usage.rows);
    cost.bytes = 2 * static_cast<double>(compiled_.state_bytes());
    cost.rows_at_once = compiled_.plan.rows_in_lanes ? kBlockRows : 1;
    return cost;
  }

  [[nodiscard]] std::string explain() const override { return qnag::explain(compiled_); }

 private:
  const CircuitTask& task_;
  CompiledCircuit compiled_;  // for expectations only
};

}  // namespace

std::unique_ptr<Meter> pure_meter(const Experiment& experiment) {
  return device_meter(experiment, [&](const std::vector<Pauli>& bases) {
    require_states_fit(experiment.circuit.qubits, 2, experiment.precision);
    return std::make_unique<PureDevice>(experiment.circuit, bases, best_kernels(experiment.precision));
  });
}

Assessment assess_state_vector(const CircuitTask& task) {
  const Circuit& circuit = task.circuit;
  if (const std::optional<Refusal> refusal = why_not_pure(task)) return *refusal;
  if (circuit.qubits > kMaxPackedQubits) return Refusal{"needs more memory than any machine has"};
  const Expectations* const wanted = task.expectations();
  const int states = wanted != nullptr && wanted->usage.with_gradient ? 2 : 1;
  return Cost{.cycles = rough_cycles(task),
              .bytes = states * state_bytes(circuit.qubits, task.precision),
              .fills_threads = circuit.qubits > 18};
}

std::unique_ptr<Program> compile_state_vector(const CircuitTask& task) {
  return std::make_unique<StateVectorProgram>(task);
}

}  // namespace qnag
