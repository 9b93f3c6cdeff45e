#include "qnag/expr/tape.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace qnag {
namespace {

// The derivatives of y = a (kind) b by a and by b.
std::pair<double, double> slopes(ExprKind kind, double a, double b, double y) {
  switch (kind) {
    case ExprKind::add:
      return {1, 1};
    case ExprKind::subtract:
      return {1, -1};
    case ExprKind::multiply:
      return {b, a};
    case ExprKind::divide:
      return {1 / b, -y / b};
    default:
      return {b == 0 ? 0 : b * std::pow(a, b - 1), y == 0 ? 0 : y * std::log(a)};
  }
}

}  // namespace

Tape::Tape(const ExprGraph& graph, std::span<const Expr> roots) : nodes_(graph.reachable(roots)) {
  for (const Expr expr : nodes_) {
    ExprNode step = graph[expr];
    if (step.has_operand()) step.left = static_cast<Expr>(slot(step.left));
    if (step.is_binary()) step.right = static_cast<Expr>(slot(step.right));
    steps_.push_back(step);
  }
}

std::size_t Tape::slot(Expr expr) const { return std::ranges::lower_bound(nodes_, expr) - nodes_.begin(); }

void Tape::evaluate(const double* variables, Points points, double* values) const {
  const auto [count, stride] = points;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const ExprNode& step = steps_[i];
    double* const y = values + i * stride;
    if (step.kind == ExprKind::constant) {
      std::fill_n(y, count, step.value);
    } else if (step.kind == ExprKind::variable) {
      std::copy_n(variables + step.left * stride, count, y);
    } else if (step.kind == ExprKind::call) {
      std::transform(values + step.left * stride, values + step.left * stride + count, y,
                     function_table()[step.right].value);
    } else {
      for (std::size_t p = 0; p < count; ++p) {
        y[p] = apply_operator(step.kind, values[step.left * stride + p], values[step.right * stride + p]);
      }
    }
  }
}

void Tape::differentiate(const double* values, Points points, double* adjoints, double* gradient) const {
  const auto [count, stride] = points;
  for (std::size_t i = steps_.size(); i-- > 0;) {
    const ExprNode& step = steps_[i];
    if (step.kind == ExprKind::constant) continue;
    for (std::size_t p = 0; p < count; ++p) {
      const double adjoint = adjoints[i * stride + p];
      const std::size_t left = step.left * stride + p;
      const std::size_t right = step.right * stride + p;
      if (adjoint == 0) continue;  // an unused branch must not spread its infinite slope as 0 * inf
      if (step.kind == ExprKind::variable) {
        gradient[left] += adjoint;
      } else if (step.kind == ExprKind::call) {
        adjoints[left] += adjoint * function_table()[step.right].slope(values[left], values[i * stride + p]);
      } else {
        const auto [by_left, by_right] =
            slopes(step.kind, values[left], values[right], values[i * stride + p]);
        adjoints[left] += adjoint * by_left;
        adjoints[right] += adjoint * by_right;
      }
    }
  }
}

ExprFunction::ExprFunction(const ExprGraph& graph, std::span<const Expr> roots)
    : tape_(graph, roots), values_(tape_.size()) {
  for (const Expr root : roots) roots_.push_back(tape_.slot(root));
}

std::vector<double> ExprFunction::evaluate(std::span<const double> variables) {
  tape_.evaluate(variables.data(), {}, values_.data());
  std::vector<double> results(roots_.size());
  for (std::size_t i = 0; i < roots_.size(); ++i) results[i] = values_[roots_[i]];
  return results;
}

void ExprFunction::differentiate(std::span<const double> weights, std::span<double> gradient) const {
  std::vector<double> adjoints(values_.size());
  for (std::size_t i = 0; i < roots_.size(); ++i) adjoints[roots_[i]] += weights[i];
  std::ranges::fill(gradient, 0);
  tape_.differentiate(values_.data(), {}, adjoints.data(), gradient.data());
}

}  // namespace qnag
