#include <gtest/gtest.h>

#include "qnag/optimize/lockstep.h"
#include "qnag/problems/formula.h"

namespace qnag::test {
namespace {

RunState descend(std::string_view formula, const Vector& start, const OptimizerSettings& settings = {}) {
  FormulaObjective objective(parse_formula(formula));
  return minimize(objective, start, settings);
}

TEST(Rules, TwoStepsMatchTheirClosedForms) {
  const auto after_two = [](const char* name) {
    return descend("x^2/2", {1}, {.optimizer = name, .lr = 0.1, .steps = 2}).point[0];
  };
  EXPECT_NEAR(after_two("nag"), 0.729, 1e-15);
  EXPECT_NEAR(after_two("momentum"), 0.72, 1e-15);
  EXPECT_NEAR(after_two("gd"), 0.81, 1e-15);
  EXPECT_NEAR(after_two("adam"), 0.9 - 0.1 * (0.18 / 0.19) / std::sqrt(0.001809 / 0.001999), 1e-8);
}

TEST(Rules, EachFindsABowlsBottomWithNoRate) {
  for (const RuleInfo& rule : rule_table()) {
    if (rule.name == "natural-nag") continue;  // it needs a circuit
    const RunState run =
        descend("(x - 1)^2 + 5*(y + 2)^2 + 3", {-1, 1}, {.optimizer = std::string(rule.name), .steps = 5000});
    EXPECT_NEAR(run.point[0], 1, 1e-7) << rule.name;
    EXPECT_NEAR(run.point[1], -2, 1e-7) << rule.name;
  }
}

class OneByOne : public BatchObjective {
 public:
  explicit OneByOne(Objective& objective) : objective_(objective) {}

  void evaluate(std::span<Evaluation* const> wanted) override {
    for (Evaluation* const each : wanted) each->value = objective_.evaluate(*each->point, each->gradient);
    points += std::ssize(wanted);
  }

  std::int64_t points = 0;

