#pragma once

// The OpenQASM parser's state. Its statements are read in reader.cc (files, blocks and loops),
// declarations.cc, calls.cc (gates and operands) and classical.cc (measure, reset and if).

#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "qnag/expr/parser.h"
#include "qnag/qasm/definitions.h"
#include "qnag/qasm/qasm.h"

namespace qnag {

class QasmReader {
 public:
  QasmProgram read(std::string_view text, const std::string& source,
                   std::optional<std::filesystem::path> folder);

 private:
  struct Symbol {
    enum class Kind : std::uint8_t { qubits, bits, input, constant };
    Kind kind = Kind::constant;
    int first = 0;  // qubit, bit or input
    int size = 1;
    bool is_register = false;
    double value = 0;
    NumberType type;
  };
  using Definitions = std::unordered_map<std::string_view, Definition>;
  using Scope = std::unordered_map<std::string_view, Symbol>;

  /// The qubits or bits that one argument names.
  struct Operand {
    std::vector<int> members;
    bool is_register = false;
    Token token;
  };

  // reader.cc
  void read_file(std::string_view text, std::string_view source);
  void read_statement();
  void read_block();
  void read_version(const Token& keyword);
  void read_include(const Token& keyword);
  void read_for(const Token& keyword);
  void read_pragma();
  void skip_statement();
  void skip_brackets();
  void warn_once(bool& has_warned, const Token& where, std::string_view message);
  void spend(double gates, const Token& where);
  void require_top_level(const Token& keyword) const;

  // declarations.cc
  void read_register(const Token& keyword);
  void read_input(const Token& keyword);
  void read_constant();
  void read_definition(const Token& keyword);
  void read_opaque();
  NumberType read_type(const Token& name);
  void declare(const Token& name, const Symbol& symbol);
  int add_qubits(std::int64_t count, const Token& where);
  [[nodiscard]] const Symbol* find(std::string_view name) const;
  Expr read_expression(ExprGraph& graph, bool wants_integer = false);
  double read_number(bool wants_integer = false);
  std::int64_t read_integer();

  // calls.cc
  void read_call(Token name);
  Token read_modifiers(Token name, Call& call);
  void resolve_gate(const Token& name, Call& call) const;
  static Definitions read_definitions(std::string_view text);
  [[nodiscard]] const Definition* find_foreign_gate(std::string_view name) const;
  void warn_of_u_phase(const Token& name, const Call& call);
  void warn_of_swapped_inputs(const Token& name, const Call& call);
  void emit(const Call& call, const Token& name);
  Operand read_operand(Symbol::Kind kind);
  Operand read_operand(const Token& name, Symbol::Kind kind);
  std::vector<std::int64_t> read_range(std::optional<std::int64_t> size);
  std::vector<std::int64_t> read_set();

  // classical.cc
  void read_measure();
  void read_assignment(const Token& name);
  void add_measurements(const Operand& qubits, const Operand* bits);
  void read_reset();
  void read_delay(const Token& keyword);
  Duration read_duration();
  void read_if(const Token& keyword);
  Condition read_condition(Condition::Join join = Condition::Join::any);
  Condition read_test();
  Operand read_tested_bits();
  std::uint64_t read_tested_value(int width, bool is_signed);

  Circuit& circuit() { return program_.circuit; }

  Lexer lexer_{"", "", true};
  QasmProgram program_;
  std::optional<std::filesystem::path> folder_;
  std::deque<std::string> texts_;  // of included files and their names, which tokens view
  std::vector<std::filesystem::path> open_files_;
  std::vector<Scope> scopes_{1};
  Definitions definitions_;
  std::unordered_map<std::string_view, int> opaque_;
  Definition* defining_ = nullptr;
  std::string_view defining_name_;
  ExprGraph scratch_;
  int version_ = 3;
  int depth_ = 0;
  int bits_ = 0;
  bool is_in_width_ = false;
  bool has_quantinuum_gates_ = false;
  bool has_warned_of_fraction_ = false;
  bool has_warned_of_u_ = false;
  bool has_physical_qubits_ = false;
  bool has_declared_qubits_ = false;
  std::vector<bool> touched_ = std::vector<bool>(kMaxQubits);
  std::size_t calls_ = 0;
  std::unordered_map<int, std::size_t> last_call_on_;  // by qubit, to find one that is given twice
  double spent_ = 0;
  double loop_turns_ = 1;  // of all the loops around this statement
};

}  // namespace qnag
