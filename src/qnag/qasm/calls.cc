#include <algorithm>
#include <cmath>

#include "qnag/base/text.h"
#include "qnag/circuit/gate_names.h"
#include "qnag/qasm/foreign_gates.h"
#include "qnag/qasm/reader.h"

namespace qnag {

// ctrl, negctrl, inv and pow, each before an @. Returns the gate's name.
Token QasmReader::read_modifiers(Token name, Call& call) {
  const Token first = name;
  std::vector<double> powers;
  while (version_ == 3 &&
         (name.text == "ctrl" || name.text == "negctrl" || name.text == "inv" || name.text == "pow")) {
    double argument = name.text == "inv" ? -1 : 1;
    if (name.text == "pow" || (name.text != "inv" && lexer_.at("("))) {
      lexer_.expect("(");
      argument = read_number();
      lexer_.expect(")");
    }
    if (name.text.ends_with("ctrl")) {
      if (argument < 1 || argument != std::floor(argument) ||
          static_cast<double>(call.control_values.size()) + argument > kMaxPackedQubits) {
        lexer_.fail(name, "a gate takes from 1 to {} controls", kMaxPackedQubits);
      }
      call.control_values.insert(call.control_values.end(), static_cast<std::size_t>(argument),
                                 name.text == "ctrl");
    } else {
      powers.push_back(argument);
    }
    lexer_.expect("@");
    name = lexer_.expect_name("a gate");
  }
  if (std::ranges::any_of(powers, [](double power) { return power != std::floor(power); })) {
    call.fractional_powers.assign(powers.rbegin(), powers.rend());
    return name;
  }
  for (const double factor : powers) {
    const double power = static_cast<double>(call.power) * factor;
    if (std::abs(power) > kMaxGates) spend(std::abs(power), first);
    call.power = static_cast<std::int64_t>(power);
  }
  return name;
}

QasmReader::Definitions QasmReader::read_definitions(std::string_view text) {
  QasmReader reader;
  reader.read_file(text, "built-in gates");
  return std::move(reader.definitions_);
}

const Definition* QasmReader::find_foreign_gate(std::string_view name) const {
  static const Definitions braket = read_definitions(kBraketGates);
  static const Definitions quantinuum = read_definitions(kQuantinuumGates);
  const Definitions& gates = has_quantinuum_gates_ ? quantinuum : braket;
  const auto found = gates.find(name);
  return found == gates.end() || (version_ == 2 && !has_quantinuum_gates_) ? nullptr : &found->second;
}

// The specification's U has a phase of exp(i theta / 2) that Qiskit's and Braket's lack. A control or a
// fractional power makes it count.
void QasmReader::warn_of_u_phase(const Token& name, const Call& call) {
  const ExprGraph& angles = defining_ != nullptr ? defining_->angles : circuit().angles;
  const bool has_u = call.gate != nullptr ? name.text == "U" && angles.constant_value(call.angles[0]) != 0.0
                                          : call.definition->has_u;
  if (!has_u) return;
  if (defining_ != nullptr) defining_->has_u = true;
  if (call.control_values.empty() && call.fractional_powers.empty()) return;
  warn_once(
      has_warned_of_u_, name,
      "this depends on the phase of U. qnag takes Qiskit's and Braket's; the OpenQASM 3 specification's is "
      "exp(i theta / 2) times that, so a file that follows it needs gphase(theta / 2) beside each U");
}

// A file's own definition wins over the table's.
void QasmReader::resolve_gate(const Token& name, Call& call) const {
  if (defining_ != nullptr && name.text == defining_name_)
    lexer_.fail(name, "the gate {} is recursive: it calls itself", quote(name.text));
  if (const auto found = definitions_.find(name.text); found != definitions_.end()) {
    call.definition = &found->second;
    return;
  }
  if (const auto found = opaque_.find(name.text); found != opaque_.end()) {
    lexer_.fail(name, "the gate {} is opaque (line {}), so it cannot be simulated", quote(name.text),
                found->second);
  }
  call.gate = find_gate(name.text);
  if (call.gate != nullptr) return;
  if (lexer_.at("=")) lexer_.fail(name, "assigning to {} is not supported", quote(name.text));
  call.definition = find_foreign_gate(name.text);
  if (call.definition != nullptr) return;
  const bool miscased = find_gate(fold_case(name.text)) != nullptr;
  lexer_.fail(name, "there is no gate {}; {}", quote(name.text),
              miscased ? "its name is in lower case" : "a gate must be defined before it is used");
}

void QasmReader::read_call(Token name) {
  Call call{.line = name.line};
  name = read_modifiers(name, call);
  resolve_gate(name, call);
  call.is_built_in = !definitions_.contains(name.text);
  if (call.definition != nullptr || is_named_apart(name.text)) call.name = name.text;
  if (lexer_.accept("(") && !lexer_.accept(")")) {
    do {
      call.angles.push_back(read_expression(defining_ != nullptr ? defining_->angles : circuit().angles));
    } while (lexer_.accept(","));
    lexer_.expect(")");
  }
  std::vector<Operand> operands;
  while (!lexer_.at(";") && (operands.empty() || lexer_.accept(",")))
    operands.push_back(read_operand(Symbol::Kind::qubits));
  lexer_.expect(";");

  const std::size_t angles = call.gate != nullptr ? call.gate->angles : call.definition->angle_names.size();
  const std::size_t qubits =
      (call.gate != nullptr ? call.gate->qubits() : call.definition->qubits) + call.control_values.size();
  if (call.angles.size() != angles)
    lexer_.fail(name, "{} takes {}, not {}", quote(name.text), counted(angles, "angle"), call.angles.size());
  // A global phase may name the qubits that it is on.
  if (call.gate != nullptr && call.gate->qubits() == 0 && operands.size() > qubits) operands.resize(qubits);
  if (!call.fractional_powers.empty() && qubits > call.control_values.size() + 1)
    lexer_.fail(
        name, "a fractional power is supported only of a gate of one qubit, which may have ctrl @ before it");
  if (operands.size() != qubits)
    lexer_.fail(name, "{} takes {}, not {}", quote(name.text), counted(qubits, "qubit"), operands.size());
  warn_of_u_phase(name, call);
  if (definitions_.contains(name.text) && defining_ == nullptr) warn_of_swapped_inputs(name, call);

  // Registers broadcast: the gate is applied to each of their positions in turn.
  const auto widest = std::ranges::find_if(operands, &Operand::is_register);
  const std::size_t repeats = widest == operands.end() ? 1 : widest->members.size();
  for (const Operand& operand : operands) {
    if (!operand.is_register || operand.members.size() == repeats) continue;
    lexer_.fail(operand.token, "this has {}, but {} has {}", counted(operand.members.size(), "qubit"),
                quote(widest->token.text), repeats);
  }
  for (std::size_t i = 0; i < repeats; ++i) {
    call.qubits.clear();
    ++calls_;
    for (const Operand& operand : operands) {
      const int qubit = operand.members[operand.is_register ? i : 0];
      if (last_call_on_[qubit] == calls_)
        lexer_.fail(operand.token, "{} is given the same qubit twice", quote(name.text));
      last_call_on_[qubit] = calls_;
      call.qubits.push_back(qubit);
    }
    emit(call, name);
  }
}

void QasmReader::emit(const Call& call, const Token& name) {
  spend(defining_ != nullptr ? 1 : call.cost(), name);
  if (defining_ != nullptr) {
    defining_->body.push_back(call);
    defining_->cost = std::min(defining_->cost + call.cost(), 1e300);
    if (call.definition != nullptr) defining_->depth = std::max(defining_->depth, call.definition->depth + 1);
    return;
  }
  for (const int qubit : call.qubits) touched_[qubit] = true;
  expand_call(call, circuit());
}

// Qiskit's qasm3.dumps names a gate's formals after the inputs, and for some circuits then passes others.
void QasmReader::warn_of_swapped_inputs(const Token& name, const Call& call) {
  constexpr std::size_t kMaxWarnings = 3;
  for (std::size_t i = 0; i < call.angles.size() && program_.warnings.size() < kMaxWarnings; ++i) {
    const std::string& formal = call.definition->angle_names[i];
    const Symbol* const input = find(formal);
    if (input == nullptr || input->kind != Symbol::Kind::input ||
        call.angles[i] == circuit().angles.variable(input->first))
      continue;
    program_.warnings.push_back(
        lexer_.describe(name, fmt::format("the gate {} names an angle after the input {}, but this call "
                                          "passes something else for it. qnag does as "
                                          "the file says; Qiskit's qasm3.dumps writes some circuits wrongly "
                                          "in this way, so decompose() them first",
                                          quote(name.text), quote(formal))));
    return;
  }
}

QasmReader::Operand QasmReader::read_operand(Symbol::Kind kind) {
  return read_operand(lexer_.expect_name(kind == Symbol::Kind::qubits ? "a qubit" : "a bit"), kind);
}

QasmReader::Operand QasmReader::read_operand(const Token& name, Symbol::Kind kind) {
  const char* const noun = kind == Symbol::Kind::qubits ? "qubit" : "bit";
  if (name.text.starts_with('$') && kind == Symbol::Kind::qubits && defining_ == nullptr) {
    const auto number =
        static_cast<std::int64_t>(std::min(1e15, parse_number(name.text.substr(1)).value_or(1e15)));
    has_physical_qubits_ = true;
    add_qubits(std::max<std::int64_t>(0, number + 1 - circuit().qubits), name);
    return {{static_cast<int>(number)}, false, name};
  }
  const Symbol* const found = find(name.text);
  if (found == nullptr) lexer_.fail(name, "{} is not defined", quote(name.text));
  if (found->kind != kind) lexer_.fail(name, "{} is not a {}", quote(name.text), noun);
  const Symbol symbol = *found;

  // Listing a wide register takes time even where no gate comes of it, as in a barrier.
  const auto spend_on_list = [&](std::size_t members) {
    if (members > kMaxPackedQubits) spend(static_cast<double>(members) / 64, name);
  };
  Operand operand{.is_register = symbol.is_register, .token = name};
  if (!lexer_.accept("[")) {
    spend_on_list(symbol.size);
    for (int i = 0; i < symbol.size; ++i) operand.members.push_back(symbol.first + i);
    return operand;
  }
  if (!symbol.is_register) lexer_.fail(name, "{} is a single {}, not a register", quote(name.text), noun);
  const Lexer start = lexer_;
  std::vector<std::int64_t> indices;
  if (lexer_.at("{")) {
    indices = read_set();
  } else if (!lexer_.at(":")) {
    indices = {read_integer()};
    operand.is_register = lexer_.at(":");
  }
  if (lexer_.at(":")) {
    lexer_ = start;
    indices = read_range(symbol.size);
    if (indices.empty())
      lexer_.fail(start.peek(), "this range is empty; one that runs down needs its step, as in [2:-1:1]");
  } else {
    lexer_.expect("]");
  }
  spend_on_list(indices.size());
  for (const std::int64_t index : indices) {
    if (index >= symbol.size || index < (version_ == 3 ? -symbol.size : 0)) {
      lexer_.fail(start.peek(), "{} has {}, so there is no {}[{}]", quote(name.text),
                  counted(symbol.size, noun), name.text, index);
    }
    operand.members.push_back(symbol.first + static_cast<int>(index < 0 ? index + symbol.size : index));
  }
  return operand;
}

// first:last] or first:step:last], with both ends included. A register of this size lets ends be left out.
std::vector<std::int64_t> QasmReader::read_range(std::optional<std::int64_t> size) {
  const Token start = lexer_.peek();
  std::vector<std::optional<std::int64_t>> parts;
  do {
    const bool omitted = size && (lexer_.at(":") || lexer_.at("]"));
    parts.push_back(omitted ? std::nullopt : std::optional(read_integer()));
  } while (parts.size() < 3 && lexer_.accept(":"));
  if (parts.size() < 2) lexer_.fail_expected("':'");
  lexer_.expect("]");

  const std::int64_t step = parts.size() == 3 ? parts[1].value_or(1) : 1;
  if (step == 0) lexer_.fail(start, "a range cannot have a step of 0");
  const auto end_or = [&](std::optional<std::int64_t> end, bool low) {
    const std::int64_t value = end.value_or(low ? 0 : -1);
    return value < 0 ? value + size.value_or(0) : value;
  };
  const std::int64_t first = end_or(parts.front(), step > 0);
  const std::int64_t last = end_or(parts.back(), step < 0);
  const std::int64_t count = (last < first) == (step < 0) || last == first ? (last - first) / step + 1 : 0;
  spend(static_cast<double>(count) / (static_cast<double>(count) > kMaxGates ? 1 : 64), start);
  std::vector<std::int64_t> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = first + i * step;
  return values;
}

std::vector<std::int64_t> QasmReader::read_set() {
  std::vector<std::int64_t> values;
  lexer_.expect("{");
  do {
    values.push_back(read_integer());
  } while (lexer_.accept(","));
  lexer_.expect("}");
  return values;
}

}  // namespace qnag
