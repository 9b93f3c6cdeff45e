#include <cmath>
#include <utility>

#include "qnag/base/text.h"
#include "qnag/qasm/reader.h"

namespace qnag {
namespace {

bool is_number_type(std::string_view name) {
  return name == "float" || name == "angle" || name == "int" || name == "uint";
}

}  // namespace

void QasmReader::declare(const Token& name, const Symbol& symbol) {
  if (!scopes_.back().try_emplace(name.text, symbol).second)
    lexer_.fail(name, "{} is already defined", quote(name.text));
}

// Of what is outside it, a gate's body sees only constants.
const QasmReader::Symbol* QasmReader::find(std::string_view name) const {
  for (std::size_t i = scopes_.size(); i-- > 0;) {
    const auto found = scopes_[i].find(name);
    if (found == scopes_[i].end()) continue;
    return i > 0 || defining_ == nullptr || found->second.kind == Symbol::Kind::constant ? &found->second
                                                                                         : nullptr;
  }
  return nullptr;
}

// In version 3, 1/2 is a half where any number will do, and 0 where an integer is wanted.
Expr QasmReader::read_expression(ExprGraph& graph, bool wants_integer) {
  ExprSyntax syntax{.caret_is_power = version_ == 2};
  syntax.resolve = [this, &graph](const Token& name) -> std::optional<TypedExpr> {
    const Symbol* const symbol = find(name.text);
    if (symbol == nullptr) return std::nullopt;
    if (symbol->kind == Symbol::Kind::input) return TypedExpr{graph.variable(symbol->first)};
    if (symbol->kind != Symbol::Kind::constant)
      lexer_.fail(name, "{} is a register, not a number", quote(name.text));
    return TypedExpr{graph.constant(symbol->value), version_ == 3 ? symbol->type : NumberType()};
  };
  if (version_ == 2) return parse_expression(lexer_, graph, syntax);
  syntax.whole_literals = wants_integer ? NumberType::Kind::integer : NumberType::Kind::literal;
  syntax.on_fraction = [this](const Token& slash) {
    warn_once(has_warned_of_fraction_, slash,
              "qnag keeps the fraction here, but other readers of OpenQASM 3 divide integers as integers; "
              "write one "
              "of them with a point, as in 1.0/2");
  };
  syntax.read_cast = [this](const Token& name) {
    return is_number_type(name.text) && (lexer_.at("(") || lexer_.at("[")) ? std::optional(read_type(name))
                                                                           : std::nullopt;
  };
  return parse_expression(lexer_, graph, syntax);
}

double QasmReader::read_number(bool wants_integer) {
  const Token start = lexer_.peek();
  if (scratch_.size() > 1000) scratch_ = {};
  const auto value = scratch_.constant_value(read_expression(scratch_, wants_integer));
  if (!value || !std::isfinite(*value))
    lexer_.fail(start, "this must be a finite constant, known without any input");
  return *value;
}

std::int64_t QasmReader::read_integer() {
  const Token start = lexer_.peek();
  const double value = read_number(true);
  if (value != std::floor(value) || std::abs(value) > 0x1p53)
    lexer_.fail(start, "this is {}, but must be a whole number below 2^53", value);
  return static_cast<std::int64_t>(value);
}

// What follows a type's name: perhaps a width.
NumberType QasmReader::read_type(const Token& name) {
  if (!is_number_type(name.text))
    lexer_.fail(name, "the type {} is not supported here; use float, angle, int or uint", quote(name.text));
  using Kind = NumberType::Kind;
  NumberType type{name.text == "float" ? Kind::real : name.text == "angle" ? Kind::angle : Kind::integer};
  if (!lexer_.accept("[")) return type;
  if (std::exchange(is_in_width_, true)) lexer_.fail(name, "a width cannot hold a cast that has a width");
  ExprGraph own;  // the scratch graph may be in use
  const double bits = own.constant_value(read_expression(own, true)).value_or(0);
  is_in_width_ = false;
  if (!(bits >= 1 && bits <= kMaxBits && bits == std::floor(bits)))
    lexer_.fail(name, "a width is a whole number from 1 to {}", kMaxBits);
  type.bits = static_cast<int>(bits);
  lexer_.expect("]");
  return type;
}

int QasmReader::add_qubits(std::int64_t count, const Token& where) {
  if (has_physical_qubits_ && has_declared_qubits_)
    lexer_.fail(where, "a circuit cannot mix declared qubits with physical ones such as $0");
  if (circuit().qubits + count > kMaxQubits) {
    lexer_.fail(where, "this makes {} qubits, but the limit is {}", circuit().qubits + count, kMaxQubits);
  }
  return std::exchange(circuit().qubits, circuit().qubits + static_cast<int>(count));
}

// qreg q[2]; in OpenQASM 2, and qubit[2] q; or qubit q; in 3. Bits likewise.
void QasmReader::read_register(const Token& keyword) {
  require_top_level(keyword);
  const bool size_first = keyword.text == "qubit" || keyword.text == "bit";
  std::optional<std::int64_t> size;
  const auto read_size = [&] {
    if (!lexer_.accept("[")) return;
    const Token start = lexer_.peek();
    size = read_integer();
    if (*size < 0) lexer_.fail(start, "a register cannot have {} members", *size);
    lexer_.expect("]");
  };
  if (size_first) read_size();
  const Token name = lexer_.expect_name("a name");
  if (!size_first) read_size();

  const std::int64_t count = size.value_or(1);
  if (keyword.text.starts_with('q')) {
    has_declared_qubits_ = true;
    declare(name, {Symbol::Kind::qubits, add_qubits(count, name), static_cast<int>(count), size.has_value()});
  } else {
    if (bits_ + count > kMaxBits)
      lexer_.fail(name, "this makes {} classical bits; the limit is {}", bits_ + count, kMaxBits);
    declare(name, {Symbol::Kind::bits, bits_, static_cast<int>(count), size.has_value()});
    circuit().registers.push_back({std::string(name.text), static_cast<int>(count)});
    bits_ += static_cast<int>(count);
    if (lexer_.at("=")) return read_assignment(name);
  }
  lexer_.expect(";");
}

void QasmReader::read_input(const Token& keyword) {
  require_top_level(keyword);
  const Token type = lexer_.expect_name("a type");
  if (read_type(type).is_whole())
    lexer_.fail(type, "an input must be a float or an angle, since it is trained");
  const Token name = lexer_.expect_name("the input's name");
  declare(name, {.kind = Symbol::Kind::input, .first = static_cast<int>(circuit().inputs.size())});
  circuit().add_input(std::string(name.text));
  lexer_.expect(";");
}

void QasmReader::read_constant() {
  const NumberType type = read_type(lexer_.expect_name("a type"));
  const Token name = lexer_.expect_name("the constant's name");
  lexer_.expect("=");
  declare(name, {.value = type.hold(read_number(type.is_whole())), .type = type});
  lexer_.expect(";");
}

void QasmReader::read_definition(const Token& keyword) {
  require_top_level(keyword);
  const Token name = lexer_.expect_name("the gate's name");
  if (definitions_.contains(name.text)) lexer_.fail(name, "the gate {} is already defined", quote(name.text));
  Definition definition;
  scopes_.emplace_back();
  if (lexer_.accept("(") && !lexer_.accept(")")) {
    do {
      const Token formal = lexer_.expect_name("an angle's name");
      declare(formal,
              {.kind = Symbol::Kind::input, .first = static_cast<int>(definition.angle_names.size())});
      definition.angle_names.emplace_back(formal.text);
    } while (lexer_.accept(","));
    lexer_.expect(")");
  }
  do {
    declare(lexer_.expect_name("a qubit's name"),
            {.kind = Symbol::Kind::qubits, .first = definition.qubits++});
  } while (lexer_.accept(","));
  if (definition.qubits > kMaxQubits) lexer_.fail(name, "a gate has at most {} qubits", kMaxQubits);
  if (!lexer_.at("{")) lexer_.fail_expected("'{'");

  defining_ = &definition;
  defining_name_ = name.text;
  read_block();
  defining_ = nullptr;
  scopes_.pop_back();
  if (definition.depth > kMaxNesting)
    lexer_.fail(name, "gate definitions nest more than {} deep", kMaxNesting);
  definitions_.emplace(name.text, std::move(definition));
}

// Declaring one does no harm. Using it is refused, since it has no matrix.
void QasmReader::read_opaque() {
  const Token name = lexer_.expect_name("the gate's name");
  opaque_[name.text] = name.line;
  skip_statement();
}

}  // namespace qnag
