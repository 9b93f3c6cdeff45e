#include <gtest/gtest.h>

#include <algorithm>

#include "qnag/base/random.h"
#include "qnag/problems/formula.h"
#include "support/dense.h"

namespace qnag::test {
namespace {

double value_of(const std::string& text, const Vector& point = {}) {
  return FormulaObjective(parse_formula(text)).evaluate(point, {});
}

TEST(Formula, FollowsThePrecedenceOfMathematics) {
  EXPECT_EQ(value_of("-2^2"), -4);
  EXPECT_EQ(value_of("2^3**2"), 512);
  EXPECT_EQ(value_of("2^-1 + 1/2"), 1);
  EXPECT_EQ(value_of("8/4/2 - 3 - 1"), -3);
  EXPECT_EQ(value_of("max(x, 2) * min(x, 2)", {1e20}), 2e20);
}

TEST(Formula, EachFunctionsSlopeMatchesDifferences) {
  for (const Function& function : function_table()) {
    FormulaObjective objective(parse_formula(fmt::format("{}(x/y + 0.2)^2 * y^x", function.name)));
    const Vector point = {0.5, 1.7};
    Vector gradient(2);
    objective.evaluate(point, gradient);
    EXPECT_LT(distance(gradient,
                       numeric_gradient([&](const Vector& at) { return objective.evaluate(at, {}); }, point)),
              1e-10)
        << function.name;
  }
}

TEST(Formula, PrintsBackToTheSameFunction) {
  for (const char* text : {"x - (y - 1)", "x/(y*x)", "1/x^2 + y", "(-x)^2 - y^2", "2^(x*y)^2",
                           "-(x + y)/(3*y)", "(x/y)/(y/x)", "(x^y)^3", "(2*x)*(y*x)^-1"}) {
    const Formula formula = parse_formula(text);
    const std::string printed = print_expression(formula.graph, formula.root, formula.variables);
    EXPECT_NEAR(value_of("0*x + 0*y + " + printed, {0.7, 1.3}), value_of(text, {0.7, 1.3}), 1e-14)
        << text << " became " << printed;
  }
}

TEST(Formula, ALongSumNeedsNoDeepStack) {
  std::string sum = "x";
  for (int i = 0; i < 200'000; ++i) sum += "+x";
  EXPECT_EQ(value_of(sum, {1}), 200'001);
}

// Whole weights cancel exactly, so sums often pass between no term, one and several.
TEST(AffineExpr, AddsUpLikeAListOfWeights) {
  constexpr std::uint32_t kVariables = 3;
  ExprGraph graph;
  for (std::uint32_t i = 0; i < kVariables; ++i) graph.variable(i);
  Random random(0, Purpose::probe);
  AffineExpr sum;
  Vector weights(kVariables);
  for (int step = 0; step < 300; ++step) {
    const auto variable = static_cast<std::uint32_t>(random.below(kVariables));
    const double factor = weights[variable] == 0 ? 2 : -1;
    const AffineExpr before = sum;
    sum.add(graph.affine(graph.variable(variable)), factor);
    weights[variable] += factor;
    std::vector<AffineExpr::Term> expected;
    for (std::uint32_t i = 0; i < kVariables; ++i) {
      if (weights[i] != 0) expected.push_back({graph.variable(i), weights[i]});
    }
    ASSERT_TRUE(std::ranges::equal(sum.terms, expected));
    EXPECT_TRUE(sum == sum.times(1) && (sum < before) != (before < sum));
  }
}

}  // namespace
}  // namespace qnag::test
