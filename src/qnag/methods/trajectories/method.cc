#include "qnag/methods/trajectories/method.h"

#include <cmath>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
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

Offer offer_for(const CircuitTask& task) {
  constexpr double kCyclesOfOperators = 1e5;
  constexpr double kBytesOfAStage = 12'000;
  if (const auto reason = mixed::why_not_steps(task.circuit)) return refuse(*reason);
  const auto schedule = std::make_shared<const mixed::Schedule>(task.circuit);
  const auto plan = std::make_shared<const Plan>(*schedule);
  if (plan->is_too_large()) return refuse("needs more memory than any machine has");
  const Cost cost{
      .cycles = plan->cycles * static_cast<double>(task.samples()->shots) +
                kCyclesOfOperators * static_cast<double>(plan->steps.size()),
      .bytes = std::ldexp(32, plan->max_qubits) + kBytesOfAStage * static_cast<double>(plan->stages.size()),
      .fills_threads = true};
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
