#pragma once

#include <span>
#include <string_view>

#include "qnag/expr/parser.h"
#include "qnag/expr/tape.h"
#include "qnag/optimize/objective.h"

namespace qnag {

class FormulaObjective : public Objective {
 public:
  explicit FormulaObjective(const Formula& formula) : function_(formula.graph, {&formula.root, 1}) {}

  double evaluate(std::span<const double> point, std::span<double> gradient) override {
    const double value = function_.evaluate(point)[0];
    if (!gradient.empty()) function_.differentiate(Vector{1}, gradient);
    return value;
  }

 private:
  ExprFunction function_;
};

/// A well-known formula, and where its lesson starts.
struct Landscape {
  std::string_view name;
  std::string_view formula;
  std::string_view start;
};

constexpr Landscape kLandscapes[] = {
    {"rosenbrock", "(1 - x)^2 + 100*(y - x^2)^2", "x=-1.2,y=1"},
    {"bowl", "x^2 + 25*y^2", "x=-4,y=1"},
    {"ripples", "0.1*(x^2 + y^2) - cos(1.5*x) - cos(1.5*y) + 2", "x=-6.5,y=5.5"},
};

}  // namespace qnag
