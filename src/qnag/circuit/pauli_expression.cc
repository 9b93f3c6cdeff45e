#include <array>
#include <numbers>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/observable_forms.h"

namespace qnag {
namespace {

using Terms = std::vector<WrittenTerm>;

class ExpressionReader {
 public:
  explicit ExpressionReader(TextCursor& text) : text_(text), allowance_(1'000'000 + 4 * text.rest.size()) {}

  // Outside brackets, the end of a line is a plus.
  Terms read_lines() {
    Terms terms;
    for (; !text_.rest.empty(); text_.skip_space(true)) {
      read_sum(terms);
      if (text_.rest.starts_with(','))
        text_.fail("a term has no commas: write decimals with a point, and spaces between the parts");
      if (!at_line_end()) text_.fail_expected("a Pauli factor such as X0, or the end of the line");
    }
    return terms;
  }

 private:
  [[nodiscard]] bool at_line_end() const { return text_.rest.empty() || text_.rest.starts_with('\n'); }
  void skip_space() { text_.skip_space(depth_ > 0); }

  void read_sum(Terms& terms) {
    for (bool first = true;; first = false) {
      const std::string_view start = text_.rest;
      std::optional<double> sign = text_.read_sign();
      if (!sign && !first) return;
      skip_space();
      if (!first && sign > 0 && at_line_end()) return;  // OpenFermion ends its lines so
      if (sign) *sign *= text_.read_sign().value_or(1);
      for (WrittenTerm& term : read_product())
        terms.push_back({std::move(term.pauli), sign.value_or(1) * term.weight, start});
    }
  }

  // Factors side by side, or with * or @ between. Only the last of these may multiply letters on one qubit.
  Terms read_product() {
    Terms product = {{}};
    for (bool first = true;; first = false) {
      const bool is_matrix_product = !first && text_.accept("@");
      const bool is_joined = is_matrix_product || (!first && text_.accept("*"));
      skip_space();
      const std::string_view start = text_.rest;
      const std::optional<Terms> factor = read_factor(first || is_joined);
      if (!factor && (first || is_joined)) text_.fail_expected("a term such as 0.5 X0 Z3");
      if (!factor) return product;
      product = multiply(std::move(product), *factor, is_matrix_product, start);
      skip_space();
    }
  }

  Terms multiply(Terms left, const Terms& right, bool may_overlap, std::string_view place) {
    const auto spend = [&](std::size_t terms) {
      if (terms > allowance_)
        text_.fail_at(place, "multiplying out these brackets gives over a million terms");
      allowance_ -= terms;
    };
    constexpr std::size_t kFactorsLikeATerm = 16;
    constexpr std::array<std::complex<double>, 4> kPowersOfI = {{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
    spend(left.size() * right.size());
    Terms product;
    for (WrittenTerm& a : left) {
      for (const WrittenTerm& b : right) {
        // The last takes over a's factors, so that a long term is not copied for each of its letters.
        const bool is_last = &b == &right.back();
        spend(((is_last ? 0 : a.pauli.factors.size()) + b.pauli.factors.size()) / kFactorsLikeATerm);
        WrittenTerm& term = product.emplace_back(
            WrittenTerm{is_last ? std::exchange(a.pauli, {}) : a.pauli, a.weight * b.weight});
        for (const auto& [qubit, letter] : b.pauli.factors) {
          if (!may_overlap && term.pauli.letter(qubit) != 'I')
            text_.fail_at(place, fmt::format("qubit {} appears twice in this term", qubit));
          term.weight *= kPowersOfI[term.pauli.multiply_by(letter, qubit)];
        }
      }
    }
    return product;
  }

  std::optional<Terms> read_factor(bool may_be_number) {
    const std::string_view start = text_.rest;
    if (const auto number = text_.read_number()) {
      if (may_be_number) return Terms{{.weight = *number}};
      text_.rest = start;
      return std::nullopt;
    }
    if (text_.accept("[]") || text_.accept("cirq.PauliString()")) return Terms{{}};
    for (const auto& [open, close] : {std::pair{"(", ")"}, {"[", "]"}}) {
      if (!text_.accept(open)) continue;
      if (++depth_ > 100) text_.fail("brackets nest more than 100 deep");
      skip_space();
      Terms inner;
      read_sum(inner);
      if (!text_.accept(close)) text_.fail_expected(fmt::format("a Pauli factor such as X0, or '{}'", close));
      --depth_;
      return inner;
    }
    return read_letter();
  }

  // X0; PennyLane's X(0), PauliX(wires=[0]) and I([0, 1]); or Cirq's X(q(0)).
  std::optional<Terms> read_letter() {
    const std::string_view start = text_.rest;
    if (!text_.accept("cirq.") && !text_.accept("qml.")) text_.accept("qp.");
    text_.accept("Pauli");
    const char letter = text_.rest.empty() ? '\0' : static_cast<char>(text_.rest.front() & ~0x20);
    if (std::string_view("IXYZH").find(letter) == std::string_view::npos) {
      text_.rest = start;
      return std::nullopt;
    }
    if (!text_.accept("Identity") && !text_.accept("Hadamard")) text_.rest.remove_prefix(1);
    const char next = text_.rest.empty() ? ' ' : text_.rest.front();
    if (letter == 'I' && next != '(' && !is_digit(next) &&
        (next <= ' ' || std::string_view("+-)]*@").find(next) != std::string_view::npos))
      return Terms{{}};
    if (next != '(' && (!is_digit(next) || letter == 'H'))
      text_.fail_at(start, "each Pauli letter needs its qubit, as in X0 Z3");
    const int qubit = next == '(' ? read_wires(letter == 'I') : text_.read_qubit();
    if (letter != 'H') return Terms{{PauliProduct::on(letter, qubit)}};
    return Terms{{PauliProduct::on('X', qubit), 1 / std::numbers::sqrt2},
                 {PauliProduct::on('Z', qubit), 1 / std::numbers::sqrt2}};
  }

  int read_wires(bool any_number) {
    text_.accept("(");
    if (any_number) {
      text_.rest.remove_prefix(std::min(text_.rest.find_first_of(")\n"), text_.rest.size()));
      if (!text_.accept(")")) text_.fail_expected("')'");
      return 0;
    }
    text_.accept("wires=");
    const char* const close = text_.accept("[")                                       ? "])"
                              : text_.accept("q(") || text_.accept("cirq.LineQubit(") ? "))"
                                                                                      : ")";
    const int qubit = text_.read_qubit();
    if (text_.rest.starts_with(','))
      text_.fail("qubits must be numbered from 0, so map a grid's qubits to a line first");
    if (!text_.accept(close)) text_.fail_expected(quote(close));
    return qubit;
  }

  TextCursor& text_;
  std::size_t allowance_;  // of terms that products may still make
  int depth_ = 0;
};

}  // namespace

std::vector<WrittenTerm> read_pauli_expression(TextCursor& text) {
  return ExpressionReader(text).read_lines();
}

}  // namespace qnag
