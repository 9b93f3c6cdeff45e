#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "qnag/expr/graph.h"

namespace qnag {

/// Independent points side by side: entry i of point p is at [i * stride + p].
struct Points {
  std::size_t count = 1;
  std::size_t stride = 1;
};

/// The part of a graph that some roots need, laid out for evaluation and reverse-mode differentiation.
class Tape {
 public:
  Tape() = default;
  Tape(const ExprGraph& graph, std::span<const Expr> roots);

  [[nodiscard]] std::size_t size() const { return steps_.size(); }

  /// Where `values` and `adjoints` hold this node of the graph.
  [[nodiscard]] std::size_t slot(Expr expr) const;

  void evaluate(const double* variables, Points points, double* values) const;

  /// From the roots' derivatives in `adjoints`, which it uses up, adds the variables' to `gradient`.
  void differentiate(const double* values, Points points, double* adjoints, double* gradient) const;

 private:
  std::vector<Expr> nodes_;
  std::vector<ExprNode> steps_;  // operands renumbered to slots
};

/// Some expressions as one function of their variables, at one point at a time.
class ExprFunction {
 public:
  ExprFunction(const ExprGraph& graph, std::span<const Expr> roots);

  std::vector<double> evaluate(std::span<const double> variables);

  /// After `evaluate`: sets `gradient` to that of the sum of weight * root.
  void differentiate(std::span<const double> weights, std::span<double> gradient) const;

 private:
  Tape tape_;
  std::vector<std::size_t> roots_;
  std::vector<double> values_;
};

}  // namespace qnag
