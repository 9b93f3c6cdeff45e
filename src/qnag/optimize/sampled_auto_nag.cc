// auto-nag with noisy gradients, as from minibatches: NAG on gradients scaled by their running root mean
// square.

#include <algorithm>
#include <cmath>

#include "qnag/optimize/rule.h"

namespace qnag {
namespace {

class SampledAutoNag : public Rule {
 public:
  void start(const RunContext& run) override {
    iterate_ = run.state.point;
    velocity_.assign(iterate_.size(), 0);
    mean_square_.assign(iterate_.size(), 0);
  }

  StepResult step(const RunContext& run) override {
    RunState& state = run.state;
    const auto t = static_cast<double>(state.steps + 1);
    const double momentum = std::min(0.8, t / (t + 3));
    state.lookahead = plus_scaled(iterate_, momentum, velocity_);
    state.value = run.evaluate(state.lookahead, state.gradient);

    // A minibatch run knows its length, so its rate falls to zero. A run with shots may be stopped by its
    // budget at any step, so its rate falls slowly and it reports an average of its recent points.
    const bool open_ended = run.settings.batch == 0;
    const double rate = open_ended ? 0.02 / std::sqrt(1 + t / 100)
                                   : 0.02 * (1 - (t - 1) / static_cast<double>(run.settings.steps));
    const double newest_share = open_ended ? 9 / (t + 8) : 1;
    const double unbias = 1 / (1 - std::pow(0.99, t));
    for (std::size_t i = 0; i < iterate_.size(); ++i) {
      const double g = state.gradient[i];
      mean_square_[i] = 0.99 * mean_square_[i] + 0.01 * g * g;
      velocity_[i] = momentum * velocity_[i] - rate * g / (std::sqrt(mean_square_[i] * unbias) + 1e-30);
      iterate_[i] += velocity_[i];
      state.point[i] += newest_share * (iterate_[i] - state.point[i]);
    }
    return StepResult::moved;
  }

  void visit(FieldVisitor& field) override {
    field("iterate", iterate_);
    field("velocity", velocity_);
    field("mean_square", mean_square_);
  }

 private:
  Vector iterate_;
  Vector velocity_;
  Vector mean_square_;
};

}  // namespace

std::unique_ptr<Rule> make_sampled_auto_nag() { return std::make_unique<SampledAutoNag>(); }

}  // namespace qnag
