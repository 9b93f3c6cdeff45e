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
    Event& event = circuit().add_event(Event::Kind::measure, bit(qubits.members[i]));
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
    if ((touched_ & bit(qubit)) != 0)
      circuit().add_event(Event::Kind::reset, bit(qubit)).line = qubits.token.line;
  }
}

// c == 3, c != 3, c[0], !c[0], c[0] == true or c == "01".
Condition QasmReader::read_condition() {
  const bool negated = lexer_.accept("!");
  const Operand bits = read_operand(Symbol::Kind::bits);
  const auto width = static_cast<int>(bits.members.size());
  for (int i = 0; i < width || i == 0; ++i) {
    if (i >= width || bits.members[i] != bits.members[0] + i)
      lexer_.fail(bits.token, "a condition tests one bit or a run of bits");
  }
  Condition condition{.first = bits.members[0], .width = width, .value = 0, .equal = negated};
  if (!negated && (lexer_.at("==") || lexer_.at("!="))) {
    condition.equal = lexer_.next().text == "==";
    const Token value = lexer_.peek();
    if (lexer_.accept("true") || lexer_.accept("false")) {
      condition.value = value.text == "true" ? 1 : 0;
    } else if (value.kind == TokenKind::string) {
      if (value.text.size() > 66) lexer_.fail(value, "a bit string in a condition has at most 64 digits");
      for (const char digit : lexer_.next().text.substr(1, value.text.size() - 2)) {
        if (digit != '0' && digit != '1') lexer_.fail(value, "a bit string holds only 0 and 1");
        condition.value = 2 * condition.value + (digit == '1' ? 1 : 0);
      }
    } else {
      const std::int64_t number = read_integer();
      if (number < 0) lexer_.fail(value, "bits are never negative");
      condition.value = number;
    }
  }
  if (!lexer_.at(")"))
    lexer_.fail(lexer_.peek(), "{} is not supported in a condition, which is one test with == or !=",
                quote(lexer_.peek().text));
  return condition;
}

void QasmReader::read_if(const Token& keyword) {
  std::vector<Event>& events = circuit().events;
  lexer_.expect("(");
  const Condition condition = read_condition();
  lexer_.expect(")");
  spend(1 + condition.width / 4.0, keyword);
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
