#include "qnag/methods/density_matrix/method.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/circuit/decompose.h"
#include "qnag/methods/density_matrix/density_matrix.h"

namespace qnag {
namespace {

constexpr int kMostDensityQubits = 12;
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
  [[nodiscard]] std::optional<Vector> slopes(std::span<const double> angles,
                                             const PauliSum& observable) const override {
    require_memory(kStatesForGradient * bytes(), fmt::format("a noisy gradient on {} qubits", qubits_));
    return density_.gradient(angles, observable);
  }

 private:
  int qubits_;
  DensityMatrix density_;
  std::vector<Pauli> bases_;
};

class DensityProgram : public Program {
 public:
  explicit DensityProgram(const CircuitTask& task) : task_(task) {}

  [[nodiscard]] std::unique_ptr<Device> device(const Circuit& separated,
                                               const std::vector<Pauli>& bases) const override {
    return std::make_unique<DensityDevice>(as_narrow_gates(separated), bases);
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
};

}  // namespace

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