 private:
  Objective& objective_;
};

TEST(Rules, EvaluatingAheadChangesNoBit) {
  for (const char* name : {"auto-nag", "lbfgs", "nag", "momentum", "gd", "adam"}) {
    FormulaObjective objective(parse_formula("(1 - x)^2 + 10*(y - x^2)^2"));
    const OptimizerSettings settings{.optimizer = name, .steps = 60};
    const RunState alone = minimize(objective, {-1.2, 1}, settings);
    OneByOne batch(objective);
    qnag::Run run(objective, {-1.2, 1}, settings);
    do evaluate_ahead(std::array{&run}, batch);
    while (!run.advance([](const RunState&) { return false; }));
    EXPECT_EQ(run.state().history.values, alone.history.values) << name;
    EXPECT_EQ(run.state().evaluations, alone.evaluations) << name;
    EXPECT_GE(batch.points, alone.steps - 2) << name;
  }
}

TEST(AutoNag, SolvesRosenbrockAtAnyScaleAndOnlyFalls) {
  for (const char* scale : {"1", "1e6", "1e-6"}) {
    const RunState run = descend(fmt::format("{}*((1 - x)^2 + 100*(y - x^2)^2)", scale), {-1.2, 1});
    EXPECT_EQ(run.stop_reason, stop::kConverged);
    EXPECT_LE(run.evaluations, 100);
    EXPECT_LT(norm(plus_scaled(run.point, -1, Vector{1, 1})), 1e-8);
    EXPECT_TRUE(std::ranges::is_sorted(run.history.values, std::greater<>()));
  }
}

TEST(AutoNag, ProbesAPointWithNoSlope) {
  EXPECT_NEAR(descend("cos(x)", {0}).value, -1, 1e-12);
  EXPECT_NEAR(descend("x^2 + (y^2 - 1)^2", {0, 0}).value, 0, 1e-12);
  EXPECT_EQ(descend("x^2", {0}).point, Vector{0});
}

TEST(Loop, AVariableOnAnotherScaleIsNotLeftBehind) {
  for (const char* name : {"auto-nag", "lbfgs"}) {
    for (const char* formula : {"(1e6*x - 1)^2 + (y/1e6 - 1)^2", "(1e4*x - 1)^2 + (y/1e8 - 1)^2",
                                "(1e9*x - 1)^2 + (y - 3)^4", "(x - 1)^2 + 1 - exp(-(y/1e7 - 1)^2)"}) {
      const RunState run = descend(formula, {0.5, 0.6}, {.optimizer = name});
      EXPECT_LT(run.value, 1e-6) << name << " " << formula;
    }
  }
}

TEST(Loop, NoRuleConvergesOnASaddle) {
  for (const char* name : {"auto-nag", "lbfgs", "nag", "momentum", "gd"}) {
    EXPECT_NEAR(descend("x^2 - y^2 + y^4", {1, 0}, {.optimizer = name, .steps = 5000}).value, -0.25, 1e-9)
        << name;
    // Every gradient from this start keeps x = y.
    EXPECT_NEAR(descend("(x + y)^2 + ((x - y)^2 - 1)^2", {1, 1}, {.optimizer = name, .steps = 5000}).value, 0,
                1e-9)
        << name;
  }
  std::string wide = "(x0^2 - 1)^2";
  for (int i = 1; i < 200; ++i) wide += fmt::format(" + {} * (x{} - 1)^2", 1 + i % 7, i);
  EXPECT_NEAR(descend(wide, Vector(200)).value, 0, 1e-9);
}

TEST(Diagnosis, ABlowUpIsADivergenceUnderAnyRule) {
  for (const char* name : {"spsa", "adam"})
    EXPECT_EQ(descend("x^2", {0.5}, {.optimizer = name, .lr = 1000, .steps = 5}).stop_reason, stop::kDiverged)
        << name;
  EXPECT_NE(descend("x^2", {0}, {.optimizer = "spsa", .steps = 30}).stop_reason, stop::kDiverged);
}

TEST(AutoNag, AnObjectiveWithNoFloorDiverges) {
  for (const char* formula : {"-x^2", "x", "x^3", "log(x)", "log(x - 0.1)", "-exp(x)", "-log(x)"}) {
    EXPECT_EQ(descend(formula, {0.5}).stop_reason, stop::kDiverged) << formula;
  }
  for (const char* formula : {"sqrt(x)", "abs(x - 0.123)", "exp(-x)"})
    EXPECT_LT(descend(formula, {0.5}).value, 1e-8) << formula;
}

TEST(Diagnosis, NamesTheStableRateButForgivesOvershoot) {
  for (const auto& [name, limit] : {std::pair{"gd", 1.0}, {"momentum", 1.9}, {"nag", 1.9 / 2.8}}) {
    const RunState unstable = descend("x^2", {3}, {.optimizer = name, .lr = 1.05 * limit, .steps = 40});
    EXPECT_EQ(unstable.stop_reason, stop::kDiverged) << name;
    EXPECT_EQ(unstable.steps, 40);
    EXPECT_NEAR(unstable.stable_lr, limit, 1e-6);
    for (const double share : {0.3, 0.98, 1.0}) {
      for (const int steps : {1, 2, 7, 40})
        EXPECT_NE(descend("x^2", {3}, {.optimizer = name, .lr = share * limit, .steps = steps}).stop_reason,
                  stop::kDiverged)
            << name;
    }
  }
  const RunState overflowed = descend("x^4", {3}, {.optimizer = "gd", .lr = 1});
  EXPECT_EQ(overflowed.stop_reason, stop::kDiverged);
  EXPECT_NEAR(overflowed.stable_lr, 2.0 / 108, 1e-6);
}

TEST(Loop, AToleranceOfZeroRunsEveryStep) {
  for (const char* name : {"auto-nag", "gd"})
    EXPECT_EQ(descend("x^2", {3}, {.optimizer = name, .steps = 300, .tolerance = 0}).steps, 300);
}

}  // namespace
}  // namespace qnag::test
