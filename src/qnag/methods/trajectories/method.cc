#include "qnag/methods/trajectories/method.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/engine/branches.h"

namespace qnag {
namespace {

class TrajectoryDevice : public CopyableDevice<TrajectoryDevice> {
 public:
  TrajectoryDevice(Circuit circuit, std::vector<Pauli> bases, const Kernels& kernels)
      : circuit_(std::move(circuit)), bases_(std::move(bases)), kernels_(&kernels) {}

  void prepare(std::span<const double> angles) override { bound_ = bind_inputs(circuit_, angles); }
  void measure(std::size_t basis, std::uint64_t shots, Random& random, const Tally& tally) override {
    if (shots == 0)
      reject(
          "trajectories give no exact value, so give shots; they run a noisy circuit that is too wide for a "
          "density matrix");
    follow_branches(bound_, 0, *kernels_, shots, random,
                    [&](Branch& branch) { branch.sample(bases_[basis], circuit_.qubits, random, tally); });
  }
  [[nodiscard]] double bytes() const override { return std::ldexp(16 * 8, circuit_.qubits); }

 private:
  Circuit circuit_;
  Circuit bound_;
  std::vector<Pauli> bases_;
  const Kernels* kernels_;
};

class TrajectoryProgram : public Program {
 public:
  explicit TrajectoryProgram(const CircuitTask& task) : task_(task) {}

  [[nodiscard]] std::unique_ptr<Meter> meter(const SharedExperiment& experiment) const override {
    return trajectory_meter(*experiment);
  }

  void count(const Pauli& basis, Random& random, const TallyAfter& tally_after) const override {
    sample_branches(as_gates(task_.circuit), task_.readout_error, best_kernels(task_.precision),
                    task_.shots(), basis, random, tally_after);
  }

 private:
  const CircuitTask& task_;
};

}  // namespace

std::unique_ptr<Meter> trajectory_meter(const Experiment& experiment) {
  return device_meter(experiment, [&](const std::vector<Pauli>& bases) {
    return std::make_unique<TrajectoryDevice>(experiment.circuit, bases, best_kernels(experiment.precision));
  });
}

Assessment assess_trajectories(const CircuitTask& task) {
  constexpr double kUsualShots = 1000;
  const Circuit& circuit = task.circuit;
  if (circuit.qubits > kMostPackedQubits) return Refusal{"needs more memory than any machine has"};
  const bool counts = task.expectations() == nullptr;
  const double one_shot = std::ldexp(static_cast<double>(circuit.operations.size() + 1), circuit.qubits);
  return Cost{.cycles = one_shot * (counts ? std::max(1.0, static_cast<double>(task.shots())) : kUsualShots),
              .bytes = (counts ? 1 : 2) * state_bytes(circuit.qubits, task.precision),
              .is_exact = counts,
              .fills_threads = circuit.qubits > 9};
}

std::unique_ptr<Program> compile_trajectories(const CircuitTask& task) {
  return std::make_unique<TrajectoryProgram>(task);
}

}  // namespace qnag
