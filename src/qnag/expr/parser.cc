#include "qnag/expr/parser.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>
#include <unordered_map>

#include "qnag/base/text.h"

namespace qnag {
namespace {

std::optional<double> named_constant(std::string_view name) {
  if (name == "pi" || name == "π") return std::numbers::pi;
  if (name == "tau" || name == "τ") return 2 * std::numbers::pi;
  if (name == "euler" || name == "ℇ") return std::numbers::e;
  return std::nullopt;
}

std::optional<double> literal_value(std::string_view text) {
  if (const auto plain = parse_number(text)) return plain;
  std::string digits(text);
  std::erase(digits, '_');
  const int base = digits.starts_with("0x")   ? 16
                   : digits.starts_with("0o") ? 8
                   : digits.starts_with("0b") ? 2
                                              : 10;
  if (base == 10) return parse_number(digits);
  std::uint64_t value = 0;
  const auto [end, status] = std::from_chars(digits.data() + 2, digits.data() + digits.size(), value, base);
  if (status != std::errc() || *end != '\0') return std::nullopt;
  return static_cast<double>(value);
}

class Parser {
 public:
  Parser(Lexer& lexer, ExprGraph& graph, const ExprSyntax& syntax)
      : lexer_(lexer), graph_(graph), syntax_(syntax) {}

  TypedExpr sum() {
    TypedExpr left = product();
    while (lexer_.at("+") || lexer_.at("-")) {
      const ExprKind kind = lexer_.next().text == "+" ? ExprKind::add : ExprKind::subtract;
      left = binary(kind, left, product());
    }
    return left;
  }

 private:
  using Kind = NumberType::Kind;

  TypedExpr binary(ExprKind kind, const TypedExpr& left, const TypedExpr& right) {
    if (left.type.kind == Kind::real || right.type.kind == Kind::real)
      return {graph_.binary(kind, left.expr, right.expr)};
    const auto [value, type] =
        apply_typed(kind, {graph_[left.expr].value, left.type}, {graph_[right.expr].value, right.type});
    return {graph_.constant(value), type};
  }

  TypedExpr product() {
    TypedExpr left = signed_power();
    while (lexer_.at("*") || lexer_.at("/") || lexer_.at("%")) {
      const Token symbol = lexer_.next();
      const TypedExpr right = signed_power();
      const bool are_literals = left.type.kind == Kind::literal && right.type.kind == Kind::literal;
      if (symbol.text == "%") {
        const auto a = graph_.constant_value(left.expr);
        const auto b = graph_.constant_value(right.expr);
        if (!a || !b) lexer_.fail(symbol, "% works on constants only");
        const bool are_whole = left.type.is_whole() && right.type.is_whole();
        left = {graph_.constant(std::fmod(*a, *b)),
                {are_literals ? Kind::literal
                 : are_whole  ? Kind::integer
                              : Kind::real}};
        continue;
      }
      left = binary(symbol.text == "*" ? ExprKind::multiply : ExprKind::divide, left, right);
      if (are_literals && left.type.kind == Kind::real) syntax_.on_fraction(symbol);
    }
    return left;
  }

  TypedExpr signed_power() {
    if (++depth_ > kMaxNesting)
      lexer_.fail(lexer_.peek(), "the expression nests more than {} deep", kMaxNesting);
    TypedExpr result;
    if (lexer_.accept("-")) {
      const TypedExpr operand = signed_power();
      result = binary(ExprKind::multiply, {graph_.constant(-1), {Kind::literal}}, operand);
    } else if (lexer_.accept("+")) {
      result = signed_power();
    } else {
      result = atom();
      if (lexer_.at("^") && !syntax_.caret_is_power) {
        lexer_.fail(lexer_.peek(),
                    "in OpenQASM 3, ^ is exclusive or, which is not supported; write a power as **");
      }
      if (lexer_.accept("^") || lexer_.accept("**")) result = binary(ExprKind::power, result, signed_power());
    }
    --depth_;
    return result;
  }

