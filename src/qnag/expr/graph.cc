#include "qnag/expr/graph.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <queue>
#include <tuple>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"

namespace qnag {

double apply_operator(ExprKind kind, double left, double right) {
  switch (kind) {
    case ExprKind::add:
      return left + right;
    case ExprKind::subtract:
      return left - right;
    case ExprKind::multiply:
      return left * right;
    case ExprKind::divide:
      return left / right;
    default:
      return right == 2 ? left * left : std::pow(left, right);
  }
}

void AffineExpr::Terms::insert(const Term* before, const Term& term) {
  if (empty()) {
    only_ = term;
    return;
  }
  const std::ptrdiff_t place = before - begin();
  if (several_.empty()) several_.push_back(std::exchange(only_, {}));
  several_.insert(several_.begin() + place, term);
}

void AffineExpr::Terms::erase(const Term* first, const Term* end) {
  if (several_.empty()) {
    if (first != end) only_ = {};
    return;
  }
  several_.erase(several_.begin() + (first - begin()), several_.begin() + (end - begin()));
}

bool AffineExpr::Terms::operator==(const Terms& other) const { return std::ranges::equal(*this, other); }

std::partial_ordering AffineExpr::Terms::operator<=>(const Terms& other) const {
  const auto [own, others] = std::ranges::mismatch(*this, other);
  return own != end() && others != other.end() ? *own <=> *others : size() <=> other.size();
}

void AffineExpr::add(const AffineExpr& other, double factor) {
  constant += factor * other.constant;
  for (const Term& term : other.terms) {
    Term* const place = std::ranges::lower_bound(terms, term.node, {}, &Term::node);
    const double weight = factor * term.weight;
    if (place == terms.end() || place->node != term.node) {
      if (weight != 0) terms.insert(place, {term.node, weight});
      continue;
    }
    place->weight += weight;
    const bool has_cancelled = std::abs(place->weight) <= 1e-15 * std::abs(weight);
    if (has_cancelled) terms.erase(place, place + 1);
  }
}

AffineExpr AffineExpr::times(double factor) const {
  if (factor == 1) return *this;
  AffineExpr product;
  product.add(*this, factor);
  return product;
}

Expr ExprGraph::append(const ExprNode& node) {
  nodes_.push_back(node);
  return static_cast<Expr>(nodes_.size() - 1);
}

Expr ExprGraph::constant(double value) { return append({.value = value}); }

Expr ExprGraph::variable(std::uint32_t index) {
  if (index >= variables_.size()) variables_.resize(index + 1);
  std::optional<Expr>& node = variables_[index];
  if (!node) node = append({.kind = ExprKind::variable, .left = index});
  return *node;
}

Expr ExprGraph::call(const Function& function, Expr argument) {
  if (const auto value = constant_value(argument)) return constant(function.value(*value));
  const auto row = static_cast<Expr>(&function - function_table().data());
  return append({.kind = ExprKind::call, .left = argument, .right = row});
}

Expr ExprGraph::call(std::string_view function, Expr argument) {
  const Function* const found = find_function(function);
  if (found == nullptr) reject("there is no function {}", quote(function));
  return call(*found, argument);
}

Expr ExprGraph::binary(ExprKind kind, Expr left, Expr right) {
  const auto a = constant_value(left);
  const auto b = constant_value(right);
  if (a && b) return constant(apply_operator(kind, *a, *b));
  return append({.kind = kind, .left = left, .right = right});
}

std::optional<double> ExprGraph::constant_value(Expr expr) const {
  if (nodes_[expr].kind != ExprKind::constant) return std::nullopt;
  return nodes_[expr].value;
}

std::vector<Expr> ExprGraph::reachable(std::span<const Expr> roots) const {
  std::priority_queue<Expr> open(roots.begin(), roots.end());
  std::vector<Expr> found;
  while (!open.empty()) {
    const Expr expr = open.top();
    open.pop();
    if (!found.empty() && found.back() == expr) continue;
    found.push_back(expr);
    if (nodes_[expr].has_operand()) open.push(nodes_[expr].left);
    if (nodes_[expr].is_binary()) open.push(nodes_[expr].right);
  }
  std::ranges::reverse(found);
  return found;
}

std::vector<Expr> ExprGraph::import(const ExprGraph& source, std::span<const Expr> roots,
                                    const std::function<Expr(std::uint32_t)>& replacement) {
  const std::vector<Expr> originals = source.reachable(roots);
  std::vector<Expr> copies;
  const auto copy_of = [&](Expr expr) {
    return copies[std::ranges::lower_bound(originals, expr) - originals.begin()];
  };
  for (const Expr original : originals) {
    const ExprNode node = source[original];
    if (node.is_binary()) {
      copies.push_back(binary(node.kind, copy_of(node.left), copy_of(node.right)));
    } else if (node.kind == ExprKind::call) {
      copies.push_back(call(function_table()[node.right], copy_of(node.left)));
    } else {
      copies.push_back(node.kind == ExprKind::variable ? replacement(node.left) : constant(node.value));
    }
  }
  std::vector<Expr> imported(roots.size());
  std::ranges::transform(roots, imported.begin(), copy_of);
  return imported;
}

std::vector<Expr> ExprGraph::merge_equal_nodes() {
  const auto is_linear = [&](const ExprNode& node) {
    if (node.kind == ExprKind::multiply) return constant_value(node.left) || constant_value(node.right);
    if (node.kind == ExprKind::divide) return constant_value(node.right).has_value();
    return node.kind != ExprKind::call && node.kind != ExprKind::power;
  };
  if (std::ranges::all_of(nodes_, is_linear)) return {};
  std::vector<Expr> firsts;
  std::map<std::tuple<ExprKind, Expr, Expr, std::uint64_t>, Expr> known;
  for (ExprNode& node : nodes_) {
    if (node.has_operand()) node.left = firsts[node.left];
    if (node.is_binary()) node.right = firsts[node.right];
    const bool is_swapped =
        (node.kind == ExprKind::add || node.kind == ExprKind::multiply) && node.left > node.right;
    const std::tuple key(node.kind, is_swapped ? node.right : node.left, is_swapped ? node.left : node.right,
                         std::bit_cast<std::uint64_t>(node.value));
    firsts.push_back(known.try_emplace(key, firsts.size()).first->second);
  }
  return firsts;
}

AffineExpr ExprGraph::affine(Expr expr) const {
  if (const auto value = constant_value(expr)) return {.constant = *value};
  AffineExpr result;
  if (nodes_[expr].kind == ExprKind::variable) {
    result.terms.insert(result.terms.end(), {expr, 1});
    return result;
  }
  // Weights flow down from the highest node, so a shared part is visited once however often it is used.
  std::map<Expr, double, std::greater<>> open = {{expr, 1.0}};
  while (!open.empty()) {
    const auto [at, weight] = *open.begin();
    open.erase(open.begin());
    const ExprNode& node = nodes_[at];
    const auto left = node.is_binary() ? constant_value(node.left) : std::nullopt;
    const auto right = node.is_binary() ? constant_value(node.right) : std::nullopt;
    if (node.kind == ExprKind::constant) {
      result.constant += weight * node.value;
    } else if (node.kind == ExprKind::add || node.kind == ExprKind::subtract) {
      open[node.left] += weight;
      open[node.right] += node.kind == ExprKind::add ? weight : -weight;
    } else if (node.kind == ExprKind::multiply && left) {
      open[node.right] += weight * *left;
    } else if ((node.kind == ExprKind::multiply || node.kind == ExprKind::divide) && right) {
      open[node.left] += apply_operator(node.kind, weight, *right);
    } else if (weight != 0) {
      result.terms.insert(result.terms.end(), {at, weight});
    }
  }
  std::ranges::reverse(result.terms);
  return result;
}

}  // namespace qnag
