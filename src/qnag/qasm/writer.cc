#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "qnag/base/error.h"
#include "qnag/base/lists.h"
#include "qnag/base/text.h"
#include "qnag/circuit/composite.h"
#include "qnag/circuit/gate_names.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/expr/parser.h"
#include "qnag/qasm/qasm.h"

namespace qnag {
namespace {

// The table's gates that stdgates.inc lacks, from ones that it has, with the global phase kept. Qiskit's
// importer takes a definition's angles in alphabetical order, so they must be named in it.
const std::map<std::string_view, std::string_view>& own_definitions() {
  static const std::map<std::string_view, std::string_view> definitions = {
      {"u", "(t0, t1, t2) a { p(t2) a; ry(t0) a; p(t1) a; }"},
      {"u0", "(t) a { id a; }"},
      {"sxdg", " a { inv @ sx a; }"},
      {"csx", " a, b { h b; cp(pi/2) a, b; h b; }"},
      {"cu3", "(t0, t1, t2) a, b { cu(t0, t1, t2, 0) a, b; }"},
      {"rxx", "(t) a, b { cx a, b; rx(t) a; cx a, b; }"},
      {"ryy", "(t) a, b { cy a, b; ry(t) a; cy a, b; }"},
      {"rzz", "(t) a, b { cx a, b; rz(t) b; cx a, b; }"},
      {"rzx", "(t) a, b { cz a, b; rx(t) b; cz a, b; }"},
      {"rccx", " a, b, c { cz a, c; ccx a, b, c; cp(pi/2) a, b; }"},
      {"rc3x", " a, b, c, d { ctrl(2) @ rz(-pi) a, b, d; ctrl(3) @ x a, b, c, d; ctrl(2) @ s a, b, c; }"},
      {"c3x", " a, b, c, d { ctrl(3) @ x a, b, c, d; }"},
      {"c3sqrtx", " a, b, c, d { ctrl(3) @ sx a, b, c, d; }"},
      {"c4x", " a, b, c, d, e { ctrl(4) @ x a, b, c, d, e; }"},
  };
  return definitions;
}

// Beyond ASCII the language allows letters alone. A raised or lowered digit becomes a plain one, and anything
// else an underscore.
std::string with_only_letters(std::string_view wish) {
  std::string name;
  const std::string whole = composed(wish);
  for (std::size_t at = 0, size = 1; at < whole.size(); at += size) {
    for (size = 1; at + size < whole.size() && is_utf8_continuation(whole[at + size]);) ++size;
    const std::string_view character = std::string_view(whole).substr(at, size);
    if (size == 1 || is_letter(character)) {
      name += character;
    } else {
      const std::string plain = fold_case(character);
      name += plain.size() == 1 && is_digit(plain[0]) ? plain : "_";
    }
  }
  return name;
}

// Gives out identifiers that differ from each other and from the language's own.
class Names {
 public:
  /// Unless `strict`, a name may hold whatever qnag itself reads.
  explicit Names(bool strict) : strict_(strict) {}

  std::string claim(std::string_view wish) {
    std::string name;
    for (const char c : strict_ ? with_only_letters(wish) : std::string(wish)) {
      const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c);
      name += plain || static_cast<unsigned char>(c) >= 0x80 ? c : '_';
    }
    if (!is_one_name(name))
      std::ranges::replace_if(name, [](char c) { return static_cast<unsigned char>(c) >= 0x80; }, '_');
    if (!is_one_name(name)) name.insert(0, "_");
    const std::string stem = name;
    int& copy = copies_.try_emplace(stem, 2).first->second;
    while (is_reserved(name) || !taken_.insert(name).second) name = fmt::format("{}_{}", stem, copy++);
    return name;
  }

 private:
  static bool is_one_name(const std::string& name) {
    try {
      Lexer lexer(name, "", false);
      return lexer.next().kind == TokenKind::name && lexer.peek().kind == TokenKind::end;
    } catch (const InputError&) {
      return false;  // it holds a typeset sign
    }
  }

