#include "qnag/methods/gpu/method.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "qnag/base/text.h"
#include "qnag/methods/gpu/devices.h"
#include "qnag/methods/gpu/evaluator.h"
#include "qnag/methods/gpu/sampler.h"
#include "qnag/methods/state_vector/state_vector.h"
#include "qnag/methods/state_vector/whole_state.h"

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

  Measurements(GpuContext& context, const Circuit& circuit, const Samples& wanted) {
    std::vector<Pauli> measured(wanted.bases.size());
    std::ranges::transform(wanted.bases, measured.begin(), packed_basis);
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

class GpuSampler final : public Sampler {
 public:
  GpuSampler(GpuContext& context, std::shared_ptr<const Measurements> plans)
      : context_(context),
        plans_(std::move(plans)),
        state_(context, plans_->preparation->plan.state_bytes()),
        turned_(context),
        runner_(context),
        sampler_(context) {}

  void prepare(std::span<const double> angles) override {
    angles_.assign(angles.begin(), angles.end());
    run(*plans_->preparation, state_);
  }

  void draw(std::size_t basis, std::uint64_t shots, Random& random, const TallyShots& tally) override {
    const Measurements::Basis& chosen = plans_->bases[basis];
    if (chosen.turn) run(*chosen.turn, turned_);
    sampler_.sample(chosen.turn ? *turned_ : *state_,
                    (chosen.turn ? chosen.turn : plans_->preparation)->plan.row_bits(), shots, random,
                    [&](Mask index, double count) { tally({}, WideMask(chosen.outcome_of(index)), count); });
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
  gpu::IndexSampler sampler_;
};

Program compile_values(const CircuitTask& task, GpuContext& context, Cost cost) {
  constexpr std::size_t kMaxRows = 1 << 17;
  constexpr std::size_t kMaxNumbers = 1 << 24;  // in the matrices of their blocks
  const Values& wanted = *task.values();
  auto [plan, reader] =
      gpu::plan_values(task.circuit, misread_readouts(task), context.shape(), wanted.outputs);
  const auto loaded = std::make_shared<const LoadedPlan>(context, std::move(plan), task.circuit,
                                                         wanted.usage.row_inputs, wanted.readouts.size());
  cost.cycles = estimated_cycles(loaded->plan);
  cost.bytes = 2 * static_cast<double>(loaded->plan.state_bytes());
  cost.rows_at_once = std::clamp(
      std::bit_floor(kMaxNumbers / (1 + loaded->angles.sources() + loaded->readouts)), kBlockRows, kMaxRows);
  return {.cost = cost,
          .evaluator =
              [loaded, own = std::move(reader)] { return std::make_unique<gpu::GpuEvaluator>(*loaded, own); },
          .explain =
              [&task, loaded] {
                return fmt::format("Plan for {} on {}\n{}", counted(task.circuit.operations.size(), "gate"),
                                   loaded->context.label(), gpu::explain(loaded->plan));
              }};
}

// The host reads outputs in double precision.
Precision precision_of(const CircuitTask& task) {
  return task.values() != nullptr && !task.values()->outputs.empty() ? Precision::double_ : task.precision;
}

Program compile(const CircuitTask& task, const Cost& cost) {
  GpuContext& context = gpu::open_context(gpu::find_device(task.device), precision_of(task));
  if (task.values() != nullptr) return compile_values(task, context, cost);
  const auto plans = std::make_shared<const Measurements>(context, task.circuit, *task.samples());
  return {.cost = cost,
          .sampler = [&context, plans] { return std::make_unique<GpuSampler>(context, plans); }};
}

}  // namespace

Offer assess_gpu(const CircuitTask& task, const Chooser& /*chooser*/) {
  const std::size_t number = gpu::find_device(task.device);
  if (const auto reason = why_not_pure(task)) return refuse(*reason);
  if (has_transforms(task.circuit)) return refuse("takes only gates");
  if (task.wants_tangents() || (task.values() != nullptr && task.values()->has(Output::Kind::amplitudes)))
    return refuse("does not keep the global phase");
  const bool has_outputs = task.values() != nullptr && !task.values()->outputs.empty();
  const auto with_cost = [&task, number, has_outputs](Cost cost, int bits) -> Offer {
    static constexpr Rate kCopied{"gpu: an amplitude copied to the host", 200};
    const double one_state = std::ldexp(precision_of(task) == Precision::single ? 8 : 16, bits);
    if (const auto reason =
            reason_to_refuse(gpu::device_list().devices[number], one_state, cost.bytes / one_state))
      return refuse(fmt::format("{} of {}", *reason, gpu::device_label(number)));
    if (bits > gpu::kMaxStateBits) return refuse(fmt::format("holds at most {} qubits", +gpu::kMaxStateBits));
    cost.fills_threads = true;
    if (has_outputs) cost.add(kCopied, std::ldexp(1, bits));
    return {cost, [&task](const Cost& assessed) { return compile(task, assessed); }};
  };
  if (!has_outputs) return offer_whole_state(task, with_cost);
  // A form of the task that keeps the state on the card is better, if there is a cheap one.
  return {.closer_look = [&task, with_cost] {
    const Offer offer = offer_whole_state(task, with_cost);
    return offer.closer_look ? offer.closer_look() : offer;
  }};
}

}  // namespace qnag
