#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace qnag {

/// A function of one number. The parser, the printer and the derivatives all read this one row.
struct Function {
  std::string_view name;   ///< as OpenQASM 3 spells it
  std::string_view alias;  ///< another spelling, or empty
  double (*value)(double x);
  double (*slope)(double x, double value);
};

std::span<const Function> function_table();
const Function* find_function(std::string_view name);

/// A node of an ExprGraph.
using Expr = std::uint32_t;

enum class ExprKind : std::uint8_t { constant, variable, call, add, subtract, multiply, divide, power };

struct ExprNode {
  ExprKind kind = ExprKind::constant;
  Expr left = 0;   ///< an operand; for a variable, its index
  Expr right = 0;  ///< an operand; for a call, the row of the function table
  double value = 0;

  [[nodiscard]] bool is_binary() const { return kind >= ExprKind::add; }
  [[nodiscard]] bool has_operand() const { return kind >= ExprKind::call; }
};

double apply_operator(ExprKind kind, double left, double right);

/// constant + sum of weight * node, where no node is itself a sum or a constant multiple.
struct AffineExpr {
  struct Term {
    Expr node = 0;
    double weight = 0;
    auto operator<=>(const Term&) const = default;
  };

  /// By rising node, with no zero weight. Nearly every angle has at most one, which stays off the heap.
  class Terms {
   public:
    [[nodiscard]] std::size_t size() const {
      return !several_.empty() ? several_.size() : only_.weight != 0 ? 1 : 0;
    }
    [[nodiscard]] bool empty() const { return size() == 0; }
    [[nodiscard]] Term* begin() { return several_.empty() ? &only_ : several_.data(); }
    [[nodiscard]] Term* end() { return begin() + size(); }
    [[nodiscard]] const Term* begin() const { return several_.empty() ? &only_ : several_.data(); }
    [[nodiscard]] const Term* end() const { return begin() + size(); }
    [[nodiscard]] Term& operator[](std::size_t i) { return begin()[i]; }
    [[nodiscard]] const Term& operator[](std::size_t i) const { return begin()[i]; }

    void insert(const Term* before, const Term& term);
    void erase(const Term* first, const Term* end);

    bool operator==(const Terms& other) const;
    std::partial_ordering operator<=>(const Terms& other) const;

   private:
    Term only_;  // its weight is 0 unless it is the only one
    std::vector<Term> several_;
  };

  double constant = 0;
  Terms terms;

  /// Adds factor * other.
  void add(const AffineExpr& other, double factor);
  [[nodiscard]] AffineExpr times(double factor) const;
  [[nodiscard]] bool is_constant() const { return terms.empty(); }
  auto operator<=>(const AffineExpr&) const = default;
};

/// Differentiable scalar expressions that share their parts. Operands always precede the node that uses
/// them, so every walk is a loop and no input can exhaust the stack. Constants are folded as they are built.
class ExprGraph {
 public:
  Expr constant(double value);
  Expr variable(std::uint32_t index);
  Expr call(const Function& function, Expr argument);
  Expr call(std::string_view function, Expr argument);
  Expr binary(ExprKind kind, Expr left, Expr right);
  Expr add(Expr left, Expr right) { return binary(ExprKind::add, left, right); }
  Expr subtract(Expr left, Expr right) { return binary(ExprKind::subtract, left, right); }
  Expr multiply(Expr left, Expr right) { return binary(ExprKind::multiply, left, right); }
  Expr scale(double factor, Expr operand) { return multiply(constant(factor), operand); }

  /// Copies `roots` from another graph, replacing variable i with `replacement(i)`.
  std::vector<Expr> import(const ExprGraph& source, std::span<const Expr> roots,
                           const std::function<Expr(std::uint32_t)>& replacement);

  [[nodiscard]] const ExprNode& operator[](Expr expr) const { return nodes_[expr]; }
  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] std::optional<double> constant_value(Expr expr) const;
  [[nodiscard]] AffineExpr affine(Expr expr) const;

  /// The nodes that `roots` depend on, themselves included, in rising order.
  [[nodiscard]] std::vector<Expr> reachable(std::span<const Expr> roots) const;

  /// Makes every node use the first of equal operands, and returns the first equal of each node. It returns
  /// nothing if all are linear, since `affine` sees through those.
  std::vector<Expr> merge_equal_nodes();

 private:
  Expr append(const ExprNode& node);

  std::vector<ExprNode> nodes_;
  std::vector<std::optional<Expr>> variables_;
};

}  // namespace qnag