  static bool is_reserved(const std::string& name) {
    static const std::vector<std::string_view> words = split(
        "OPENQASM include defcalgrammar def cal defcal gate extern box let break continue if else end return "
        "for while in "
        "switch case default nop pragma input output const readonly mutable qreg qubit creg bool bit int "
        "uint float angle "
        "complex array void duration stretch inv pow ctrl negctrl durationof delay reset measure barrier "
        "true false im "
        "sizeof pi π tau τ euler ℇ",
        ' ');
    return std::ranges::count(words, name) > 0 || find_gate(name) != nullptr ||
           find_function(name) != nullptr;
  }

  bool strict_;
  std::set<std::string> taken_;
  std::map<std::string, int> copies_;  // the next number to try after each name
};

class Writer {
 public:
  Writer(const Circuit& circuit, QasmUse use) : circuit_(circuit), use_(use) {}

  std::string write() {
    text_ = "OPENQASM 3.0;\ninclude \"stdgates.inc\";\n";
    std::set<std::string_view> used;
    for (const Operation& operation : circuit_.operations) {
      used.insert(name_of(operation));
      if (use_ == QasmUse::sharing && turns_from_y(operation)) used.insert("sxdg");
    }
    for (const auto& [name, definition] : own_definitions()) {
      if (use_ != QasmUse::storing && used.contains(name))
        text_ += fmt::format("gate {}{}\n", name, definition);
    }
    Names names(use_ == QasmUse::sharing);
    for (const std::string& input : circuit_.inputs)
      text_ += fmt::format("input float[64] {};\n", inputs_.emplace_back(names.claim(input)));
    qubits_ = names.claim("q");
    text_ += fmt::format("qubit[{}] {};\n", circuit_.qubits, qubits_);
    for (const BitRegister& bits : circuit_.registers) {
      registers_.push_back({names.claim(bits.name), bits.size});
      text_ += fmt::format("bit[{}] {};\n", bits.size, registers_.back().name);
    }
    if (use_ == QasmUse::sharing) define_whole_gates(names);
    write_until(circuit_.operations.size(), circuit_.events.size());
    return text_;
  }

 private:
  // Readers disagree on the phase of the built-in U, so a controlled one is spelled out.
  [[nodiscard]] std::string_view name_of(const Operation& operation) const {
    const bool is_controlled = !operation.controls.empty();
    return operation.gate->name == "u" && !(is_controlled && use_ == QasmUse::sharing) ? "U"
                                                                                       : operation.gate->name;
  }

  // Whether it ends a Pauli rotation that has a Y.
  [[nodiscard]] static bool turns_from_y(const Operation& operation) {
    const Block* block = operation.block.get();
    while (block != nullptr && block->axis.empty()) block = block->inner.get();
    return block != nullptr && block->axis.find('Y') != std::string::npos;
  }

  // A standard gate must stay one gate, for a device and for its noise. A Pauli rotation is written whole
  // too, in the gates that noise follows.
  [[nodiscard]] static bool must_stay_whole(const Block& block, const Operation& last) {
    const bool is_plain = block.size == 1 && standard_name(fold_case(block.name)).ends_with(last.gate->name);
    return !block.axis.empty() ||
           (block.is_standard && !is_plain && !block.qubits.empty() && block.qubits.size() <= 2);
  }

  // Only these have no angle in any tool, so that a definition may bear the very name. The angles of any
  // other are those of its parts, and so it gets a number, or a device would take it for its own gate.
  [[nodiscard]] bool keeps_its_name(std::string_view name, std::span<const Operation> parts) const {
    constexpr std::array<std::string_view, 6> kNames = {"cs", "csdg", "dcx", "ecr", "iswap", "unitary"};
    const auto is_constant = [&](Expr angle) { return circuit_.angles.constant_value(angle).has_value(); };
    return contains(kNames, name) && std::ranges::all_of(parts, [&](const Operation& operation) {
             return std::ranges::all_of(operation.all_angles(), is_constant);
           });
  }

