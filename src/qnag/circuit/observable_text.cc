#include <algorithm>
#include <charconv>
#include <cmath>
#include <complex>
#include <map>
#include <optional>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/observable.h"

namespace qnag {
namespace {

using Number = std::complex<double>;

class ObservableReader {
 public:
  ObservableReader(std::string_view text, const std::string& source)
      : text_(text), rest_(text), source_(source) {}

  Observable read() {
    skip_space(true);
    if (accept("QubitOperator:")) skip_space(true);
    if (rest_.empty()) reject("{}: the observable has no terms", source_);
    if (accept("SparsePauliOp(")) {
      read_sparse_pauli_op();
    } else {
      while (!rest_.empty()) read_line();
    }
    return finish();
  }

 private:
  [[noreturn]] void fail(std::string_view message) const { fail_at(rest_, message); }
  [[noreturn]] void fail_at(std::string_view place, std::string_view message) const {
    const std::string_view before = text_.substr(0, text_.size() - place.size());
    reject("{}:{}:{}: {}", source_, std::ranges::count(before, '\n') + 1,
           before.size() - (before.rfind('\n') + 1) + 1, message);
  }
  [[noreturn]] void fail_expected(std::string_view what) const {
    if (rest_.starts_with("..."))
      fail(
          "the printout is cut short with '...'; print it again after "
          "numpy.set_printoptions(threshold=sys.maxsize)");
    const std::string_view found = rest_.substr(0, rest_.find_first_of(" \n"));
    fail(
        fmt::format("expected {}, but found {}", what, found.empty() ? "the end of the line" : quote(found)));
  }

