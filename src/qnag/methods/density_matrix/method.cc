#include "qnag/methods/density_matrix/method.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/channel.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/lowering/dynamic.h"
#include "qnag/methods/density_matrix/evolution.h"
#include "qnag/methods/density_matrix/readouts.h"
#include "qnag/methods/row_evaluator.h"
#include "qnag/methods/trajectories/method.h"

namespace qnag {
namespace {

using density::Evolution;
using density::Plan;

struct Compiled {
  Compiled(const mixed::Schedule& schedule, Plan from_plan, std::size_t row_inputs)
      : plan(std::move(from_plan)), transfers(schedule, row_inputs) {}

  Plan plan;
  mixed::Transfers transfers;
};

class DensityDevice final : public Device {
 public:
  DensityDevice(std::shared_ptr<const Compiled> compiled, std::vector<Pauli> bases)
      : compiled_(std::move(compiled)),
        bases_(std::move(bases)),
        evolution_(compiled_->plan, compiled_->transfers) {}

  [[nodiscard]] std::unique_ptr<Device> copy() const override {
    return std::make_unique<DensityDevice>(compiled_, bases_);
  }
  [[nodiscard]] double bytes() const override { return Evolution::bytes(compiled_->plan, false); }

  void prepare(std::span<const double> inputs) override {
    Vector angles;
    compiled_->transfers.angles().find_bases(inputs, angles);
    state_ = evolution_.forward(angles, false);
  }
  void measure(std::size_t basis, std::uint64_t shots, Random& random, const Tally& tally) override {
    sample(basis, shots, random, [&](const std::string&) { return tally; });
  }
  void sample(std::size_t basis, std::uint64_t shots, Random& random, const TallyAfter& tally_after) const {
    density::sample(compiled_->plan, state_, bases_[basis], shots, random, tally_after);
  }

 private:
  std::shared_ptr<const Compiled> compiled_;
  std::vector<Pauli> bases_;
  Evolution evolution_;
  std::span<const double> state_;
};

std::unique_ptr<DensityDevice> device_for(const Circuit& circuit, const std::vector<Pauli>& bases,
                                          bool keeps_bits) {
  const mixed::Schedule schedule(circuit);
  Plan plan(schedule, density::letters_for(bases, circuit.qubits), keeps_bits);
  if (plan.why_too_large) return nullptr;
  return std::make_unique<DensityDevice>(std::make_shared<const Compiled>(schedule, std::move(plan), 0),
                                         bases);
}

class DensityEvaluator final : public RowEvaluator {
 public:
  DensityEvaluator(const Compiled& compiled, const density::Reader& reader, std::size_t readouts)
      : RowEvaluator(compiled.transfers.angles(), readouts),
        reader_(reader),
        evolution_(compiled.plan, compiled.transfers),
        values_(readouts) {}

 private:
  [[nodiscard]] std::size_t place_in_call(std::size_t row) const {
    return (call_.first_row + row) * call_.row_stride;
  }

  void run_forward(std::size_t row, bool goes_back) override {
    reader_.read(evolution_.forward(row_angles(), goes_back), values_, call_.values + place_in_call(row));
    for (std::size_t i = 0; i < values_.size(); ++i) readouts_[i * kBlockRows + row] = values_[i];
  }

  void run_backward(std::size_t row, std::span<double> by_angle) override {
    reader_.add_adjoint(row_cotangents(row), call_.cotangents + place_in_call(row),
                        evolution_.final_adjoint());
    evolution_.backward(row_angles(), by_angle);
  }

  const density::Reader& reader_;
  Evolution evolution_;
  Vector values_;
};

// On average, being misread is a linear map of each qubit's letters, though no physical one. It follows the
// last gate, since final measurements are ignored.
Circuit with_readout_errors(const CircuitTask& task) {
  Circuit circuit = with_channels(task.circuit);
  for (int qubit = 0; qubit < circuit.qubits; ++qubit) {
    const ReadoutError readout_error = task.readout_errors[qubit];
    if (!readout_error.any()) continue;
    Channel map = Channel::identity(1);
    for (std::size_t letter = 1; letter < map.size(); ++letter) {
      map.at(letter, 0) = readout_error.offset();
      map.at(letter, letter) = readout_error.scale();
    }
    circuit.add_channel(std::make_shared<const Channel>(std::move(map)), {qubit});
  }
  return circuit;
}

class DensityProgram : public Program {
 public:
  explicit DensityProgram(const CircuitTask& task) : task_(task) {
    const Expectations* const wanted = task.expectations();
    if (wanted == nullptr) return;
    const Circuit circuit = with_readout_errors(task);
    const mixed::Schedule schedule(circuit);
    compiled_.emplace(schedule, Plan(schedule, density::letters_for(*wanted, circuit.qubits), false),
                      wanted->usage.row_inputs);
    if (const auto& reason = compiled_->plan.why_too_large) reject("the method density-matrix {}", *reason);
    reader_.emplace(compiled_->plan, *wanted);
  }

