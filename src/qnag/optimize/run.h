#pragma once

#include <functional>
#include <memory>

#include "qnag/optimize/bounded_objective.h"
#include "qnag/optimize/rule.h"

namespace qnag {

/// The one optimizer loop, a step at a time. All that it knows is in its state and its rule's, which
/// `visit` shows, so a run that is stored and restored between steps goes on with the same bits.
class Run {
 public:
  /// Checks the settings and evaluates nothing. The objective must outlive the run.
  Run(Objective& objective, Vector start, OptimizerSettings settings);
  Run(const Run&) = delete;

  /// Called after the start and after each step. Returning false pauses the run.
  using Observer = std::function<bool(const RunState&)>;

  /// Steps until the run ends or the observer pauses it. Returns whether it has ended.
  bool advance(const Observer& observer = {});

  /// Between steps: begins the next one, if it is a usual one, and returns its first evaluation for the
  /// caller to make. `advance` must follow.
  Evaluation* next_evaluation();

  [[nodiscard]] const RunState& state() const { return state_; }
  void visit(FieldVisitor& field);

 private:
  RunContext context() { return {objective_, settings_, state_, ahead_}; }
  void begin();

  void take_step();
  StepResult ask_rule(bool at_start);
  bool go_on_without_step(StepResult result, bool at_start);
  [[nodiscard]] bool may_stop() const { return settings_.tolerance > 0 && !settings_.is_sampled(); }
  bool kick(int tries, double ceiling);
  void record();
  void end_warm_up();
  void settle(std::string_view reason);
  void finish(std::string_view reason);
  [[nodiscard]] std::uint64_t shots_at_end();
  [[nodiscard]] bool can_afford_step();

  OptimizerSettings settings_;
  BoundedObjective bounded_;
  Objective& objective_;  // the bounded one, if there are bounds
  std::unique_ptr<Rule> rule_;
  bool searches_ = false;
  RunState state_;
  bool has_aimed_ = false;  // these three last only from the beginning of a step to its end
  Vector before_;
  Evaluation ahead_;
  std::int64_t warming_up_ = 0;
  std::int64_t kicked_ = 0;
  std::int64_t settled_ = 0;  // no step can move it, but a tolerance of zero asks for every step
};

/// The result of a paused run, marked as interrupted.
RunState best_so_far(RunState paused, const OptimizerSettings& settings);

RunState minimize(Objective& objective, Vector start, const OptimizerSettings& settings = {},
                  const Run::Observer& observer = {});

}  // namespace qnag
