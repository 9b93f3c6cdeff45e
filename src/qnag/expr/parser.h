#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/expr/graph.h"
#include "qnag/expr/lexer.h"

namespace qnag {

/// Of brackets, gate definitions, blocks and includes.
constexpr int kMostNesting = 500;

struct ExprSyntax {
  /// What a name stands for. Only where it gives nothing are pi, tau and euler tried.
  std::function<std::optional<Expr>(const Token& name)> resolve;
  bool caret_is_power = true;  ///< in OpenQASM 3 it is exclusive or
};

/// Reads one expression, with the precedence of mathematics: -x^2 is -(x^2), and 1/2 is a half.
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
