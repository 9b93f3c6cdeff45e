#include "qnag/engine/sampling/devices.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "qnag/engine/sampling/branches.h"

namespace qnag {
namespace {

template <class Derived>
class CopyableDevice : public Device {
 public:
  [[nodiscard]] std::unique_ptr<Device> copy() const final {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }

 private:
  CopyableDevice() = default;
  CopyableDevice(const CopyableDevice&) = default;
  friend Derived;
};

// The state is prepared once for all bases, each of which turns a copy.
class PureDevice : public CopyableDevice<PureDevice> {
 public:
  PureDevice(const Circuit& circuit, const std::vector<Pauli>& bases, const Kernels& kernels)
      : qubits_(circuit.qubits),
        preparation_(plan_state(circuit, kernels)),
        state_(kernels),
        turned_(kernels),
        turns_(bases.size()) {
    for (const Pauli& basis : bases) changes_.push_back(change_basis(preparation_.frame, basis));
  }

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

class DensityDevice : public CopyableDevice<DensityDevice> {
 public:
  DensityDevice(const Circuit& circuit, std::vector<Pauli> bases)
      : qubits_(circuit.qubits), density_(circuit), bases_(std::move(bases)) {}

  void prepare(std::span<const double> angles) override { density_.evolve(angles); }
  void measure(std::size_t basis, std::uint64_t shots, Random& random, const Tally& tally) override {
    density_.sample(bases_[basis], shots, random, tally);
  }
  [[nodiscard]] double bytes() const override { return std::ldexp(8, 2 * qubits_); }
  [[nodiscard]] const DensityMatrix* density() const override { return &density_; }

 private:
  int qubits_;
  DensityMatrix density_;
  std::vector<Pauli> bases_;
};

class TrajectoryDevice : public CopyableDevice<TrajectoryDevice> {
 public:
  TrajectoryDevice(Circuit circuit, std::vector<Pauli> bases, const Kernels& kernels)
      : circuit_(std::move(circuit)), bases_(std::move(bases)), kernels_(&kernels) {}

  void prepare(std::span<const double> angles) override { bound_ = bind_inputs(circuit_, angles); }
  void measure(std::size_t basis, std::uint64_t shots, Random& random, const Tally& tally) override {
    if (shots == 0)
      reject(
          "a noisy circuit of {} qubits is too wide for a density matrix; give shots, each of which follows "
          "one trajectory",
          circuit_.qubits);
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

}  // namespace

std::unique_ptr<Device> make_device(const Circuit& circuit, const std::vector<Pauli>& bases,
                                    Precision precision) {
  require_states_fit(circuit.qubits, 2, precision);
  if (std::ranges::none_of(circuit.events, &Event::is_noise))
    return std::make_unique<PureDevice>(circuit, bases, best_kernels(precision));
  if (DensityMatrix::fits(circuit.qubits)) return std::make_unique<DensityDevice>(circuit, bases);
  return std::make_unique<TrajectoryDevice>(circuit, bases, best_kernels(precision));
}

}  // namespace qnag
