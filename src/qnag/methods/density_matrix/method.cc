#include "qnag/methods/density_matrix/method.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/circuit/decompose.h"
#include "qnag/methods/density_matrix/density_matrix.h"
#include "qnag/methods/row_evaluator.h"

namespace qnag {
namespace {

constexpr double kStatesForGradient = 16;

class DensityDevice : public CopyableDevice<DensityDevice> {
 public:
  DensityDevice(const Circuit& circuit, std::vector<Pauli> bases)
      : qubits_(circuit.qubits), density_(circuit), bases_(std::move(bases)) {}

  void prepare(std::span<const double> angles) override { density_.evolve(angles); }
  void measure(std::size_t basis, std::uint64_t shots, Random& random, const Tally& tally) override {
    density_.sample(bases_[basis], shots, random, tally);
  }
  [[nodiscard]] double bytes() const override { return std::ldexp(8, 2 * qubits_); }

 private:
  int qubits_;
  DensityMatrix density_;
  std::vector<Pauli> bases_;
};

struct Compiled {
  explicit Compiled(const CircuitTask& task) : readouts(misread_readouts(task)) {
    SeparateAngles separate = separate_angles(task.circuit);
    circuit = as_narrow_gates(separate.circuit);
    Circuit holder;
    holder.inputs = task.circuit.inputs;
    holder.angles = std::move(separate.graph);
    std::vector<AffineExpr> affine(separate.angles.size());
    std::ranges::transform(separate.angles, affine.begin(),
                           [&](Expr angle) { return holder.angles.affine(angle); });
    angles = AngleMap(holder, affine, task.expectations()->usage.row_inputs);
  }

  std::vector<PauliSum> readouts;
  Circuit circuit;
  AngleMap angles;
};

class DensityEvaluator final : public RowEvaluator {
 public:
  explicit DensityEvaluator(const Compiled& compiled)
      : RowEvaluator(compiled.angles, compiled.readouts.size()),
        compiled_(compiled),
        density_(compiled.circuit) {}

 private:
  void run_forward(std::size_t row, bool /*goes_back*/) override {
    density_.evolve(row_angles());
    for (std::size_t i = 0; i < compiled_.readouts.size(); ++i) {
      double& value = readouts_[i * kBlockRows + row] = 0;
      for (const auto& [weight, pauli] : compiled_.readouts[i].terms)
        value += weight * density_.expectation(pauli);
    }
  }

  void run_backward(std::size_t row, std::span<double> by_angle) override {
    const int qubits = compiled_.circuit.qubits;
    require_memory(kStatesForGradient * std::ldexp(8, 2 * qubits),
                   fmt::format("a noisy gradient on {} qubits", qubits));
    PauliSum sum;
    for (std::size_t i = 0; i < compiled_.readouts.size(); ++i) {
      for (const auto& [weight, pauli] : compiled_.readouts[i].terms)
        sum.terms.push_back({weight * cotangents_[i * kBlockRows + row], pauli});
    }
    add_scaled(by_angle, 1, density_.gradient(row_angles(), sum));
  }

  const Compiled& compiled_;
  DensityMatrix density_;
};

class DensityProgram : public Program {
 public:
  explicit DensityProgram(const CircuitTask& task) : task_(task) {
    if (task.expectations() != nullptr) compiled_ = std::make_unique<const Compiled>(task);
  }

  [[nodiscard]] std::unique_ptr<BlockEvaluator> evaluator() const override {
    return std::make_unique<DensityEvaluator>(*compiled_);
  }

  [[nodiscard]] std::unique_ptr<Meter> meter(const SharedExperiment& experiment) const override {
    return density_meter(*experiment);
  }

  void count(const Pauli& basis, Random& random, const TallyAfter& tally_after) const override {
    DensityMatrix density(as_narrow_gates(task_.circuit));
    density.evolve({});
    density.sample(basis, task_.shots(), random, tally_after(std::string(task_.circuit.bits(), '0')));
  }

  [[nodiscard]] Cost refine(const Cost& assessed) const override {
    Cost cost = assessed;
    if (!task_.expectations()->usage.with_gradient) cost.bytes *= kStatesForGradient;
    return cost;
  }

 private:
  const CircuitTask& task_;
  std::unique_ptr<const Compiled> compiled_;  // for expectations only
};

}  // namespace

std::unique_ptr<Meter> density_meter(const Experiment& experiment) {
  return device_meter(experiment, [&](const std::vector<Pauli>& bases) {
    return std::make_unique<DensityDevice>(as_narrow_gates(experiment.circuit), bases);
  });
}

Assessment assess_density_matrix(const CircuitTask& task) {
  const Circuit& circuit = task.circuit;
  if (!is_static(circuit)) return Refusal{"cannot follow a reset or a mid-circuit measurement"};
  if (circuit.qubits > kMostDensityQubits)
    return Refusal{fmt::format("takes at most {} qubits", kMostDensityQubits)};
  const auto gates = static_cast<double>(circuit.operations.size() + 1);
  const double amplitudes = std::ldexp(1, circuit.qubits);
  const double bytes = sizeof(double) * amplitudes * amplitudes;
  const Expectations* const wanted = task.expectations();
  // One evolution costs about as much as 2^qubits / 8 trajectories.
  if (wanted == nullptr) return Cost{gates * amplitudes * std::max(2.0, amplitudes / 8), bytes};
  return Cost{.cycles = gates * (2e4 + 4 * amplitudes * amplitudes) + task.terms() * (200 + amplitudes),
              .bytes = (wanted->usage.with_gradient ? kStatesForGradient : 1) * bytes,
              .fills_threads = circuit.qubits > 9};
}

std::unique_ptr<Program> compile_density_matrix(const CircuitTask& task) {
  return std::make_unique<DensityProgram>(task);
}

}  // namespace qnag
