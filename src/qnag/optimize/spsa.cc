// Simultaneous perturbation (Spall 1998): two values a step, whatever the number of parameters.

#include <cmath>

#include "qnag/base/random.h"
#include "qnag/optimize/rule.h"

namespace qnag {
namespace {

class Spsa : public Rule {
 public:
  void start(const RunContext& run) override { run.state.lr = run.settings.lr.value_or(NAN); }

  StepResult step(const RunContext& run) override {
    RunState& state = run.state;
    const auto k = static_cast<double>(state.steps + 1);
    const double reach = 0.2 / std::pow(k, 0.101);
    Random random(run.settings.seed, Purpose::probe, state.steps);
    Vector signs(state.point.size());
    for (double& sign : signs) sign = random.below(2) == 0 ? 1 : -1;

    const double ahead = run.evaluate(plus_scaled(state.point, reach, signs), {});
    if (run.settings.batch > 0) --state.evaluations;  // the same draw, so that both sides see the same rows
    const double behind = run.evaluate(plus_scaled(state.point, -reach, signs), {});
    if (run.settings.batch > 0) ++state.evaluations;
    const double slope = (ahead - behind) / (2 * reach);
    state.gradient = scaled(signs, slope);

    // Without a rate, slopes are taken relative to the largest of late, so that scale does not matter.
    typical_slope_ = std::max(std::abs(slope), 0.999 * typical_slope_);
    const double rate = run.settings.lr.value_or(
        1 / (std::sqrt(static_cast<double>(signs.size())) * typical_slope_ + 1e-300));
    state.lookahead = state.point;
    add_scaled(state.point, -rate / std::pow(1 + k / 100, 0.602), state.gradient);
    state.value = run.settings.is_sampled() ? (ahead + behind) / 2 : run.objective.evaluate(state.point, {});
    return StepResult::moved;
  }

  void visit(FieldVisitor& field) override { field("typical_slope", typical_slope_); }

  [[nodiscard]] std::uint64_t shots_of_step(const RunContext& run) const override {
    return 2 * run.objective.shots_taken(run.draw(), false);
  }

 private:
  double typical_slope_ = 0;
};

}  // namespace

std::unique_ptr<Rule> make_spsa() { return std::make_unique<Spsa>(); }

}  // namespace qnag
