#include "qnag/circuit/text_cursor.h"

#include <algorithm>
#include <cmath>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/circuit.h"

namespace qnag {

void TextCursor::fail_at(std::string_view place, std::string_view message) const {
  const std::string_view before = text_.substr(0, text_.size() - place.size());
  reject("{}:{}:{}: {}", source_, std::ranges::count(before, '\n') + 1,
         before.size() - (before.rfind('\n') + 1) + 1, message);
}

void TextCursor::fail_expected(std::string_view what) const {
  if (rest.starts_with("..."))
    fail(
        "the printout is cut short with '...'; print it again after "
        "numpy.set_printoptions(threshold=sys.maxsize)");
  const std::string_view found = rest.substr(0, rest.find_first_of(" \n"));
  fail(fmt::format("expected {}, but found {}", what, found.empty() ? "the end of the line" : quote(found)));
}

void TextCursor::skip_space(bool lines_too) {
  while (true) {
    if (rest.starts_with('#')) rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
    if (!(accept(" ") || accept("\t") || accept("\r") || accept("\u00A0") || (lines_too && accept("\n"))))
      return;
  }
}

bool TextCursor::accept(std::string_view text) {
  if (!rest.starts_with(text)) return false;
  rest.remove_prefix(text.size());
  return true;
}

void TextCursor::expect(std::string_view text) {
  skip_space(true);
  if (!accept(text)) fail_expected(quote(text));
  skip_space(true);
}

std::optional<double> TextCursor::read_sign() {
  if (accept("-") || accept("\u2212")) return -1;
  return accept("+") ? std::optional<double>(1) : std::nullopt;
}

// A real or imaginary number with no sign.
std::optional<TextCursor::Number> TextCursor::read_part() {
  if (rest.empty() || rest.starts_with("..") || !(is_digit(rest.front()) || rest.front() == '.'))
    return std::nullopt;
  const std::optional<double> value = take_number(rest);
  if (!value) fail_expected("a finite number");
  return accept("j") ? Number(0, *value) : Number(*value);
}

std::optional<TextCursor::Number> TextCursor::read_number() {
  const std::string_view start = rest;
  const bool bracketed = accept("(") || accept("np.float64(") || accept("np.complex128(");
  const double sign = read_sign().value_or(1);
  std::optional<Number> number = read_part();
  if (number) {
    *number *= sign;
    const std::string_view after_real = rest;
    skip_space();
    const auto second_sign = read_sign();
    const auto second = second_sign ? read_part() : std::nullopt;
    if (second && text_[text_.size() - rest.size() - 1] == 'j') {
      *number += *second_sign * *second;
    } else {
      rest = after_real;
    }
  }
  if (number && (!bracketed || accept(")"))) return number;
  rest = start;
  return std::nullopt;
}

int TextCursor::read_qubit() {
  const std::size_t digits = std::ranges::find_if_not(rest, is_digit) - rest.begin();
  if (digits == 0) fail("qubits must be numbered from 0, as in X(0); map other labels to numbers first");
  const double qubit = parse_number(rest.substr(0, digits)).value_or(HUGE_VAL);
  if (qubit >= kMaxQubits) fail(fmt::format("qubits are numbered from 0 to at most {}", kMaxQubits - 1));
  rest.remove_prefix(digits);
  return static_cast<int>(qubit);
}

}  // namespace qnag
