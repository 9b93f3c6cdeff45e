#include "qnag/methods/state_vector/sampling.h"

#include <optional>

#include "qnag/circuit/synthesis.h"
#include "qnag/methods/state_vector/branches.h"
#include "qnag/methods/state_vector/evaluator.h"
#include "qnag/methods/state_vector/whole_state.h"

namespace qnag {
namespace {

struct Preparation {
  int qubits = 0;
  FramedProgram program;
  std::vector<BasisChange> changes;
};

// The state is prepared once for all bases, each of which turns a copy.
class BasisSampler final : public Sampler {
 public:
  BasisSampler(const Preparation& preparation, const Kernels& kernels)
      : preparation_(preparation),
        workspace_(kernels, preparation.program.program.plan()),
        state_(kernels),
        turned_(kernels),
        turns_(preparation.changes.size()) {}

  void prepare(std::span<const double> inputs) override {
    state_.reset();
    preparation_.program.program.run(inputs, state_, workspace_);
  }

  void draw(std::size_t basis, std::uint64_t shots, Random& random, const TallyShots& tally) override {
    const BasisChange& change = preparation_.changes[basis];
    if (!change.rotations.empty()) {
      std::optional<StateProgram>& turn = turns_[basis];
      if (!turn)
        turn.emplace(change.rotations, ExprGraph(), preparation_.qubits, state_.kernels(), state_.support());
      turned_ = state_;
      turn->run({}, turned_, workspace_);
    }
    const std::string none;
    (change.rotations.empty() ? state_ : turned_)
        .sample(change.bits, shots, random,
                [&](Mask outcome, double count) { tally(none, WideMask(outcome), count); });
  }

 private:
  const Preparation& preparation_;
  Workspace workspace_;
  StateVector state_;
  StateVector turned_;
  std::vector<std::optional<StateProgram>> turns_;
};

class CountSampler final : public Sampler {
 public:
  explicit CountSampler(const CircuitTask& task) : task_(task) {}

  void prepare(std::span<const double> /*inputs*/) override {}

  void draw(std::size_t basis, std::uint64_t shots, Random& random, const TallyShots& tally) override {
    const Circuit& circuit = task_.circuit;
    const Pauli measured = packed_basis(task_.samples()->bases[basis]);
    const Kernels& kernels = best_kernels(task_.precision);
    if (!has_transforms(circuit)) return sample_branches(circuit, kernels, shots, measured, random, tally);
    if (!is_static(circuit))
      return sample_branches(as_gates(circuit), kernels, shots, measured, random, tally);

    Output outcomes;
    std::vector<Mask> bits;
    for_each_bit(measured.z, [&](int qubit) {
      outcomes.qubits.push_back(qubit);
      bits.push_back(bit(qubit));
    });
    const CompiledCircuit compiled = compile(circuit, {}, {.outputs = {outcomes}});
    Vector probabilities(outcomes.width(circuit.qubits));
    Evaluator evaluator(compiled);
    evaluator.set_call_data({.values = probabilities.data()});
    evaluator.evaluate(1);
    draw_counts(probabilities, shots, random,
                [&](Mask outcome, double count) { tally({}, WideMask(combine(bits, outcome)), count); });
  }

 private:
  const CircuitTask& task_;
};

}  // namespace

Maker<Sampler> state_vector_samplers(const CircuitTask& task) {
  if (task.wants_counts()) return [&task] { return std::make_unique<CountSampler>(task); };
  const Kernels& kernels = best_kernels(task.precision);
  const auto preparation =
      std::make_shared<Preparation>(Preparation{task.circuit.qubits, plan_state(task.circuit, kernels)});
  for (const Basis& basis : task.samples()->bases)
    preparation->changes.push_back(change_basis(preparation->program.frame, packed_basis(basis)));
  return [preparation, &kernels] { return std::make_unique<BasisSampler>(*preparation, kernels); };
}

}  // namespace qnag
