#include "qnag/methods/density_matrix/method.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/channel.h"
#include "qnag/lowering/dynamic.h"
#include "qnag/methods/density_matrix/evolution.h"
#include "qnag/methods/density_matrix/readouts.h"
#include "qnag/methods/row_evaluator.h"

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

class DensitySampler final : public Sampler {
 public:
  DensitySampler(const Compiled& compiled, const Samples& wanted)
      : compiled_(compiled), wanted_(wanted), evolution_(compiled.plan, compiled.transfers) {}

  void prepare(std::span<const double> inputs) override {
    Vector angles;
    compiled_.transfers.angles().find_bases(inputs, angles);
    state_ = evolution_.forward(angles, false);
  }

  void draw(std::size_t basis, std::uint64_t shots, Random& random, const TallyShots& tally) override {
    density::sample(compiled_.plan, state_, wanted_.bases[basis], shots, random, tally);
  }

 private:
  const Compiled& compiled_;
  const Samples& wanted_;
  Evolution evolution_;
  std::span<const double> state_;
};

class DensityEvaluator final : public RowEvaluator {
 public:
  DensityEvaluator(const Compiled& compiled, const density::Reader& reader, std::size_t readouts)
      : RowEvaluator(compiled.transfers.angles(), readouts),
        reader_(reader),
        evolution_(compiled.plan, compiled.transfers),
        values_(readouts) {}

 private:
  void run_forward(std::size_t row, bool goes_back) override {
    reader_.read(evolution_.forward(row_angles(), goes_back), values_, call_.values + row * call_.row_stride);
    for (std::size_t i = 0; i < values_.size(); ++i) readouts_[i * kBlockRows + row] = values_[i];
  }

  void run_backward(std::size_t row, std::span<double> by_angle) override {
    reader_.add_adjoint(row_cotangents(row), call_.cotangents + row * call_.row_stride,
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

// A plan, with all that it points into.
struct Draft {
  explicit Draft(const CircuitTask& task)
      : misread(task.values() != nullptr ? with_readout_errors(task) : Circuit()),
        schedule(task.values() != nullptr ? misread : task.circuit),
        plan(schedule,
             task.values() != nullptr ? density::letters_for(*task.values(), task.circuit.qubits)
                                      : density::letters_for(task.samples()->bases, task.circuit.qubits),
             task.wants_counts()) {}

  Circuit misread;
  mixed::Schedule schedule;
  Plan plan;
};

Program compile(const CircuitTask& task, Draft& draft, const Cost& cost) {
  const Values* const wanted = task.values();
  const auto compiled = std::make_shared<const Compiled>(draft.schedule, std::move(draft.plan),
                                                         wanted != nullptr ? wanted->usage.row_inputs : 0);
  Program program{.cost = cost, .explain = [compiled] {
                    return fmt::format("Plan for {}; the largest state has {}\n",
                                       counted(compiled->plan.stages.size(), "step"),
                                       counted(compiled->plan.largest, "number"));
                  }};
  if (wanted == nullptr) {
    program.sampler = [&task, compiled] {
      return std::make_unique<DensitySampler>(*compiled, *task.samples());
    };
    return program;
  }
  program.cost.bytes = Evolution::bytes(compiled->plan, true);
  program.evaluator = [compiled, wanted,
                       reader = std::make_shared<const density::Reader>(compiled->plan, *wanted)] {
    return std::make_unique<DensityEvaluator>(*compiled, *reader, wanted->readouts.size());
  };
  return program;
}

constexpr Rate kRoute{"density-matrix: a block on one record", 2300};
constexpr Rate kMember{"density-matrix: a gate or channel of a block", 1100};
constexpr Rate kNumber{"density-matrix: a number through a block", 5.4};
constexpr Rate kTerm{"density-matrix: a term", 3};
constexpr Rate kOutcome{"density-matrix: an outcome weighed", 39};
constexpr Rate kDrawn{"density-matrix: an outcome drawn", 130};
constexpr Rate kCompile{"density-matrix: compiling", 48000, Paid::once};
constexpr Rate kCompiledMember{"density-matrix: compiling a gate or channel", 2500, Paid::once};
constexpr Rate kFreshNumber{"density-matrix: a number's fresh memory", 2.7, Paid::once};

Cost cost_of(const CircuitTask& task, const Plan& plan) {
  constexpr std::size_t kThreadedSize = 1U << 20U;
  const double share = share_of_gradient(task);
  const auto members = static_cast<double>(task.circuit.operations.size() + task.circuit.events.size());
  Cost cost{.bytes = Evolution::bytes(plan, task.values() != nullptr && task.values()->usage.with_gradient),
            .fills_threads = plan.largest >= kThreadedSize};
  for (const density::Stage& stage : plan.stages)
    cost.add(kRoute, share * static_cast<double>(stage.routes.size()));
  cost.add(kMember, share * members);
  cost.add(kNumber, share * plan.numbers);
  cost.add(kTerm, task.terms());
  cost.add(kCompile);
  cost.add(kCompiledMember, members);
  cost.add(kFreshNumber, static_cast<double>(plan.largest));
  for (const Basis& basis : task.samples() != nullptr ? task.samples()->bases : std::span<const Basis>()) {
    const auto measured = std::ssize(basis.letters) - std::ranges::count(basis.letters, 'I');
    const double outcomes = std::ldexp(plan.records.size(), static_cast<int>(measured));
    const auto& [bases, shots, are_counts] = *task.samples();
    cost.add(kOutcome, outcomes);
    cost.add(kDrawn, std::min(outcomes, static_cast<double>(shots) / static_cast<double>(bases.size())));
  }
  return cost;
}

Offer offer_for(const CircuitTask& task) {
  if (const auto reason = mixed::why_not_steps(task.circuit)) return refuse(*reason);
  const auto draft = std::make_shared<Draft>(task);
  if (draft->plan.why_too_large) return refuse(*draft->plan.why_too_large);
  const Cost cost = cost_of(task, draft->plan);
  return {cost, [&task, draft](const Cost& assessed) { return compile(task, *draft, assessed); }};
}

bool needs_pure_state(const Output& output) {
  return output.kind != Output::Kind::probabilities && output.kind != Output::Kind::paulis;
}

}  // namespace

Offer assess_density_matrix(const CircuitTask& task, const Chooser& /*chooser*/) {
  if (task.wants_tangents() ||
      (task.values() != nullptr && std::ranges::any_of(task.values()->outputs, needs_pure_state)))
    return refuse("has no amplitudes");
  if (why_not_pure(task)) return offer_for(task);
  return {.closer_look = [&task] { return offer_for(task); }};  // a pure state is usually far quicker
}

}  // namespace qnag
