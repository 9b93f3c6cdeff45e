#include "qnag/methods/trajectories/method.h"

#include <algorithm>
#include <cmath>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/channel.h"
#include "qnag/methods/trajectories/shots.h"

namespace qnag {
namespace {

using trajectories::Plan;

class TrajectorySampler final : public Sampler {
 public:
  TrajectorySampler(const Plan& plan, const mixed::Transfers& transfers, const Samples& wanted)
      : plan_(plan), wanted_(wanted), ways_(plan, transfers) {}

  void prepare(std::span<const double> inputs) override { ways_.set_inputs(inputs); }

  void draw(std::size_t basis, std::uint64_t shots, Random& random, const TallyShots& tally) override {
    ways_.set_basis(wanted_.bases[basis].letters);
    take_shots(plan_, ways_, shots, random, tally);
  }

 private:
  const Plan& plan_;
  const Samples& wanted_;
  trajectories::WayTable ways_;
};

constexpr Rate kStep{"trajectories: a step's operators", 25000};
constexpr Rate kBranch{"trajectories: a branch through a stage", 420};
constexpr Rate kNumber{"trajectories: a number through a block", 0.68};
constexpr Rate kReadNumber{"trajectories: a number through a measurement", 19};
constexpr Rate kShot{"trajectories: a shot", 780};
constexpr Rate kCompiledMember{"trajectories: compiling a gate or channel", 6600, Paid::once};

// How often a shot leaves the likeliest way, on average. A channel's fidelity is its mean diagonal entry.
double expected_departures(const Circuit& circuit) {
  const std::vector<bool> is_final = final_measurements(circuit);
  double departures = 0;
  for (std::size_t i = 0; i < is_final.size(); ++i) {
    const Channel* const channel = circuit.events[i].channel.get();
    if (channel == nullptr) departures += is_final[i] ? 0 : 0.5;
    for (std::size_t k = 0; channel != nullptr && k < channel->size(); ++k)
      departures += (1 - channel->at(k, k)) / static_cast<double>(channel->size());
  }
  return departures;
}

// Shots share a state until noise or a measurement parts them.
Cost cost_of(const CircuitTask& task, const Plan& plan) {
  constexpr double kBytesOfAStage = 12'000;
  const auto stages = static_cast<double>(plan.stages.size());
  const auto shots = static_cast<double>(task.samples()->shots);
  const auto bases = static_cast<double>(task.samples()->bases.size());
  const double departures_a_stage = expected_departures(task.circuit) / stages;
  Cost cost{.bytes = std::ldexp(32, plan.max_qubits) + kBytesOfAStage * stages, .fills_threads = true};
  cost.add(kStep, static_cast<double>(plan.steps.size()));
  cost.add(kShot, shots);
  cost.add(kCompiledMember, static_cast<double>(task.circuit.operations.size() + task.circuit.events.size()));
  double branches = bases;
  for (const trajectories::Stage& stage : plan.stages) {
    const bool is_read = stage.read_qubit >= 0;
    cost.add(kBranch, branches);
    cost.add(is_read ? kReadNumber : kNumber,
             branches * static_cast<double>(stage.contraction.size_before()));
    branches = std::min(std::max(shots, bases), (is_read ? 2 : 1) * branches + departures_a_stage * shots);
  }
  return cost;
}

Offer offer_for(const CircuitTask& task) {
  if (const auto reason = mixed::why_not_steps(task.circuit)) return refuse(*reason);
  const auto schedule = std::make_shared<const mixed::Schedule>(task.circuit);
  const auto plan = std::make_shared<const Plan>(*schedule);
  if (plan->is_too_large()) return refuse("needs more memory than any machine has");
  const Cost cost = cost_of(task, *plan);
  return {cost, [&task, schedule, plan](const Cost& assessed) -> Program {
            const auto transfers = std::make_shared<const mixed::Transfers>(*schedule, 0);
            return {.cost = assessed,
                    .sampler =
                        [&task, plan, transfers] {
                          return std::make_unique<TrajectorySampler>(*plan, *transfers, *task.samples());
                        },
                    .explain =
                        [plan] {
                          return fmt::format("Plan for {}, on at most {} at once\n",
                                             counted(plan->steps.size(), "step"),
                                             counted(plan->max_qubits, "qubit"));
                        }};
          }};
}

}  // namespace

Offer assess_trajectories(const CircuitTask& task, const Chooser& /*chooser*/) {
  if (task.samples() == nullptr) return refuse("gives only samples");
  if (task.samples()->shots == 0) return refuse("lists no probabilities");
  if (task.circuit.has_trained_noise()) return refuse("cannot train the strength of a channel");
  if (task.circuit.has_noise()) return offer_for(task);
  return {.closer_look = [&task] { return offer_for(task); }};  // it gains only if qubits finish early
}

}  // namespace qnag