  [[nodiscard]] std::unique_ptr<BlockEvaluator> evaluator() const override {
    return std::make_unique<DensityEvaluator>(*compiled_, *reader_, task_.expectations()->readouts.size());
  }

  [[nodiscard]] std::unique_ptr<Meter> meter(const SharedExperiment& experiment) const override {
    auto own = density_meter(*experiment);
    return own ? std::move(own) : trajectory_meter(experiment);
  }

  void count(const Pauli& basis, Random& random, const TallyAfter& tally_after) const override {
    const std::unique_ptr<DensityDevice> device = device_for(task_.circuit, {basis}, true);
    if (!device) throw Error("a density matrix is larger than it was assessed to be");
    device->prepare({});
    device->sample(0, task_.shots(), random, tally_after);
  }

  [[nodiscard]] Cost refine(const Cost& assessed) const override {
    Cost cost = assessed;
    cost.bytes = Evolution::bytes(compiled_->plan, true);
    return cost;
  }

  [[nodiscard]] std::string explain() const override {
    return fmt::format("Plan for {}; the largest state has {}\n",
                       counted(compiled_->plan.stages.size(), "step"),
                       counted(compiled_->plan.largest, "number"));
  }

 private:
  const CircuitTask& task_;
  std::optional<const Compiled> compiled_;  // these two are for expectations only
  std::optional<const density::Reader> reader_;
};

// Those of its final measurements or, if it has none at all, every qubit.
Pauli counted_basis(const Circuit& circuit) {
  const std::vector<bool> is_final = final_measurements(circuit);
  Pauli basis;
  for (std::size_t i = 0; i < is_final.size(); ++i)
    basis.z |= is_final[i] ? circuit.events[i].qubits.mask() : 0;
  const bool measures =
      std::ranges::any_of(circuit.events, [](const Event& event) { return event.bit >= 0; });
  return measures ? basis : Pauli{0, bit(circuit.qubits) - 1};
}

bool needs_pure_state(const Output& readout) {
  return readout.kind != Output::Kind::probabilities && readout.kind != Output::Kind::paulis;
}

}  // namespace

std::unique_ptr<Meter> density_meter(const Experiment& experiment) {
  if (experiment.circuit.qubits > kMaxPackedQubits) return nullptr;
  return device_meter(experiment, [&](const std::vector<Pauli>& bases) {
    return device_for(experiment.circuit, bases, false);
  });
}

Assessment assess_density_matrix(const CircuitTask& task) {
  constexpr double kRunsInGradient = 4;
  constexpr std::size_t kThreadedSize = 1U << 20U;
  const Circuit& circuit = task.circuit;
  const Expectations* const wanted = task.expectations();
  if (wanted != nullptr && std::ranges::any_of(wanted->outputs, needs_pure_state))
    return Refusal{"has no amplitudes"};
  if (!can_be_gates(circuit)) return Refusal{"takes only gates"};
  if (!why_not_pure(task)) {  // other methods are quicker, so it is not worth a plan
    if (circuit.qubits > kMaxDensityQubits)
      return Refusal{fmt::format("takes at most {} qubits", kMaxDensityQubits)};
    const double size = std::ldexp(1, 2 * circuit.qubits);
    return Cost{static_cast<double>(circuit.operations.size() + 1) * (2e4 + 4 * size) +
                    task.terms() * (200 + std::sqrt(size)),
                2 * sizeof(double) * size, true, circuit.qubits > 9};
  }
  if (wanted == nullptr && circuit.qubits > kMaxPackedQubits)
    return Refusal{fmt::format("samples at most {} qubits", kMaxPackedQubits)};
  const density::Plan plan(mixed::Schedule(circuit),
                           wanted != nullptr
                               ? density::letters_for(*wanted, circuit.qubits)
                               : density::letters_for(std::vector{counted_basis(circuit)}, circuit.qubits),
                           wanted == nullptr);
  if (plan.why_too_large) return Refusal{*plan.why_too_large};
  const auto outcomes = static_cast<double>(plan.final_size() * plan.records.size());
  return Cost{.cycles = wanted == nullptr ? plan.cycles + 60 * outcomes
                                          : kRunsInGradient * plan.cycles + 5 * task.terms(),
              .bytes = Evolution::bytes(plan, wanted != nullptr && wanted->usage.with_gradient),
              .fills_threads = plan.largest >= kThreadedSize};
}

std::unique_ptr<Program> compile_density_matrix(const CircuitTask& task) {
  return std::make_unique<DensityProgram>(task);
}

}  // namespace qnag
