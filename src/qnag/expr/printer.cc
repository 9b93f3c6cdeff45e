#include <algorithm>
#include <cmath>
#include <cstdint>

#include "qnag/expr/parser.h"

namespace qnag {
namespace {

// How tightly a piece of text binds.
enum class Binding : std::uint8_t { sum, product, power, atom };

class Printer {
 public:
  Printer(const ExprGraph& graph, std::span<const std::string> variables)
      : graph_(graph), variables_(variables) {}

  // Sums are flattened, so that a long one needs no deep recursion.
  void print(Expr expr, Binding least, int depth) {
    constexpr std::size_t kMaxBytes = std::size_t{16} << 20U;
    if (depth > kMaxNesting || text_.size() > kMaxBytes)
      reject("an angle's expression is too large to write out");
    const AffineExpr affine = graph_.affine(expr);
    const bool lone_term = affine.terms.size() == 1 && affine.constant == 0 && affine.terms[0].weight == 1;
    if (lone_term) {
      print_term(affine.terms[0].node, least, depth);
      return;
    }
    const bool bracket = least > Binding::sum && !(affine.is_constant() && !std::signbit(affine.constant));
    text_ += bracket ? "(" : "";
    bool first = true;
    const auto print_sign = [&](double value) {
      text_ += first ? (value < 0 ? "-" : "") : (value < 0 ? " - " : " + ");
      first = false;
    };
    for (const auto& [node, weight] : affine.terms) {
      print_sign(weight);
      if (std::abs(weight) != 1) text_ += number(weight) + "*";
      print_term(node, Binding::product, depth);
    }
    if (affine.constant != 0 || first) {
      print_sign(affine.constant);
      text_ += number(affine.constant);
    }
    text_ += bracket ? ")" : "";
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  // Always with a point or an exponent: OpenQASM divides integers as integers.
  static std::string number(double value) {
    if (!std::isfinite(value)) reject("an angle is not a finite number");
    const std::string digits = fmt::format("{}", std::abs(value));
    return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
  }

  void print_term(Expr expr, Binding least, int depth) {
    const ExprNode& node = graph_[expr];
    if (node.kind == ExprKind::variable) {
      text_ += variables_[node.left];
      return;
    }
    if (node.kind == ExprKind::call) {
      const std::string_view name = function_table()[node.right].name;
      text_ += fmt::format("{}(", name == "conj" ? "" : name);
      print(node.left, Binding::sum, depth + 1);
      text_ += ')';
      return;
    }
    // A square is written as a product, which more readers accept.
    const bool square = node.kind == ExprKind::power && graph_.constant_value(node.right) == 2 &&
                        graph_[node.left].kind == ExprKind::variable;
    const bool power = node.kind == ExprKind::power && !square;
    const bool bracket = least > (power ? Binding::power : Binding::product);
    text_ += bracket ? "(" : "";
    print(node.left, power ? Binding::atom : Binding::product, depth + 1);
    text_ += power ? "**" : node.kind == ExprKind::divide ? "/" : "*";
    print(square ? node.left : node.right, power ? Binding::atom : Binding::power, depth + 1);
    text_ += bracket ? ")" : "";
  }

  const ExprGraph& graph_;
  std::span<const std::string> variables_;
  std::string text_;
};

}  // namespace

std::string print_expression(const ExprGraph& graph, Expr expr, std::span<const std::string> variables) {
  Printer printer(graph, variables);
  printer.print(expr, Binding::sum, 0);
  return printer.text();
}

}  // namespace qnag
