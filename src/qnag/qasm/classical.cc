#include <map>
#include <utility>

#include "qnag/base/text.h"
#include "qnag/qasm/reader.h"

namespace qnag {

// measure q -> c; or measure q;
void QasmReader::read_measure() {
  const Operand qubits = read_operand(Symbol::Kind::qubits);
  if (lexer_.accept("->")) {
    const Operand bits = read_operand(Symbol::Kind::bits);
    add_measurements(qubits, &bits);
  } else {
    add_measurements(qubits, nullptr);
  }
}

// c = measure q;
void QasmReader::read_assignment(const Token& name) {
  const Operand bits = read_operand(name, Symbol::Kind::bits);
  lexer_.expect("=");
  if (!lexer_.accept("measure"))
    lexer_.fail(lexer_.peek(), "assigning anything but a measurement to bits is not supported");
  add_measurements(read_operand(Symbol::Kind::qubits), &bits);
}

void QasmReader::add_measurements(const Operand& qubits, const Operand* bits) {
  lexer_.expect(";");
  if (bits != nullptr && bits->members.size() != qubits.members.size()) {
    lexer_.fail(bits->token, "this has {}, but the measurement is of {}",
                counted(bits->members.size(), "bit"), counted(qubits.members.size(), "qubit"));
  }
  spend(static_cast<double>(qubits.members.size()), qubits.token);
  for (std::size_t i = 0; i < qubits.members.size(); ++i) {
    Event& event = circuit().add_event(Event::Kind::measure, {qubits.members[i]});
    event.bit = bits != nullptr ? bits->members[i] : -1;
    event.line = qubits.token.line;
  }
}

void QasmReader::read_reset() {
  const Operand qubits = read_operand(Symbol::Kind::qubits);
  lexer_.expect(";");
  spend(static_cast<double>(qubits.members.size()), qubits.token);
  for (const int qubit : qubits.members) {
    // A qubit that no gate has touched is 0 already, and the circuit stays unitary.
    const Event::Kind kind = touched_[qubit] ? Event::Kind::reset : Event::Kind::first_reset;
    circuit().add_event(kind, {qubit}).line = qubits.token.line;
  }
}

// [100ns], or (100) in a device's time steps, which is how Qiskit writes OpenQASM 2.
Duration QasmReader::read_duration() {
  static const std::map<std::string_view, double> seconds = {
      {"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"\u00B5s", 1e-6}, {"\u03BCs", 1e-6}, {"ns", 1e-9}, {"dt", 1}};
  const bool is_bare = lexer_.accept("(");
  if (!is_bare) lexer_.expect("[");
  const Token number = lexer_.next();
  const std::string_view unit = is_bare ? "dt" : lexer_.next().text;
  const std::optional<double> length =
      number.kind == TokenKind::number ? parse_number(number.text) : std::nullopt;
  if (!length || !seconds.contains(unit))
    lexer_.fail(number, "a delay's duration must be a number with one of the units dt, ns, us, ms and s");
  lexer_.expect(is_bare ? ")" : "]");
  return {*length * seconds.at(unit), unit == "dt"};
}

void QasmReader::read_delay(const Token& keyword) {
  const Duration duration = read_duration();
  do {
    const Operand qubits = read_operand(Symbol::Kind::qubits);
    spend(static_cast<double>(qubits.members.size()), qubits.token);
    for (const int qubit : qubits.members) {
      Event& delay = circuit().add_event(Event::Kind::delay, {qubit});
      delay.duration = duration;
      delay.line = keyword.line;
    }
  } while (lexer_.accept(","));
  lexer_.expect(";");
}

// Tests joined by && and ||, of which && binds tighter.
Condition QasmReader::read_condition(Condition::Join join) {
  const bool is_any = join == Condition::Join::any;
  Condition joined{.join = join};
  do {
    joined.parts.push_back(is_any ? read_condition(Condition::Join::all) : read_test());
  } while (lexer_.accept(is_any ? "||" : "&&"));
  if (is_any && !lexer_.at(")")) {
    lexer_.fail(lexer_.peek(), "{} is not supported in a condition, which has ==, !=, !, && and ||",
                quote(lexer_.peek().text));
  }
  if (joined.parts.size() == 1) return std::move(joined.parts[0]);
  return joined;
}

// c == 3, c != "01", c[0], int[2](c) == 1, or a condition in brackets; each perhaps after !.
Condition QasmReader::read_test() {
  bool negated = false;
  bool has_not = false;
  for (; lexer_.accept("!"); negated = !negated) has_not = true;
  Condition condition;
  if (lexer_.accept("(")) {
    if (++depth_ > kMaxNesting)
      lexer_.fail(lexer_.peek(), "the condition nests more than {} deep", kMaxNesting);
    condition = read_condition();
    lexer_.expect(")");
    --depth_;
  } else {
    const Token start = lexer_.peek();
    const Operand bits = read_tested_bits();
    condition = {.first = bits.members[0], .width = static_cast<int>(bits.members.size()), .equal = false};
    spend(1 + condition.width / 4.0, start);
    if (!has_not && (lexer_.at("==") || lexer_.at("!="))) {
      condition.equal = lexer_.next().text == "==";
      condition.value = read_tested_value(condition.width, start.text == "int");
      // bool(c) == true asks only whether any bit is set.
      if (start.text == "bool" && condition.value == 1)
        condition = {condition.first, condition.width, 0, !condition.equal};
    }
  }
  if (negated) condition.negate();
  return condition;
}

// One bit or a run of them, perhaps in a cast.
QasmReader::Operand QasmReader::read_tested_bits() {
  const Token start = lexer_.peek();
  const bool is_cast =
      find(start.text) == nullptr && (lexer_.accept("bool") || lexer_.accept("int") || lexer_.accept("uint"));
  const int cast_bits = is_cast && start.text != "bool" ? read_type(start).bits : 0;
  if (is_cast) lexer_.expect("(");
  Operand bits = read_operand(Symbol::Kind::bits);
  if (is_cast) lexer_.expect(")");
  const auto width = static_cast<int>(bits.members.size());
  for (int i = 0; i < width || i == 0; ++i) {
    if (i >= width || bits.members[i] != bits.members[0] + i)
      lexer_.fail(bits.token, "a condition tests one bit or a run of bits");
  }
  if (cast_bits != 0 && cast_bits < width)
    lexer_.fail(start, "this cast has {}, but there are {}", counted(cast_bits, "bit"), width);
  return bits;
}

// Under a cast to int, 11 is -1. The specification's own examples call it 3, so both are taken.
std::uint64_t QasmReader::read_tested_value(int width, bool is_signed) {
  const Token value = lexer_.peek();
  if (lexer_.accept("true") || lexer_.accept("false")) return value.text == "true" ? 1 : 0;
  if (value.kind == TokenKind::string) {
    if (value.text.size() > 66) lexer_.fail(value, "a bit string in a condition has at most 64 digits");
    std::uint64_t number = 0;
    for (const char digit : lexer_.next().text.substr(1, value.text.size() - 2)) {
      if (digit != '0' && digit != '1') lexer_.fail(value, "a bit string holds only 0 and 1");
      number = 2 * number + (digit == '1' ? 1 : 0);
    }
    return number;
  }
  const std::int64_t number = read_integer();
  if (number >= 0) return number;
  if (!is_signed || width > 52 || std::cmp_greater(-number, bit(width - 1)))
    lexer_.fail(value, "these bits are never {}", number);
  return bit(width) + number;
}

void QasmReader::read_if(const Token& keyword) {
  std::vector<Event>& events = circuit().events;
  lexer_.expect("(");
  const Condition condition = read_condition();
  lexer_.expect(")");
  const std::size_t test = circuit().begin_skip(condition);
  events[test].line = keyword.line;
  read_block();
  if (!lexer_.accept("else")) return circuit().end_skip(test);
  const std::size_t skip = circuit().begin_skip({});
  circuit().end_skip(test);
  read_block();
  circuit().end_skip(skip);
  const bool does_nothing = skip + 1 == events.size() && events[skip].position == circuit().operations.size();
  if (!does_nothing) return;
  events.pop_back();
  circuit().end_skip(test);
}

}  // namespace qnag
