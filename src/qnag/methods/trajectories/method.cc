#include "qnag/methods/trajectories/method.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/methods/state_vector/branches.h"
#include "qnag/methods/trajectories/shots.h"

namespace qnag {
namespace {

using trajectories::Plan;

struct Compiled {
  explicit Compiled(const mixed::Schedule& schedule) : plan(schedule), transfers(schedule, 0) {}

  Plan plan;
  mixed::Transfers transfers;
};

double bytes_of(const Plan& plan) {
  constexpr double kBytesOfAStage = 12'000;
  return 2 * state_bytes(plan.most_qubits, Precision::double_) +
         kBytesOfAStage * static_cast<double>(plan.stages.size());
}

class TrajectoryMeter final : public Meter {
 public:
  TrajectoryMeter(SharedExperiment experiment, std::shared_ptr<const Compiled> compiled)
      : experiment_(std::move(experiment)),
        compiled_(std::move(compiled)),
        ways_(compiled_->plan, compiled_->transfers) {}

  [[nodiscard]] std::unique_ptr<Meter> copy() const override {
    return std::make_unique<TrajectoryMeter>(experiment_, compiled_);
  }
  [[nodiscard]] double bytes() const override { return 4 * bytes_of(compiled_->plan); }
  void prepare(std::span<const double> angles) override { ways_.set_inputs(angles); }

  void measure(std::size_t number, std::span<const TermShare> shares, std::uint64_t shots, Random& random,
               ShotSums& sums) override {
    if (shots == 0)
      reject(
          "trajectories give no exact value, so give shots; they run a noisy circuit that is too wide for a "
          "density matrix");
    const TermGroup& group = experiment_->groups[number];
    std::vector<int> named;
    for (int qubit = 0; qubit < std::ssize(group.basis); ++qubit) {
      if (group.basis[qubit] != 'I') named.push_back(qubit);
    }
    const CountBits add = [&](const std::string& outcomes, std::uint64_t count) {
      const auto is_one = [&](const PauliFactor& factor) { return outcomes[factor.qubit] == '1'; };
      sums.add_shots(
          shares,
          [&](std::size_t term) { return std::ranges::count_if(group.terms[term].factors, is_one) % 2 == 1; },
          static_cast<double>(count));
    };
    ways_.set_basis(group.basis);
    take_shots(compiled_->plan, ways_, shots, random,
               [&](const std::string&, const std::string& outcomes, std::uint64_t count) {
                 misread_bits(outcomes, count, named, experiment_->readout_errors, random, add);
               });
  }

 private:
  SharedExperiment experiment_;
  std::shared_ptr<const Compiled> compiled_;
  trajectories::WayTable ways_;
};

// With no channel, the engine follows the measurements on its whole state. Its frame and its wide gates make
// that quicker, unless far fewer qubits would do.
bool follows_on_engine(const Circuit& circuit) {
  constexpr int kAlwaysQuickQubits = 20;
  constexpr int kQubitsWorthSaving = 6;
  if (circuit.has_noise() || circuit.qubits > kMaxPackedQubits) return false;
  const auto is_wide = [](const Operation& each) { return each.width() > kMaxGateQubits; };
  return circuit.qubits <= kAlwaysQuickQubits || std::ranges::any_of(circuit.operations, is_wide) ||
         is_static(circuit) ||
         Plan(mixed::Schedule(circuit)).most_qubits + kQubitsWorthSaving > circuit.qubits;
}

class TrajectoryProgram : public Program {
 public:
  explicit TrajectoryProgram(const CircuitTask& task) : task_(task) {}

  [[nodiscard]] std::unique_ptr<Meter> meter(const SharedExperiment& experiment) const override {
    return trajectory_meter(experiment);
  }

  void count(const Pauli& basis, Random& random, const TallyAfter& tally_after) const override {
    if (!follows_on_engine(task_.circuit)) return count_by_wide(basis, random, tally_after);
    sample_branches(as_gates(task_.circuit), best_kernels(task_.precision), task_.shots(), basis, random,
                    tally_after);
  }

  void count_wide(Random& random, const TallyOnes& tally) const override {
    const Compiled compiled{mixed::Schedule(task_.circuit)};
    trajectories::WayTable ways(compiled.plan, compiled.transfers);
    ways.set_inputs({});
    ways.set_basis(std::string(task_.circuit.qubits, 'Z'));
    take_shots(compiled.plan, ways, task_.shots(), random,
               [&](const std::string& bits, const std::string& outcomes, std::uint64_t shots) {
                 tally(bits, [&](int qubit) { return outcomes[qubit] == '1'; }, static_cast<double>(shots));
               });
  }

 private:
  const CircuitTask& task_;
};

// A bound on the ways that the measurements and resets of a circuit with no channel can go.
double most_branches(const Circuit& circuit) {
  const std::vector<bool> is_final = final_measurements(circuit);
  double branches = 1;
  for (std::size_t i = 0; i < is_final.size(); ++i) {
    if (!is_final[i] && !circuit.events[i].is_skip())
      branches *= circuit.events[i].readout_error.any() ? 4 : 2;
  }
  return branches;
}

}  // namespace

std::unique_ptr<Meter> trajectory_meter(const SharedExperiment& experiment) {
  auto compiled = std::make_shared<const Compiled>(mixed::Schedule(experiment->circuit));
  require_memory(bytes_of(compiled->plan), fmt::format("a shot of {}", experiment->circuit.source));
  return std::make_unique<TrajectoryMeter>(experiment, std::move(compiled));
}

Assessment assess_trajectories(const CircuitTask& task) {
  constexpr double kUsualShots = 1000;
  constexpr double kCyclesOfOperators = 1e5;
  const Circuit& circuit = task.circuit;
  const bool counts = task.expectations() == nullptr;
  if (counts && task.shots() == 0) return Refusal{"lists no probabilities"};
  if (circuit.has_trained_noise()) return Refusal{"cannot train the strength of a channel"};
  if (!can_be_gates(circuit)) return Refusal{"takes only gates"};
  const double shots = counts ? static_cast<double>(task.shots()) : kUsualShots;
  const bool is_pure = !why_not_pure(circuit);
  if (is_pure && circuit.qubits > kMaxPackedQubits) return Refusal{"needs more memory than any machine has"};
  if (is_pure || (counts && follows_on_engine(circuit))) {
    return Cost{.cycles = std::ldexp(static_cast<double>(circuit.operations.size() + 1), circuit.qubits) *
                          (is_pure ? shots : std::min(shots, most_branches(circuit))),
                .bytes = (counts ? 1 : 2) * state_bytes(circuit.qubits, task.precision),
                .is_exact = counts,
                .fills_threads = circuit.qubits > 9};
  }
  const trajectories::Plan plan{mixed::Schedule(circuit)};
  if (plan.is_too_large()) return Refusal{"needs more memory than any machine has"};
  return Cost{.cycles = plan.cycles * shots + kCyclesOfOperators * static_cast<double>(plan.steps.size()),
              .bytes = bytes_of(plan),
              .is_exact = counts,
              .fills_threads = true};
}

std::unique_ptr<Program> compile_trajectories(const CircuitTask& task) {
  return std::make_unique<TrajectoryProgram>(task);
}

}  // namespace qnag