  TypedExpr atom() {
    if (lexer_.accept("(")) return bracketed();
    if (lexer_.peek().kind == TokenKind::number) {
      const Token number = lexer_.next();
      const auto value = literal_value(number.text);
      if (!value) lexer_.fail(number, "{} is not a number that a double can hold", quote(number.text));
      const bool is_whole =
          number.text.starts_with("0x") || number.text.find_first_of(".eE") == std::string_view::npos;
      return {graph_.constant(*value), {is_whole ? syntax_.whole_literals : Kind::real}};
    }
    const Token name = lexer_.expect_name("a number, a name or '('");
    if (const auto type = syntax_.read_cast ? syntax_.read_cast(name) : std::nullopt)
      return cast(name, *type);
    if (lexer_.accept("(")) return {call(name)};
    if (const auto known = syntax_.resolve(name)) return *known;
    if (const auto value = named_constant(name.text)) return {graph_.constant(*value)};
    lexer_.fail(name, "{} is not defined", quote(name.text));
  }

  TypedExpr bracketed() {
    const TypedExpr inner = sum();
    lexer_.expect(")");
    return inner;
  }

  TypedExpr cast(const Token& name, const NumberType& type) {
    lexer_.expect("(");
    const Expr inner = bracketed().expr;
    if (type.kind == Kind::real) return {inner};
    const auto value = graph_.constant_value(inner);
    if (!value) lexer_.fail(name, "only a constant can be cast to {}", name.text);
    return {graph_.constant(type.hold(*value)), type};
  }

  Expr call(const Token& name) {
    const Function* const function = find_function(name.text);
    if (function == nullptr && name.text != "pow" && name.text != "min" && name.text != "max") {
      std::string known;
      for (const Function& row : function_table()) known += fmt::format("{}, ", row.name);
      lexer_.fail(name, "there is no function {} (a product needs *); there are {}pow, min and max",
                  quote(name.text), known);
    }
    const Expr first = sum().expr;
    Expr result = 0;
    if (function != nullptr) {
      result = graph_.call(*function, first);
    } else {
      lexer_.expect(",");
      result = name.text == "pow" ? graph_.binary(ExprKind::power, first, sum().expr)
                                  : extreme(first, sum().expr, name.text == "max");
    }
    lexer_.expect(")");
    return result;
  }

  // Weights of 0 and 1, or a half each at a tie, which choose without rounding.
  Expr extreme(Expr a, Expr b, bool greatest) {
    const Expr sign = graph_.scale(greatest ? 0.5 : -0.5, graph_.call("sign", graph_.subtract(a, b)));
    const Expr half = graph_.constant(0.5);
    const Expr from_a = graph_.multiply(graph_.add(half, sign), a);
    return graph_.add(from_a, graph_.multiply(graph_.subtract(half, sign), b));
  }

  Lexer& lexer_;
  ExprGraph& graph_;
  const ExprSyntax& syntax_;
  int depth_ = 0;
};

}  // namespace

Expr parse_expression(Lexer& lexer, ExprGraph& graph, const ExprSyntax& syntax) {
  return Parser(lexer, graph, syntax).sum().expr;
}

Formula parse_formula(std::string_view text) {
  Formula formula;
  Lexer lexer(text, "formula", false);
  std::unordered_map<std::string_view, std::uint32_t> indices;
  const auto resolve = [&](const Token& name) -> std::optional<TypedExpr> {
    if (name.text == "pi" || name.text == "π") return std::nullopt;
    if (name.text == "e" && (lexer.at("^") || lexer.at("**"))) {
      Lexer ahead = lexer;
      ahead.next();
      if (ahead.peek().kind != TokenKind::number)
        lexer.fail(name, "e is a variable here; for Euler's number write exp(...)");
    }
    if (find_function(name.text) != nullptr) lexer.fail(name, "{0} is a function; write {0}(...)", name.text);
    const auto [entry, added] = indices.try_emplace(name.text, formula.variables.size());
    if (added) formula.variables.emplace_back(name.text);
    return TypedExpr{formula.graph.variable(entry->second)};
  };
  formula.root = parse_expression(lexer, formula.graph, {resolve});
  if (lexer.peek().kind != TokenKind::end)
    lexer.fail_expected(lexer.at(")") ? "no more brackets" : "an operator such as * or +");
  return formula;
}

}  // namespace qnag
