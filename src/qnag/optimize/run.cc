#include "qnag/optimize/run.h"

#include <cmath>
#include <utility>

#include "qnag/base/memory.h"
#include "qnag/base/random.h"
#include "qnag/optimize/diagnosis.h"
#include "qnag/optimize/escape.h"

namespace qnag {

Run::Run(Objective& objective, Vector start, OptimizerSettings settings)
    : settings_(std::move(settings)),
      bounded_(objective, settings_.bounds),
      objective_(settings_.bounds.empty() ? objective : bounded_) {
  const RuleInfo& rule = find_rule(settings_.optimizer);
  check_settings(settings_);
  if (!all_finite(start)) reject("the starting point holds a value that is not a finite number");
  if (!settings_.bounds.empty() && settings_.bounds.lower.size() != start.size())
    reject("there are {} bounds for {} parameters", settings_.bounds.lower.size(), start.size());
  settings_.bounds.project(start);
  const bool shifts =
      settings_.is_sampled() && rule.make_shifting != nullptr && !objective.variations().empty();
  rule_ = shifts ? rule.make_shifting() : settings_.is_sampled() ? rule.make_sampled() : rule.make_exact();
  searches_ = rule.searches && !settings_.is_sampled();
  warming_up_ = searches_ && settings_.warm_up_steps > 0 ? 1 : 0;
  state_.gradient.resize(start.size());
  state_.start = state_.lookahead = state_.best_point = state_.point = std::move(start);
}

bool Run::advance(const Observer& observer) {
  objective_.set_warm_up(warming_up_ != 0);
  while (state_.stop_reason.empty()) {
    const std::size_t recorded = state_.history.values.size();
    if (recorded == 0) {
      begin();
    } else if (warming_up_ != 0 && state_.steps >= settings_.warm_up_steps) {
      end_warm_up();
    } else if (state_.steps >= settings_.steps) {
      finish(stop::kStepLimit);
    } else if (!can_afford_step()) {
      finish(stop::kShotLimit);
    } else {
      take_step();
    }
    // The observer sees the step that ends a run too, but there is then nothing left to pause.
    const bool stepped = state_.history.values.size() > recorded;
    if (stepped && observer && !observer(state_) && state_.stop_reason.empty()) return false;
  }
  return true;
}

void Run::begin() {
  const RunContext run = context();
  if (settings_.shot_budget > 0) {
    const std::uint64_t least =
        std::max(rule_->shots_of_step(run), objective_.shots_taken(run.draw(), false) + shots_at_end());
    if (least > settings_.shot_budget)
      reject(
          "a shot budget of {} does not pay for one step, or for the estimates at both ends; they take {} "
          "shots",
          settings_.shot_budget, least);
  }
  const std::span<double> gradient = settings_.is_sampled() ? std::span<double>() : state_.gradient;
  state_.start_value = state_.best_value = state_.value = run.evaluate(state_.point, gradient);
  if (!std::isfinite(state_.value) || !all_finite(gradient)) {
    reject("the {} is not a finite number at the starting point; start somewhere else",
           std::isfinite(state_.value) ? "gradient" : "objective");
  }
  state_.start_slope = norm(gradient);
  rule_->start(run);
  record();
}

// The last estimate is of all rows, and with growing shots may have a hundredth more.
std::uint64_t Run::shots_at_end() {
  Draw last = context().draw();
  last.rows = 0;
  if (settings_.growing_shots) last.shots += (settings_.shots + 99) / 100;
  return objective_.shots_taken(last, false);
}

bool Run::can_afford_step() {
  return settings_.shot_budget == 0 ||
         state_.shots + rule_->shots_of_step(context()) + shots_at_end() <= settings_.shot_budget;
}

Evaluation* Run::next_evaluation() {
  const bool is_usual = state_.stop_reason.empty() && state_.steps > 0 && state_.steps < settings_.steps &&
                        settled_ == 0 && warming_up_ == 0 && !settings_.is_sampled() &&
                        settings_.bounds.empty();
  if (!is_usual) return nullptr;
  has_aimed_ = true;
  before_ = state_.point;
  ahead_.point = rule_->aim(context());
  ahead_.gradient.resize(state_.point.size());
  return ahead_.point != nullptr ? &ahead_ : nullptr;
}

StepResult Run::ask_rule(bool at_start) {
  const RunContext run = context();
  StepResult result = StepResult::at_minimum;
  const bool starts_with_no_slope = at_start && norm(state_.gradient) == 0;
  if (settled_ == 0 && !starts_with_no_slope) {
    if (!std::exchange(has_aimed_, false)) rule_->aim(run);
    result = rule_->step(run);
  }
  settings_.bounds.project(state_.point);
  settings_.bounds.project(state_.lookahead);
  return result;
}

// The rule could not move. Returns whether this still counts as a step: after a kick, or where every step was
// asked for.
bool Run::go_on_without_step(StepResult result, bool at_start) {
  constexpr int kKicksAtStart = 8;
  constexpr int kLaterKicks = 2;
  if (at_start) {
    kick(kKicksAtStart, HUGE_VAL);
    kicked_ = 1;
    state_.start_slope = norm(state_.gradient);
  } else if (!may_stop()) {
    settled_ = 1;
  } else if (norm(state_.gradient) == 0 && kick(kLaterKicks, state_.value)) {
    context().note_restart();  // a step had landed exactly on a saddle or an inflection
  } else {
    settle(result == StepResult::stuck ? stop::kStalled : stop::kConverged);
    return false;
  }
  return true;
}

void Run::take_step() {
  if (!has_aimed_) before_ = state_.point;
  const bool at_start = state_.steps == 0 && kicked_ == 0 && !before_.empty() && (may_stop() || searches_);
  const StepResult result = ask_rule(at_start);
  if (result == StepResult::unbounded) return finish(stop::kDiverged);
  if (result != StepResult::moved && !go_on_without_step(result, at_start)) return;
  ++state_.steps;
  record();
  if (has_run_away(state_)) {
    finish(stop::kStepLimit);  // the diagnosis will say more
  } else if (may_stop() &&
             has_converged(context(), norm(plus_scaled(state_.point, -1, before_)), searches_)) {
    settle(stop::kConverged);
  }
}

// A point with no slope may be a saddle or a summit. Moves to the lowest of a few points close by, if that
// is below `ceiling`; the tries come in opposite pairs and end once one is lower than the point itself.
bool Run::kick(int tries, double ceiling) {
  const RunContext run = context();
  const Vector centre = state_.point;
  const double centre_value = state_.value;
  Random random(settings_.seed, Purpose::kick, state_.steps);
  Vector offset(centre.size());
  Vector gradient(centre.size());
  for (int attempt = 0; attempt < tries && state_.value >= centre_value; ++attempt) {
    for (double& entry : offset) entry = attempt % 2 == 0 ? random.uniform(-0.1, 0.1) : -entry;
    Vector point = plus_scaled(centre, 1, offset);
    settings_.bounds.project(point);
    const double value = run.evaluate(point, gradient);
    if (!(value < ceiling && std::isfinite(value) && all_finite(gradient))) continue;
    state_.value = ceiling = value;
    state_.lookahead = state_.point = std::move(point);
    state_.gradient = gradient;
  }
  rule_->start(run);
  return state_.point != centre;
}

void Run::record() {
  History& history = state_.history;
  history.values.push_back(state_.value);
  history.gradient_norms.push_back(settings_.is_sampled() && state_.steps == 0 ? NAN : norm(state_.gradient));
  history.evaluations.push_back(static_cast<double>(state_.evaluations));
  history.shots.push_back(static_cast<double>(state_.shots));
  if (settings_.trace) {
    // Written out as JSON, a number takes some ten times its own size.
    require_memory(160.0 * static_cast<double>(state_.point.size() * history.values.size()),
                   "the trace of this run");
    history.points.push_back(state_.point);
    history.lookaheads.push_back(state_.lookahead);
  }
  if (state_.value < state_.best_value && !settings_.is_sampled()) {
    state_.best_value = state_.value;
    state_.best_point = state_.point;
  }
}

// The objective changes, so the run goes on as one that starts here would.
void Run::end_warm_up() {
  const RunContext run = context();
  warming_up_ = settled_ = 0;
  objective_.set_warm_up(false);
  state_.start_value = state_.best_value = state_.value = run.evaluate(state_.point, state_.gradient);
  state_.best_point = state_.point;
  rule_->start(run);
  run.note_restart();
}

// The rule's steps gain no more. A move to lower ground that it could not see is one more step.
void Run::settle(std::string_view reason) {
  if (warming_up_ != 0) return end_warm_up();
  const RunContext run = context();
  std::optional<Vector> lower = settings_.checks_minimum ? find_escape(run) : std::nullopt;
  if (!lower) return finish(reason);
  if (state_.steps >= settings_.steps) return finish(stop::kStepLimit);
  Vector gradient(lower->size());
  const double value = run.evaluate(*lower, gradient);
  if (!all_finite(gradient)) return finish(stop::kStalled);
  state_.value = value;
  state_.gradient = std::move(gradient);
  state_.lookahead = state_.point = *std::move(lower);
  rule_->start(run);
  run.note_restart();
  ++state_.steps;
  record();
}

void Run::finish(std::string_view reason) {
  const RunContext run = context();
  state_.stop_reason = reason;
  if (settings_.is_sampled() && all_finite(state_.point)) {
    // The estimates so far were made at look-ahead points, and on a part of the rows.
    Draw last = run.draw();
    last.rows = 0;
    if (objective_.has_exact_value()) state_.value = objective_.evaluate(state_.point, {});
    if (last.shots > 0) {
      if (objective_.has_exact_value()) state_.exact_value = state_.value;
      state_.value = objective_.sample(state_.point, {}, last);
      state_.std_error = objective_.sample_error();
      state_.shots += static_cast<std::int64_t>(objective_.shots_taken(last, false));
    }
  }
  diagnose(run, *rule_, searches_);
  if (kicked_ != 0 && state_.stop_reason != stop::kDiverged && state_.value >= state_.start_value) {
    state_.point = state_.start;  // it was a minimum after all
    state_.value = state_.start_value;
  }
}

RunState best_so_far(RunState paused, const OptimizerSettings& settings) {
  paused.stop_reason = stop::kInterrupted;
  // With estimates, only the last look-ahead point has a value of its own.
  paused.point = settings.is_sampled() ? paused.lookahead : paused.best_point;
  if (!settings.is_sampled()) paused.value = paused.best_value;
  return paused;
}

void Run::visit(FieldVisitor& field) {
  state_.visit(field);
  rule_->visit(field);
  field("kicked", kicked_);
  field("settled", settled_);
  if (settings_.warm_up_steps > 0) field("warming_up", warming_up_);
}

RunState minimize(Objective& objective, Vector start, const OptimizerSettings& settings,
                  const Run::Observer& observer) {
  Run run(objective, std::move(start), settings);
  return run.advance(observer) ? run.state() : best_so_far(run.state(), settings);
}

}  // namespace qnag
