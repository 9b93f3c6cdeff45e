#pragma once

// OpenQASM 3's arithmetic on constants, in which an integer over an integer is an integer, and angles wrap.

#include <cstdint>

#include "qnag/expr/graph.h"

namespace qnag {

struct NumberType {
  enum class Kind : std::uint8_t {
    real,
    literal,  ///< a whole number made of literals alone
    integer,
    angle,
  };
  Kind kind = Kind::real;
  int bits = 0;  ///< of an angle; 0 keeps all that a double has

  [[nodiscard]] bool is_whole() const { return kind == Kind::literal || kind == Kind::integer; }

  /// An integer is cut toward zero. An angle is taken modulo 2 pi, to the nearest that its bits hold.
  [[nodiscard]] double hold(double value) const;
};

struct TypedNumber {
  double value = 0;
  NumberType type;
};

/// A literal over a literal is a real number here.
TypedNumber apply_typed(ExprKind kind, const TypedNumber& left, const TypedNumber& right);

}  // namespace qnag
