// auto-nag on noisy values: each parameter is shifted as a whole, however many gates it drives.
// docs/optimizers.md has the equations.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "qnag/base/random.h"
#include "qnag/optimize/rule.h"

namespace qnag {
namespace {

// It is the inverse of the shortest shift that changes the value nearly as much as any does.
double measure_frequency(const RunContext& run, std::size_t parameter) {
  constexpr int kShifts = 5;
  constexpr double kNearlyAll = 0.7;
  struct Change {
    double size = 0;
    bool rises_both_ways = false;
  };
  const auto change_at = [&](double shift) {
    const auto rise = [&](double by) {
      Vector moved = run.state.point;
      moved[parameter] += by;
      return run.evaluate(moved, {}) - run.state.value;
    };
    const double ahead = rise(shift);
    const double behind = rise(-shift);
    return Change{std::hypot(ahead, behind), ahead > 0 && behind > 0};
  };
  // An angle's change levels off by 1. Where a change goes on growing, the variable has a larger scale.
  double shift = 1;
  double largest = change_at(shift).size;
  while (shift < 1e6) {
    const Change further = change_at(4 * shift);
    if (further.rises_both_ways || !(further.size > 2.5 * largest && std::isfinite(further.size))) break;
    largest = further.size;
    shift *= 4;
  }
  double frequency = 1 / shift;
  for (int halvings = 1; halvings < kShifts; ++halvings) {
    shift /= 2;
    const double change = change_at(shift).size;
    largest = std::max(largest, change);
    if (!(change < kNearlyAll * largest)) frequency = 1 / shift;
  }
  return frequency;
}

// A seeded sampler gives level ground exactly no slope, so without this a run could never wander off it.
void shake_where_level(const RunContext& run, Vector& slopes) {
  Random random(run.settings.seed, Purpose::kick, run.state.steps);
  const double typical = norm(slopes) / std::sqrt(static_cast<double>(slopes.size()));
  for (double& slope : slopes) {
    if (slope == 0) slope = typical * random.normal();
  }
}

class WholeShifts : public Rule {
 public:
  void start(const RunContext& run) override { iterate_ = run.state.point; }

  StepResult step(const RunContext& run) override {
    RunState& state = run.state;
    const std::vector<Variation> variations = run.objective.variations();
    const bool is_opaque = std::isnan(variations[0].frequency);

    for (std::size_t i = frequencies_.size(); i < variations.size(); ++i)
      frequencies_.push_back(is_opaque ? measure_frequency(run, i) : variations[i].frequency);

    // An opaque function's run knows its length, so its shifts and its rate fall with that.
    const auto t = static_cast<double>(state.steps + 1);
    const double left = is_opaque ? 1 - (t - 1) / static_cast<double>(run.settings.steps) : 1;
    const double shrunk = is_opaque ? 0.05 + 0.45 * left : std::numbers::pi / 2 / std::pow(1 + t / 200, 0.25);
    Vector phases(iterate_.size());
    for (std::size_t i = 0; i < phases.size(); ++i)
      phases[i] = variations[i].is_sinusoid ? std::numbers::pi / 2 : shrunk;
    const Draw draw = next_draw(run);
    Vector slopes = sample_slopes(run, phases, draw);
    if (is_opaque) shake_where_level(run, slopes);

    // Many shots of a circuit earn no shorter steps than the usual number would.
    const double shots = is_opaque ? 0.5 : std::min(static_cast<double>(draw.shots), usual_shots(run));
    mean_square_ =
        0.95 * mean_square_ + 0.05 * shots * dot(slopes, slopes) / static_cast<double>(slopes.size());
    mean_weight_ = 0.95 * mean_weight_ + 0.05;
    const double rate = 0.2 * left / (std::sqrt(mean_square_ / mean_weight_) + 1e-300);
    state.lookahead = iterate_;
    for (std::size_t i = 0; i < iterate_.size(); ++i) {
      state.gradient[i] = slopes[i] * frequencies_[i];
      if (frequencies_[i] > 0) iterate_[i] -= rate * slopes[i] / frequencies_[i];
    }
    run.settings.bounds.project(iterate_);
    add_scaled(state.point, 9 / (t + 8), plus_scaled(iterate_, -1, state.point));
    return StepResult::moved;
  }

  void visit(FieldVisitor& field) override {
    field("iterate", iterate_);
    if (!field.has("frequencies")) return;
    field("frequencies", frequencies_);
    field("mean_square_of_shot", mean_square_);
    field("mean_weight", mean_weight_);
  }

  [[nodiscard]] std::uint64_t shots_of_step(const RunContext& run) const override {
    const auto shifted = std::ranges::count_if(run.objective.variations(),
                                               [](const Variation& each) { return each.frequency != 0; });
    return (1 + 2 * shifted) * run.objective.shots_taken(next_draw(run), false);
  }

 private:
  // More parameters need more shots each, or their noise together would undo a step's gain.
  static double usual_shots(const RunContext& run) {
    const auto size = static_cast<double>(run.state.point.size());
    return std::max(3.0, size * std::sqrt(size) / 14) * (1 + static_cast<double>(run.state.steps) / 200);
  }

  static Draw next_draw(const RunContext& run) {
    Draw draw = run.draw();
    if (run.settings.growing_shots) draw.shots = std::llround(usual_shots(run));
    return draw;
  }

  // By the phase of each parameter's sinusoid. It sets the state's value too.
  Vector sample_slopes(const RunContext& run, const Vector& phases, const Draw& draw) const {
    abandon_if_overdue();
    Brackets brackets{iterate_, iterate_};
    for (std::size_t i = 0; i < phases.size(); ++i) {
      if (frequencies_[i] == 0) continue;
      brackets.low[i] = run.settings.bounds.held(i, iterate_[i] - phases[i] / frequencies_[i]);
      brackets.high[i] = run.settings.bounds.held(i, iterate_[i] + phases[i] / frequencies_[i]);
      // Beside a bound both ends come nearer, since a lopsided bracket gives the slope somewhere else.
      const double reach = std::max(std::min(iterate_[i] - brackets.low[i], brackets.high[i] - iterate_[i]),
                                    0.25 * phases[i] / frequencies_[i]);
      brackets.low[i] = std::max(brackets.low[i], iterate_[i] - reach);
      brackets.high[i] = std::min(brackets.high[i], iterate_[i] + reach);
    }
    Vector slopes(phases.size());
    run.state.shots += static_cast<std::int64_t>(shots_of_step(run));
    ++run.state.evaluations;
    run.state.value = run.objective.sample_rises(iterate_, brackets, slopes, draw);
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      const double phase = (brackets.high[i] - brackets.low[i]) * frequencies_[i] / 2;
      slopes[i] = phase > 0 ? slopes[i] / (2 * std::sin(phase)) : 0;
    }
    return slopes;
  }

  Vector iterate_;  // the state's point is its running average
  Vector frequencies_;
  double mean_square_ = 0;
  double mean_weight_ = 0;
};

}  // namespace

std::unique_ptr<Rule> make_whole_shifts() { return std::make_unique<WholeShifts>(); }

}  // namespace qnag
