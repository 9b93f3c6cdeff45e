#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/expr/graph.h"
#include "qnag/expr/lexer.h"
#include "qnag/expr/number_type.h"

namespace qnag {

/// Of brackets, gate definitions, blocks and includes.
constexpr int kMaxNesting = 500;

/// Only a constant has any type but real.
struct TypedExpr {
  Expr expr = 0;
  NumberType type;
};

struct ExprSyntax {
  /// What a name stands for. Only where it gives nothing are pi, tau and euler tried.
  std::function<std::optional<TypedExpr>(const Token& name)> resolve;
  bool caret_is_power = true;  ///< in OpenQASM 3 it is exclusive or
  /// The type of a literal with no point. Where it is real, so is all arithmetic.
  NumberType::Kind whole_literals = NumberType::Kind::real;
  /// Told of each literal over a literal that leaves a fraction.
  std::function<void(const Token& slash)> on_fraction;
  /// If this name begins a cast, reads up to its bracket and gives its type.
  std::function<std::optional<NumberType>(const Token& name)> read_cast;
};

/// Reads one expression, with the precedence of mathematics: -x^2 is -(x^2).
Expr parse_expression(Lexer& lexer, ExprGraph& graph, const ExprSyntax& syntax);

struct Formula {
  ExprGraph graph;
  Expr root = 0;
  std::vector<std::string> variables;  ///< its free names, as they first appear
};

Formula parse_formula(std::string_view text);

/// Text that `parse_expression` reads back to the same function, with ** for powers.
std::string print_expression(const ExprGraph& graph, Expr expr, std::span<const std::string> variables);

}  // namespace qnag