  void skip_space(bool lines_too = false) {
    while (accept(" ") || accept("\t") || accept("\r") || accept("\u00A0") || (lines_too && accept("\n")) ||
           skip_comment()) {
    }
  }
  bool skip_comment() {
    if (!rest_.starts_with('#')) return false;
    rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    return true;
  }
  bool accept(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  void expect(std::string_view text) {
    skip_space(true);
    if (!accept(text)) fail_expected(quote(text));
    skip_space(true);
  }

  std::optional<double> read_sign() {
    if (accept("-") || accept("\u2212")) return -1;
    return accept("+") ? std::optional<double>(1) : std::nullopt;
  }

  // A real or imaginary number with no sign.
  std::optional<Number> read_part() {
    if (rest_.empty() || !(is_digit(rest_.front()) || rest_.front() == '.')) return std::nullopt;
    double value = 0;
    const char* const first = &rest_.front();
    const auto [end, status] = std::from_chars(first, first + rest_.size(), value);
    if (status != std::errc()) fail_expected("a finite number");
    rest_.remove_prefix(end - first);
    return accept("j") ? Number(0, value) : Number(value);
  }

  // As Python and NumPy print it: 0.5, -2j, (1+0j), or 1. +0.j.
  std::optional<Number> read_number() {
    const bool bracketed = accept("(");
    const double sign = read_sign().value_or(1);
    std::optional<Number> number = read_part();
    if (!number && (bracketed || sign < 0)) fail_expected("a number");
    if (!number) return std::nullopt;
    *number *= sign;
    const std::string_view after_real = rest_;
    skip_space();
    const auto second_sign = read_sign();
    const auto second = second_sign ? read_part() : std::nullopt;
    if (second_sign && second && text_[text_.size() - rest_.size() - 1] == 'j') {
      *number += *second_sign * *second;
    } else {
      rest_ = after_real;
    }
    if (bracketed && !accept(")")) fail_expected("')'");
    return number;
  }

  // Such as X0 Z3.
  std::optional<Pauli> read_factors() {
    std::optional<Pauli> product;
    Mask named = 0;
    skip_space();
    while (!rest_.empty() && std::string_view("IXYZixyz").find(rest_.front()) != std::string_view::npos) {
      const char letter = static_cast<char>(rest_.front() & ~0x20);
      const std::string_view start = rest_;
      rest_.remove_prefix(1);
      product = product.value_or(Pauli{});
      const std::size_t digits = std::ranges::find_if_not(rest_, is_digit) - rest_.begin();
      if (digits == 0 && letter == 'I' && (rest_.empty() || rest_.front() <= ' ')) {
        skip_space();
        continue;
      }
      if (digits == 0) fail_at(start, "each Pauli letter needs its qubit, as in X0 Z3");
      const double qubit = parse_number(rest_.substr(0, digits)).value_or(HUGE_VAL);
      if (qubit >= kMostQubits)
        fail_at(start, fmt::format("qubits are numbered from 0 to at most {}", kMostQubits - 1));
      if ((named & bit(static_cast<int>(qubit))) != 0)
        fail_at(start, fmt::format("qubit {} appears twice in this term", qubit));
      named |= bit(static_cast<int>(qubit));
      product = *product ^ Pauli::on(letter, static_cast<int>(qubit));
      rest_.remove_prefix(digits);
      skip_space();
      if (accept("*")) skip_space();
    }
    return product;
  }

  // Terms joined by + or -, each "0.5 X0 Z3" or, from OpenFermion, "0.5 [X0 Z3]".
  void read_line() {
    for (bool first = true; !rest_.empty() && !rest_.starts_with('\n'); first = false) {
      const std::string_view start = rest_;
      std::optional<double> sign = read_sign();
      if (!sign && !first) {
        if (rest_.starts_with(','))
          fail("a term has no commas: write decimals with a point, and spaces between the parts");
        fail_expected("a Pauli factor such as X0, or the end of the line");
      }
      skip_space();
      if (!first && sign > 0 && (rest_.empty() || rest_.starts_with('\n'))) break;
      const std::optional<Number> weight = read_number();
      skip_space();
      if (weight && accept("*")) skip_space();
      const bool bracketed = accept("[");
      const std::optional<Pauli> product = read_factors();
      if (bracketed && !accept("]")) fail_expected("a Pauli factor such as X0, or ']'");
      if (!weight && !product && !bracketed) fail_expected("a term such as 0.5 X0 Z3");
      add(product.value_or(Pauli{}), sign.value_or(1) * weight.value_or(1), start);
      skip_space();
    }
    skip_space(true);
  }

  // SparsePauliOp(['IZ', 'XX'], coeffs=[1.+0.j, 0.5+0.j]), where the rightmost letter is qubit 0.
  void read_sparse_pauli_op() {
    std::vector<Pauli> products;
    std::size_t width = 0;
    expect("[");
    do {
      skip_space(true);
      if (!accept("'") && !accept("\"")) fail_expected("a quoted label such as 'IXZ'");
      const std::string_view label = rest_.substr(0, rest_.find_first_not_of("IXYZ"));
      if (label.size() > kMostQubits) fail(fmt::format("a label has at most {} letters", kMostQubits));
      if (!products.empty() && label.size() != width)
        fail(fmt::format("this label has {} letters, and the first has {}", label.size(), width));
      width = label.size();
      Pauli& product = products.emplace_back();
      for (std::size_t i = 0; i < width; ++i)
        product = product ^ Pauli::on(label[width - 1 - i], static_cast<int>(i));
      rest_.remove_prefix(width);
      if (!accept("'") && !accept("\"")) fail_expected("I, X, Y, Z or the closing quote");
      skip_space(true);
    } while (accept(","));
    for (const std::string_view piece : {"]", ",", "coeffs", "=", "["}) expect(piece);
    for (std::size_t i = 0; i < products.size(); ++i) {
      if (i > 0) expect(",");
      const std::string_view start = rest_;
      const std::optional<Number> weight = rest_.starts_with("..") ? std::nullopt : read_number();
      if (!weight) fail_expected(fmt::format("coefficient {} of {}", i + 1, products.size()));
      add(products[i], *weight, start);
    }
    for (const std::string_view piece : {"]", ")"}) expect(piece);
    if (!rest_.empty()) fail_expected("the end of the file");
  }

  void add(const Pauli& product, Number weight, std::string_view place) {
    const auto [entry, added] = indices_.try_emplace(product, sums_.size());
    if (added) sums_.push_back({product, 0, place});
    sums_[entry->second].weight += weight;
    largest_ = std::max(largest_, std::abs(weight));
  }

  Observable finish() {
    Observable observable;
    for (const Sum& sum : sums_) {
      if (!(std::abs(sum.weight) < 1e300)) fail_at(sum.place, "this coefficient is too large");
      if (std::abs(sum.weight.imag()) > 1e-10 * largest_) {
        fail_at(
            sum.place,
            fmt::format("the observable is not Hermitian: this term's coefficient has the imaginary part {}",
                        sum.weight.imag()));
      }
      observable.terms.push_back({sum.weight.real(), sum.product});
    }
    return observable;
  }

  struct Sum {
    Pauli product;
    Number weight;
    std::string_view place;
  };
  std::string_view text_;
  std::string_view rest_;
  const std::string& source_;
  std::map<Pauli, std::size_t> indices_;
  std::vector<Sum> sums_;
  double largest_ = 0;
};

}  // namespace

Observable parse_observable(std::string_view text, const std::string& source) {
  return ObservableReader(text, source).read();
}

std::string print_pauli(const Pauli& pauli) {
  std::string text;
  for (Mask rest = pauli.x | pauli.z; rest != 0; rest &= rest - 1) {
    text += fmt::format("{}{}{}", text.empty() ? "" : " ", pauli.letter(std::countr_zero(rest)),
                        std::countr_zero(rest));
  }
  return text;
}

std::string print_observable(const Observable& observable) {
  std::string text;
  for (const PauliTerm& term : observable.terms) {
    text += fmt::format("{}{}{}\n", term.weight, term.pauli == Pauli{} ? "" : " ", print_pauli(term.pauli));
  }
  return text;
}

}  // namespace qnag
