#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "qnag/base/error.h"

namespace qnag {

enum class TokenKind : std::uint8_t { name, number, string, symbol, end };

struct Token {
  TokenKind kind = TokenKind::end;
  std::string_view text;
  int line = 1;
};

/// Tokens of a formula or of OpenQASM. Names may hold any character beyond ASCII. A lexer is cheap to copy,
/// which is how a parser looks ahead or reads a loop's body again. It views its text and its source's name.
class Lexer {
 public:
  Lexer(std::string_view text, std::string_view source, bool has_comments);

  [[nodiscard]] const Token& peek() const { return token_; }
  Token next();

  [[nodiscard]] bool at(std::string_view text) const {
    return token_.kind != TokenKind::string && token_.text == text;
  }
  /// Passes over the present token and the rest of its line, and returns them.
  std::string_view take_line();

  bool accept(std::string_view text);
  void expect(std::string_view text);
  Token expect_name(std::string_view what);

  /// "source:line:column: message", then the line with a caret under the token.
  [[nodiscard]] std::string describe(const Token& token, std::string_view message) const;

  template <class... Args>
  [[noreturn]] void fail(const Token& token, fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError(describe(token, fmt::format(format, std::forward<Args>(args)...)));
  }
  [[noreturn]] void fail_expected(std::string_view what) const;

 private:
  void skip_space();
  [[nodiscard]] std::size_t number_length() const;
  void read_token();

  std::string_view text_;
  std::string_view source_;
  std::string_view rest_;
  bool has_comments_;
  int line_ = 1;
  Token token_;
};

}  // namespace qnag