  void define_whole_gates(Names& names) {
    for (std::size_t end = circuit_.operations.size(); end > 0;) {
      const Operation& last = circuit_.operations[end - 1];
      const Block* block = last.block.get();
      while (block != nullptr && !must_stay_whole(*block, last)) block = block->inner.get();
      end -= block != nullptr ? block->size : 1;
      if (block == nullptr) continue;
      const auto parts = std::span(circuit_.operations).subspan(end, block->size);
      whole_gates_[end] = {block->size,
                           block->axis.empty() ? define(*block, parts, names) : spell(*block, parts)};
    }
  }

  std::string spell(const Block& rotation, std::span<const Operation> parts) {
    if (!spelled_) spelled_ = circuit_;
    spelled_->operations.clear();
    append_textbook_rotation(rotation, parts, *spelled_);
    std::string text;
    for (const Operation& operation : spelled_->operations) text += line(operation, spelled_->angles);
    return text;
  }

  [[nodiscard]] std::string line(const Operation& operation, const ExprGraph& angles) const {
    return statement(
               operation, [&](int qubit) { return name_qubit(qubit); },
               [&](Expr angle) { return print_expression(angles, angle, inputs_); }) +
           "\n";
  }

  [[nodiscard]] std::string name_qubit(int qubit) const { return fmt::format("{}[{}]", qubits_, qubit); }

  // Returns the line that calls it.
  std::string define(const Block& block, std::span<const Operation> parts, Names& names) {
    std::string name(standard_name(fold_case(block.name)));
    if (!is_standard_gate(name + "_1", block.qubits.size())) name = "unitary";
    const bool is_numbered = !keeps_its_name(name, parts);
    std::vector<std::string> formal;
    std::vector<std::string> actual;
    const auto name_angle = [&](Expr angle) {
      std::string text = print_expression(circuit_.angles, angle, inputs_);
      if (!is_numbered) return text;
      actual.push_back(std::move(text));
      return formal.emplace_back(fmt::format("t{:03}", formal.size()));
    };
    std::string body = block.qubits.size() == 1 ? " a {" : " a, b {";
    for (const Operation& operation : parts)
      body +=
          " " +
          statement(operation, [&](int qubit) { return qubit == block.qubits[0] ? "a" : "b"; }, name_angle);
    const auto [entry, is_new] = definitions_.try_emplace({name, body});
    if (is_new) {
      entry->second = names.claim(is_numbered ? fmt::format("{}_{}", name, definitions_.size()) : name);
      text_ += fmt::format("gate {}{}{} }}\n", entry->second, in_brackets(formal), body);
    }
    return fmt::format("{}{} {}{};\n", entry->second, in_brackets(actual), name_qubit(block.qubits.front()),
                       block.qubits.size() == 1 ? "" : ", " + name_qubit(block.qubits.back()));
  }

  static std::string in_brackets(const std::vector<std::string>& angles) {
    return angles.empty() ? "" : fmt::format("({})", fmt::join(angles, ", "));
  }

  void write_until(std::size_t end_position, std::size_t end_event) {
    while (position_ < end_position || event_ < end_event) {
      if (event_ < end_event && circuit_.events[event_].position <= position_) {
        write_event(circuit_.events[event_++]);
      } else if (const auto whole = whole_gates_.find(position_); whole != whole_gates_.end()) {
        const auto& [size, text] = whole->second;
        text_ += text;
        position_ += size;
      } else {
        text_ += line(circuit_.operations[position_++], circuit_.angles);
      }
    }
  }

  template <class NameQubit, class NameAngle>
  [[nodiscard]] std::string statement(const Operation& operation, const NameQubit& qubit_name,
                                      const NameAngle& name_angle) const {
    std::string text;
    std::string arguments;
    const auto add_qubit = [&](int qubit) {
      arguments.append(arguments.empty() ? " " : ", ").append(qubit_name(qubit));
    };
    for (const bool value : {true, false}) {
      const std::vector<int> controls = operation.controls_with(value);
      if (!controls.empty()) text += fmt::format("{}({}) @ ", value ? "ctrl" : "negctrl", controls.size());
      std::ranges::for_each(controls, add_qubit);
    }
    const Gate& gate = *operation.gate;
    text += fmt::format("{}{}", operation.inverse ? "inv @ " : "", name_of(operation));
    for (int i = 0; i < gate.angles; ++i) text += (i == 0 ? "(" : ", ") + name_angle(operation.angles[i]);
    for (int i = 0; i < gate.qubits(); ++i) add_qubit(operation.qubits[i]);
    return text + fmt::format("{}{};", gate.angles > 0 ? ")" : "", arguments);
  }

