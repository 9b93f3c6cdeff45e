#include "qnag/expr/lexer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "qnag/base/text.h"

namespace qnag {
namespace {

bool may_be_in_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

// What comes along when text is pasted from a paper or a web page, and what it stands for.
constexpr auto kTypeset = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\u00A0", " "},
    {"\u2212", "-"},
    {"\u2013", "-"},
    {"\u00D7", "*"},
    {"\u00B7", "*"},
    {"\u22C5", "*"},
    {"\u00F7", "/"},
    {"\u00B2", "^2"},
    {"\u00B3", "^3"},
    {"\u2074", "^4"},
    {"\u221A", "sqrt"},
    {"\u201C", "\""},
    {"\u201D", "\""},
});

const std::pair<std::string_view, std::string_view>* typeset_at(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < 0x80) return nullptr;
  const auto* found =
      std::ranges::find_if(kTypeset, [&](const auto& entry) { return text.starts_with(entry.first); });
  return found == kTypeset.end() ? nullptr : found;
}

}  // namespace

Lexer::Lexer(std::string_view text, std::string_view source, bool has_comments)
    : text_(text), source_(source), rest_(text), has_comments_(has_comments) {
  read_token();
}

Token Lexer::next() {
  const Token token = token_;
  read_token();
  return token;
}

std::string_view Lexer::take_line() {
  const std::string_view from_token = text_.substr(token_.text.data() - text_.data());
  const std::string_view line = from_token.substr(0, from_token.find('\n'));
  rest_ = from_token.substr(line.size());
  read_token();
  return line;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  read_token();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expected(quote(text));
}

Token Lexer::expect_name(std::string_view what) {
  if (token_.kind != TokenKind::name) fail_expected(what);
  return next();
}

void Lexer::fail_expected(std::string_view what) const {
  fail(token_, "expected {}, but found {}", what,
       token_.kind == TokenKind::end ? "the end" : quote(token_.text));
}

std::string Lexer::describe(const Token& token, std::string_view message) const {
  constexpr std::size_t kContext = 60;
  const auto offset = static_cast<std::size_t>(token.text.data() - text_.data());
  const std::size_t line_start = text_.substr(0, offset).rfind('\n') + 1;
  std::size_t first = std::max(line_start, offset - std::min(offset, kContext));
  std::size_t last = std::min({text_.find('\n', offset), offset + kContext, text_.size()});
  while (first < offset && is_utf8_continuation(text_[first])) ++first;
  while (last < text_.size() && is_utf8_continuation(text_[last])) ++last;
  const auto characters = [&](std::size_t from) {
    return std::ranges::count_if(text_.substr(from, offset - from),
                                 [](char c) { return !is_utf8_continuation(c); });
  };
  std::string shown(text_.substr(first, last - first));
  std::ranges::replace(shown, '\t', ' ');
  return fmt::format("{}:{}:{}: {}\n  {}\n  {}^", source_, token.line, characters(line_start) + 1, message,
                     printable(shown), std::string(characters(first), ' '));
}

void Lexer::skip_space() {
  while (!rest_.empty()) {
    const char c = rest_.front();
    std::size_t length = 1;
    if (has_comments_ && rest_.starts_with("//")) {
      length = std::min(rest_.find('\n'), rest_.size());
    } else if (has_comments_ && rest_.starts_with("/*")) {
      length = rest_.find("*/", 2);
      if (length == std::string_view::npos)
        fail({TokenKind::symbol, rest_, line_}, "this comment is never closed");
      length += 2;
    } else if (rest_.starts_with("\u00A0")) {
      length = 2;
    } else if (c != ' ' && (c < '\t' || c > '\r')) {
      return;
    }
    line_ += static_cast<int>(std::ranges::count(rest_.substr(0, length), '\n'));
    rest_.remove_prefix(length);
  }
}

std::size_t Lexer::number_length() const {
  const auto char_at = [&](std::size_t i) { return i < rest_.size() ? rest_[i] : '\0'; };
  std::size_t length = 0;
  const auto skip_digits = [&] {
    while (is_digit(char_at(length)) || (char_at(length) == '_' && is_digit(char_at(length + 1)))) ++length;
  };
  if (rest_.starts_with("0x") || rest_.starts_with("0b") || rest_.starts_with("0o")) {
    while (is_digit(char_at(length)) || (char_at(length) > 0 && may_be_in_name(char_at(length)))) ++length;
    return length;
  }
  skip_digits();
  if (char_at(length) == '.') ++length;
  skip_digits();
  const std::size_t sign = char_at(length + 1) == '+' || char_at(length + 1) == '-' ? 1 : 0;
  if ((char_at(length) == 'e' || char_at(length) == 'E') && is_digit(char_at(length + 1 + sign))) {
    length += 1 + sign;
    skip_digits();
  }
  return length;
}

void Lexer::read_token() {
  skip_space();
  token_ = {TokenKind::end, rest_, line_};
  if (rest_.empty()) return;
  if (const auto* typeset = typeset_at(rest_))
    fail(token_, "write {} as {}", quote(typeset->first), typeset->second);
  const char c = rest_.front();
  const char second = rest_.size() > 1 ? rest_[1] : '\0';
  std::size_t length = 1;
  if (may_be_in_name(c) || (c == '$' && is_digit(second))) {
    token_.kind = TokenKind::name;
    while (length < rest_.size() && (may_be_in_name(rest_[length]) || is_digit(rest_[length])) &&
           typeset_at(rest_.substr(length)) == nullptr) {
      ++length;
    }
  } else if (is_digit(c) || (c == '.' && is_digit(second))) {
    token_.kind = TokenKind::number;
    length = number_length();
  } else if (c == '"' || c == '\'') {
    token_.kind = TokenKind::string;
    length = rest_.find(c, 1) + 1;
    if (length == 0 || rest_.substr(0, length).find('\n') != std::string_view::npos)
      fail(token_, "this quote is never closed");
  } else {
    token_.kind = TokenKind::symbol;
    for (const std::string_view pair : {"**", "->", "==", "!=", "<=", ">=", "&&", "||"}) {
      if (c == pair[0] && second == pair[1]) length = 2;
    }
  }
  token_.text = rest_.substr(0, length);
  rest_.remove_prefix(length);
}

}  // namespace qnag
