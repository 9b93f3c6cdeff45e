#include <vector>

#include "qnag/expr/parser.h"
#include "qnag/expr/tape.h"
#include "target.h"

void qnag::fuzz::read(std::string_view text) {
  const Formula formula = parse_formula(text);
  ExprFunction function(formula.graph, {&formula.root, 1});
  std::vector<double> point(formula.variables.size(), 0.7);
  function.evaluate(point);
  function.differentiate(std::vector{1.0}, point);
  if (formula.graph.size() < 100)
    check(!print_expression(formula.graph, formula.root, formula.variables).empty());
}
