#include "qnag/qasm/reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "qnag/base/files.h"
#include "qnag/base/text.h"

namespace qnag {
namespace {

constexpr auto kUnsupported = std::to_array<std::string_view>(
    {"def",      "defcal", "defcalgrammar", "cal",     "extern",   "while",   "switch", "break",
     "continue", "return", "end",           "let",     "output",   "array",   "int",    "uint",
     "float",    "bool",   "angle",         "complex", "duration", "stretch", "nop",    "else"});

}  // namespace

QasmProgram QasmReader::read(std::string_view text, const std::string& source,
                             std::optional<std::filesystem::path> folder) {
  folder_ = std::move(folder);
  circuit().source = source;
  read_file(text, source);
  if (circuit().qubits == 0) reject("{}: the circuit has no qubits", source);
  return std::move(program_);
}

void QasmReader::read_file(std::string_view text, std::string_view source) {
  const Lexer outer = std::exchange(lexer_, Lexer(text, source, true));
  if (lexer_.at("OPENQASM")) read_version(lexer_.next());
  while (lexer_.peek().kind != TokenKind::end) read_statement();
  lexer_ = outer;
}

void QasmReader::read_version(const Token& keyword) {
  const double version =
      lexer_.peek().kind == TokenKind::number ? parse_number(lexer_.next().text).value_or(0) : 0;
  if (version < 2 || version >= 4) lexer_.fail(keyword, "only OpenQASM 2 and 3 are supported");
  if (open_files_.empty()) version_ = static_cast<int>(version);
  lexer_.expect(";");
}

void QasmReader::read_statement() {
  if (lexer_.accept(";")) return;
  if (lexer_.at("#") || (lexer_.at("pragma") && version_ == 3)) return read_pragma();
  if (lexer_.at("@")) lexer_.fail(lexer_.peek(), "annotations are not supported");
  const Token word = lexer_.expect_name("a statement");
  const std::string_view text = word.text;
  const bool is_gate = definitions_.contains(text) || find_gate(text) != nullptr;
  const Symbol* const symbol = find(text);
  if (symbol != nullptr && symbol->kind == Symbol::Kind::bits && (lexer_.at("=") || lexer_.at("[")))
    return read_assignment(word);
  if (is_gate) return read_call(word);
  if (text == "for") return read_for(word);
  if (text == "box") {
    if (!lexer_.at("{")) lexer_.fail(word, "'box' is not supported with a duration");
    return read_block();
  }
  if (text == "const") return read_constant();
  if (text == "barrier") {
    for (bool first = true; !lexer_.accept(";"); first = false) {
      if (!first) lexer_.expect(",");
      read_operand(Symbol::Kind::qubits);
    }
    return;
  }
  if (defining_ != nullptr && (text == "measure" || text == "reset" || text == "delay" || text == "if")) {
    lexer_.fail(word, "a gate's body cannot hold {}", quote(text));
  }
  if (text == "measure") return read_measure();
  if (text == "reset") return read_reset();
  // In OpenQASM 2, Qiskit declares an opaque gate for each duration.
  if (text == "delay" || (text.starts_with("delay_") && opaque_.contains(text))) return read_delay(word);
  if (text == "if") return read_if(word);
  if (text == "include") return read_include(word);
  if (text == "qreg" || text == "creg" || text == "qubit" || text == "bit") return read_register(word);
  if (text == "input") return read_input(word);
  if (text == "gate") return read_definition(word);
  if (text == "opaque") return read_opaque();
  if (text == "OPENQASM") lexer_.fail(word, "the version must be the file's first statement");
  if (std::ranges::find(kUnsupported, text) != kUnsupported.end()) {
    const bool is_variable =
        text == "int" || text == "uint" || text == "float" || text == "angle" || text == "bool";
    lexer_.fail(word, "{} is not supported{}", quote(text),
                is_variable ? " as a variable; make it const or input" : "");
  }
  read_call(word);
}

void QasmReader::read_block() {
  if (++depth_ > kMaxNesting) lexer_.fail(lexer_.peek(), "blocks nest more than {} deep", kMaxNesting);
  scopes_.emplace_back();
  if (lexer_.accept("{")) {
    while (!lexer_.accept("}")) read_statement();
  } else {
    read_statement();
  }
  scopes_.pop_back();
  --depth_;
}

// Braket says in pragmas what to report and what not to compile. Those change no state; its others do.
void QasmReader::read_pragma() {
  const Token start = lexer_.peek();
  std::vector<std::string_view> words = split(lexer_.take_line(), ' ');
  std::erase(words, "");
  const bool is_harmless = words.size() >= 3 && words[0].ends_with("pragma") && words[1] == "braket" &&
                           (words[2] == "result" || words[2] == "verbatim");
  if (!is_harmless) lexer_.fail(start, "pragmas are not supported, except Braket's result and verbatim");
}

// From an opening bracket of any kind to its closing one.
void QasmReader::skip_brackets() {
  int open = 0;
  do {
    if (lexer_.peek().kind == TokenKind::end) lexer_.fail_expected("a closing bracket");
    const std::string_view text = lexer_.next().text;
    open += text == "{" || text == "[" || text == "("   ? 1
            : text == "}" || text == "]" || text == ")" ? -1
                                                        : 0;
  } while (open > 0);
}

// The body of a loop that never turns. An else is skipped only with its own if.
void QasmReader::skip_statement() {
  if (++depth_ > kMaxNesting) lexer_.fail(lexer_.peek(), "blocks nest more than {} deep", kMaxNesting);
  const auto skip_past = [this](std::string_view text) {
    while (!lexer_.accept(text)) {
      if (lexer_.peek().kind == TokenKind::end) lexer_.fail_expected(quote(text));
      lexer_.next();
    }
  };
  if (lexer_.accept("box") || lexer_.at("{")) {
    skip_brackets();
  } else if (lexer_.accept("if")) {
    skip_brackets();
    skip_statement();
    if (lexer_.accept("else")) skip_statement();
  } else if (lexer_.accept("for")) {
    skip_past("in");
    skip_brackets();
    skip_statement();
  } else {
    skip_past(";");
  }
  --depth_;
}

void QasmReader::warn_once(bool& has_warned, const Token& where, std::string_view message) {
  if (!std::exchange(has_warned, true)) program_.warnings.push_back(lexer_.describe(where, message));
}

void QasmReader::read_include(const Token& keyword) {
  constexpr std::size_t kMaxIncludes = 1000;
  require_top_level(keyword);
  if (lexer_.peek().kind != TokenKind::string) lexer_.fail_expected("a file name in quotes");
  const Token name = lexer_.next();
  lexer_.expect(";");
  const std::string_view file = name.text.substr(1, name.text.size() - 2);
  if (file == "qelib1.inc" || file == "stdgates.inc") return;  // their gates are the table's
  if (file == "hqslib1.inc" || file == "hqslib1_dev.inc") return void(has_quantinuum_gates_ = true);
  if (!folder_) lexer_.fail(name, "only a circuit that is read from a file can include {}", quote(file));

  const std::filesystem::path path =
      ((open_files_.empty() ? *folder_ : open_files_.back().parent_path()) / file).lexically_normal();
  if (std::error_code ignored; !is_regular_file(path, ignored))
    lexer_.fail(name, "there is no file {}", quote(path.string()));
  if (std::ranges::find(open_files_, path) != open_files_.end())
    lexer_.fail(name, "{} includes itself", quote(file));
  if (program_.includes.size() >= kMaxIncludes || std::ssize(open_files_) >= kMaxNesting) {
    lexer_.fail(name, "there are more than {} includes, or they nest more than {} deep", kMaxIncludes,
                kMaxNesting);
  }
  program_.includes.push_back(path.string());
  open_files_.push_back(path);
  const std::string& source = texts_.emplace_back(path.string());
  read_file(texts_.emplace_back(read_text(path)), source);
  open_files_.pop_back();
}

void QasmReader::read_for(const Token& keyword) {
  Lexer ahead = lexer_;
  ahead.next();
  const NumberType type =
      ahead.at("in") ? NumberType{NumberType::Kind::integer} : read_type(lexer_.expect_name("a type"));
  const Token variable = lexer_.expect_name("the loop's variable");
  lexer_.expect("in");
  if (!lexer_.at("{")) lexer_.expect("[");
  const std::vector<std::int64_t> values = lexer_.at("{") ? read_set() : read_range(std::nullopt);
  if (values.empty()) return skip_statement();

  const auto turns = static_cast<double>(values.size());
  const double outer_turns = std::exchange(loop_turns_, loop_turns_ * turns);
  if (loop_turns_ > kMaxGates) spend(loop_turns_, keyword);
  const Lexer body = lexer_;
  const double spent_before = spent_;
  for (const std::int64_t& value : values) {
    lexer_ = body;
    scopes_.push_back({{variable.text, {.value = type.hold(static_cast<double>(value)), .type = type}}});
    read_block();
    scopes_.pop_back();
    spend(0.25 + static_cast<double>(lexer_.peek().text.data() - body.peek().text.data()) / 256, keyword);
    // If the turns to come are like the first, refuse now and not after making them.
    const double foreseen = (spent_ - spent_before) * loop_turns_;
    if (&value == values.data() && foreseen > kMaxGates) spend(foreseen, keyword);
  }
  loop_turns_ = outer_turns;
}

void QasmReader::spend(double gates, const Token& where) {
  spent_ += gates;
  if (spent_ <= kMaxGates) return;
  lexer_.fail(where, "here the circuit expands to about {:.2g} gates; the limit is {:.0f}", spent_,
              kMaxGates);
}

void QasmReader::require_top_level(const Token& keyword) const {
  if (scopes_.size() > 1)
    lexer_.fail(keyword, "{} must stand outside any gate, loop or if", quote(keyword.text));
}

QasmProgram read_qasm(const std::filesystem::path& path) {
  return QasmReader().read(read_text(path), path.string(), path.parent_path());
}

QasmProgram parse_qasm(std::string_view text, const std::string& source) {
  return QasmReader().read(text, source, std::nullopt);
}

}  // namespace qnag
