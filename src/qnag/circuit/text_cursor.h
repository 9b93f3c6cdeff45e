#pragma once

// A place in an observable's text, and the small pieces that all its forms share.

#include <complex>
#include <optional>
#include <string>
#include <string_view>

namespace qnag {

class TextCursor {
 public:
  using Number = std::complex<double>;

  /// Both must outlive this.
  TextCursor(std::string_view text, const std::string& source) : rest(text), text_(text), source_(source) {}

  [[noreturn]] void fail(std::string_view message) const { fail_at(rest, message); }
  [[noreturn]] void fail_at(std::string_view place, std::string_view message) const;
  [[noreturn]] void fail_expected(std::string_view what) const;

  /// Comments too.
  void skip_space(bool lines_too = false);
  bool accept(std::string_view text);

  /// With any white space around it.
  void expect(std::string_view text);

  std::optional<double> read_sign();

  /// As Python and NumPy print it: 0.5, -2j, (1+0j), 1. +0.j or np.float64(0.5). If there is none, nothing is
  /// read.
  std::optional<Number> read_number();

  int read_qubit();

  std::string_view rest;

 private:
  std::optional<Number> read_part();

  std::string_view text_;
  const std::string& source_;
};

}  // namespace qnag
