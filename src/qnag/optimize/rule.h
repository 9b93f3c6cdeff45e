#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "qnag/base/interrupt.h"
#include "qnag/optimize/objective.h"
#include "qnag/optimize/settings.h"
#include "qnag/optimize/state.h"

namespace qnag {

/// What a rule works with: the run's state, and the objective with its evaluations counted.
struct RunContext {
  Objective& objective;
  const OptimizerSettings& settings;
  RunState& state;
  Evaluation& ahead;  ///< if it has a point, the next evaluation has been made already

  /// The next estimate that the settings call for.
  [[nodiscard]] Draw draw() const {
    const std::uint64_t hundredths = settings.growing_shots ? 100 + state.steps : 100;
    return {settings.seed, static_cast<std::uint64_t>(state.evaluations), settings.batch,
            (settings.shots * hundredths + 99) / 100};
  }

  /// Exact or sampled, as the settings say.
  double evaluate(std::span<const double> point, std::span<double> gradient) const {
    abandon_if_overdue();
    const Draw next = draw();
    ++state.evaluations;
    if (std::exchange(ahead.point, nullptr) != nullptr) {
      std::ranges::copy(ahead.gradient, gradient.begin());
      return ahead.value;
    }
    if (!settings.is_sampled()) return objective.evaluate(point, gradient);
    state.shots += static_cast<std::int64_t>(objective.shots_taken(next, !gradient.empty()));
    return objective.sample(point, gradient, next);
  }

  void note_restart() const { state.history.restarts.push_back(static_cast<double>(state.steps + 1)); }
};

enum class StepResult : std::uint8_t {
  moved,
  at_minimum,  ///< no step can lower the value by more than its rounding error
  stuck,       ///< the gradient promises a fall that no step finds
  unbounded,
};

/// One way to take a step. A rule's members are its whole state, and `visit` shows them all.
class Rule {
 public:
  virtual ~Rule() = default;

  /// The state holds the starting point. With exact gradients it holds its value and gradient too.
  virtual void start(const RunContext& run) = 0;

  /// Begins each step. With exact gradients, it may return the point that `step` is sure to evaluate first.
  virtual const Vector* aim(const RunContext& /*run*/) { return nullptr; }

  /// Updates the state's point, value, look-ahead and gradient.
  virtual StepResult step(const RunContext& run) = 0;

  virtual void visit(FieldVisitor& field) = 0;

  [[nodiscard]] virtual std::uint64_t shots_of_step(const RunContext& run) const {
    return run.objective.shots_taken(run.draw(), true);
  }

  /// The largest stable product of learning rate and curvature, for a rule whose steps can blow up.
  [[nodiscard]] virtual std::optional<double> stability_limit(const OptimizerSettings& /*settings*/) const {
    return std::nullopt;
  }
};

struct RuleInfo {
  std::string_view name;
  bool uses_lr = false;
  bool uses_momentum = false;
  bool searches =
      false;  ///< with exact gradients, it checks each step against the value and has no fixed rate
  std::unique_ptr<Rule> (*make_exact)() = nullptr;
  std::unique_ptr<Rule> (*make_sampled)() = nullptr;  ///< null: it needs exact gradients
  std::unique_ptr<Rule> (*make_shifting)() =
      nullptr;  ///< in its place, for an objective that has `variations`
};

std::span<const RuleInfo> rule_table();

/// Throws an InputError that lists the names.
const RuleInfo& find_rule(std::string_view name);

std::unique_ptr<Rule> make_auto_nag();
std::unique_ptr<Rule> make_lbfgs();
std::unique_ptr<Rule> make_sampled_auto_nag();
std::unique_ptr<Rule> make_whole_shifts();
std::unique_ptr<Rule> make_nag();
std::unique_ptr<Rule> make_momentum();
std::unique_ptr<Rule> make_gd();
std::unique_ptr<Rule> make_adam();
std::unique_ptr<Rule> make_natural_nag();
std::unique_ptr<Rule> make_spsa();

}  // namespace qnag