  [[nodiscard]] std::string bits_name(int first, int width) const {
    const BitRegister* bits = registers_.data();
    for (; first >= bits->size; ++bits) first -= bits->size;
    if (width == 1) return fmt::format("{}[{}]", bits->name, first);
    return width == bits->size ? bits->name : fmt::format("{}[{}:{}]", bits->name, first, first + width - 1);
  }

  void write_event(const Event& event) {
    const std::string qubit = name_qubit(event.qubits.front());
    if (event.kind == Event::Kind::measure) {
      text_ += fmt::format("{}measure {};\n", event.bit < 0 ? "" : bits_name(event.bit, 1) + " = ", qubit);
    } else if (event.kind == Event::Kind::reset || event.kind == Event::Kind::first_reset) {
      if (!event.is_passive() || use_ != QasmUse::fingerprinting) text_ += fmt::format("reset {};\n", qubit);
    } else if (event.kind == Event::Kind::delay) {
      const auto [length, is_in_dt] = event.duration;
      if (!std::isnan(length))
        text_ += fmt::format("delay[{}{}] {};\n", length, is_in_dt ? "dt" : "s", qubit);
    } else if (event.kind == Event::Kind::skip_unless) {
      write_if(event);
    } else {
      reject("OpenQASM cannot hold noise");
    }
  }

  [[nodiscard]] std::string condition_text(const Condition& condition) const {
    std::string text;
    for (const Condition& part : condition.parts) {
      if (!text.empty()) text += condition.join == Condition::Join::all ? " && " : " || ";
      text += part.join == Condition::Join::any ? "(" + condition_text(part) + ")" : condition_text(part);
    }
    if (!text.empty()) return text;
    const std::string bits = bits_name(condition.first, condition.width);
    if (condition.width == 1 && condition.value <= 1)
      return ((condition.value == 1) == condition.equal ? "" : "!") + bits;
    return fmt::format("{} {} {}", bits, condition.equal ? "==" : "!=", condition.value);
  }

  void write_if(const Event& test) {
    text_ += fmt::format("if ({}) {{\n", condition_text(test.condition));
    // An else is a skip that ends the block. One that lands inside the block belongs to an inner if.
    const Event& last = circuit_.events[test.skip_to_event - 1];
    const bool has_else = last.kind == Event::Kind::skip && (last.skip_to_event > test.skip_to_event ||
                                                             last.skip_to_position > test.skip_to_position);
    write_until(test.skip_to_position, test.skip_to_event - (has_else ? 1 : 0));
    if (has_else) {
      ++event_;
      text_ += "} else {\n";
      write_until(last.skip_to_position, last.skip_to_event);
    }
    text_ += "}\n";
  }

  const Circuit& circuit_;
  QasmUse use_;
  std::vector<std::string> inputs_;
  std::vector<BitRegister> registers_;
  std::string qubits_;
  std::map<std::pair<std::string, std::string>, std::string>
      definitions_;  // names, by standard name and body
  // How many operations each stands for, and its text, by its first operation.
  std::map<std::size_t, std::pair<std::size_t, std::string>> whole_gates_;
  std::optional<Circuit> spelled_;  // room for a Pauli rotation's gates
  std::string text_;
  std::size_t position_ = 0;
  std::size_t event_ = 0;
};

}  // namespace

std::vector<std::string> qasm_names(const std::vector<std::string>& inputs) {
  Names names(true);
  std::vector<std::string> claimed;
  for (const std::string& input : inputs) claimed.push_back(names.claim(input));
  return claimed;
}

std::string write_qasm(const Circuit& circuit, QasmUse use) {
  if (has_transforms(circuit)) return write_qasm(as_gates(circuit), use);
  return Writer(circuit, use).write();
}

}  // namespace qnag
