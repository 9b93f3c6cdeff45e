#include "qnag/methods/gpu/method.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "qnag/base/text.h"
#include "qnag/methods/gpu/devices.h"
#include "qnag/methods/gpu/evaluator.h"
#include "qnag/methods/gpu/sampler.h"
#include "qnag/methods/state_vector/method.h"
#include "qnag/methods/state_vector/state_vector.h"

namespace qnag {
namespace {

using gpu::DevicePlan;
using gpu::GpuContext;
using gpu::LoadedPlan;

// A circuit whose angles are constants or inputs, planned to be measured in a few bases. The state is
// prepared once, and each basis turns a copy. An only basis is a part of the preparation.
struct Measurements {
  struct Basis {
    std::unique_ptr<LoadedPlan> turn;
    OutcomeMap outcome_of;
  };
  std::unique_ptr<LoadedPlan> preparation;
  std::vector<Basis> bases;

  Measurements(GpuContext& context, const Circuit& circuit, const std::vector<Pauli>& measured) {
    const auto loaded = [&](DevicePlan plan) {
      return std::make_unique<LoadedPlan>(context, std::move(plan), circuit, 0, 0);
    };
    std::optional<std::pair<DevicePlan, Frame>> best;
    for (Lowered& way : lower_each_way(circuit)) {
      if (measured.size() == 1) change_basis(way.frame, measured[0]).follow(way.rotations);
      DevicePlan plan = gpu::plan_gates(way.rotations, circuit.qubits, context.shape());
      if (!best || estimated_cycles(plan) < estimated_cycles(best->first))
        best.emplace(std::move(plan), way.frame);
    }
    preparation = loaded(std::move(best->first));
    const Span& support = preparation->plan.support;
    for (const Pauli& basis : measured) {
      const BasisChange change = change_basis(best->second, basis);
      std::unique_ptr<LoadedPlan> turn;
      if (measured.size() > 1 && !change.rotations.empty())
        turn = loaded(gpu::plan_gates(change.rotations, circuit.qubits, context.shape(), support));
      const OutcomeMap outcome_of(change.bits, turn ? turn->plan.support : support);
      bases.push_back({std::move(turn), outcome_of});
    }
  }
};

class CardDevice final : public Device {
 public:
  CardDevice(GpuContext& context, std::shared_ptr<const Measurements> plans)
      : context_(context),
        plans_(std::move(plans)),
        state_(context, plans_->preparation->plan.state_bytes()),
        turned_(context),
        runner_(context),
        sampler_(context) {}

  [[nodiscard]] std::unique_ptr<Device> copy() const override {
    return std::make_unique<CardDevice>(context_, plans_);
  }

  void prepare(std::span<const double> angles) override {
    angles_.assign(angles.begin(), angles.end());
    run(*plans_->preparation, state_);
  }

  void measure(std::size_t basis, std::uint64_t shots, Random& random, const Tally& tally) override {
    const Measurements::Basis& chosen = plans_->bases[basis];
    if (chosen.turn) run(*chosen.turn, turned_);
    sampler_.sample(chosen.turn ? *turned_ : *state_,
                    (chosen.turn ? chosen.turn : plans_->preparation)->plan.row_bits(), shots, random,
                    [&](Mask index, double count) { tally(chosen.outcome_of(index), count); });
  }

  [[nodiscard]] double bytes() const override {
    return 2 * static_cast<double>(plans_->preparation->plan.state_bytes());
  }

 private:
  void run(const LoadedPlan& loaded, gpu::Memory& to) {
    Vector bases;
    loaded.angles.find_bases(angles_, bases);
    to.reserve(loaded.plan.state_bytes());
    runner_.begin(loaded, bases);
    runner_.forward(1, {*state_, {0, 0, 1}}, *state_, *to);  // there is no source to read
  }

  GpuContext& context_;
  std::shared_ptr<const Measurements> plans_;
  Vector angles_;
  gpu::Memory state_;
  gpu::Memory turned_;
  gpu::Runner runner_;
  gpu::Sampler sampler_;
};

class GpuProgram final : public Program {
 public:
  explicit GpuProgram(const CircuitTask& task)
      : task_(task), context_(gpu::open_context(gpu::find_device(task.device), task.precision)) {
    const Expectations* const wanted = task.expectations();
    if (wanted == nullptr) return;
    loaded_.emplace(context_, gpu::plan_expectations(task.circuit, misread_readouts(task), context_.shape()),
                    task.circuit, wanted->usage.row_inputs, wanted->readouts.size());
  }

  [[nodiscard]] std::unique_ptr<BlockEvaluator> evaluator() const override {
    return std::make_unique<gpu::GpuEvaluator>(*loaded_);
  }

  [[nodiscard]] std::unique_ptr<Meter> meter(const SharedExperiment& experiment) const override {
    return device_meter(*experiment,
                        [&](const std::vector<Pauli>& bases) { return device(experiment->circuit, bases); });
  }

  void count(const Pauli& basis, Random& random, const TallyAfter& tally_after) const override {
    const std::unique_ptr<Device> prepared = device(task_.circuit, {basis});
    prepared->prepare({});
    prepared->measure(0, task_.shots(), random, tally_after(std::string(task_.circuit.bits(), '0')));
  }

  [[nodiscard]] Cost refine(const Cost& assessed) const override {
    constexpr std::size_t kMaxRows = 1 << 17;
    constexpr std::size_t kMaxNumbers = 1 << 24;  // in the matrices of their blocks
    Cost cost = assessed;
    // A model's batch size and folds follow from its cycles, and must be the same on any device.
    cost.cycles = task_.expectations()->usage.row_inputs > 0
                      ? compile_state_vector(task_)->refine(assessed).cycles
                      : estimated_cycles(loaded_->plan);
    cost.bytes = 2 * static_cast<double>(loaded_->plan.state_bytes());
    cost.rows_at_once =
        std::clamp(std::bit_floor(kMaxNumbers / (1 + loaded_->angles.sources() + loaded_->readouts)),
                   kBlockRows, kMaxRows);
    return cost;
  }

  [[nodiscard]] std::string explain() const override {
    return fmt::format("Plan for {} on {}\n{}", counted(task_.circuit.operations.size(), "gate"),
                       context_.label(), gpu::explain(loaded_->plan));
  }

 private:
  [[nodiscard]] std::unique_ptr<Device> device(const Circuit& separated,
                                               const std::vector<Pauli>& bases) const {
    return std::make_unique<CardDevice>(context_,
                                        std::make_shared<const Measurements>(context_, separated, bases));
  }

  const CircuitTask& task_;
  GpuContext& context_;
  std::optional<LoadedPlan> loaded_;  // for expectations only
};

}  // namespace

Assessment assess_gpu(const CircuitTask& task) {
  const std::size_t number = gpu::find_device(task.device);
  Assessment assessment = assess_state_vector(task);
  auto* const cost = std::get_if<Cost>(&assessment);
  if (cost == nullptr) return assessment;
  cost->fills_threads = true;
  const double one_state = state_bytes(task.circuit.qubits, task.precision);
  if (const auto reason =
          reason_to_refuse(gpu::device_list().devices[number], one_state, cost->bytes / one_state))
    return Refusal{fmt::format("{} of {}", *reason, gpu::device_label(number))};
  if (task.circuit.qubits > gpu::kMaxStateBits)
    return Refusal{fmt::format("holds at most {} qubits", +gpu::kMaxStateBits)};
  return assessment;
}

std::unique_ptr<Program> compile_gpu(const CircuitTask& task) { return std::make_unique<GpuProgram>(task); }

}  // namespace qnag
