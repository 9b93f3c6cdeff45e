#include "qnag/expr/number_type.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace qnag {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr int kMaxAngleBits = 48;  // more would be lost in rounding anyway

}  // namespace

double NumberType::hold(double value) const {
  if (kind != Kind::angle) return kind == Kind::real ? value : std::trunc(value);
  if (bits > 0 && bits <= kMaxAngleBits) {
    const double steps = std::ldexp(1, bits);
    const double nearest = std::nearbyint(value / kTurn * steps);
    return kTurn * (nearest - steps * std::floor(nearest / steps)) / steps;
  }
  return value - kTurn * std::floor(value / kTurn);
}

TypedNumber apply_typed(ExprKind kind, const TypedNumber& left, const TypedNumber& right) {
  using Kind = NumberType::Kind;
  const double value = apply_operator(kind, left.value, right.value);
  if (left.type.is_whole() && right.type.is_whole()) {
    const bool are_literals = left.type.kind == Kind::literal && right.type.kind == Kind::literal;
    if ((kind == ExprKind::power || are_literals) && value != std::floor(value)) return {value};
    return {std::trunc(value), {are_literals ? Kind::literal : Kind::integer}};
  }
  const bool is_left = left.type.kind == Kind::angle;
  const bool is_right = right.type.kind == Kind::angle;
  if (is_left && is_right && kind == ExprKind::divide) return {std::floor(value + 1e-9), {Kind::integer}};
  if (is_left && is_right && (kind == ExprKind::add || kind == ExprKind::subtract)) {
    const NumberType wider{Kind::angle, left.type.bits == 0 || right.type.bits == 0
                                            ? 0
                                            : std::max(left.type.bits, right.type.bits)};
    return {wider.hold(value), wider};
  }
  const NumberType& angle = is_left ? left.type : right.type;
  if (kind == ExprKind::multiply && (is_left ? right : left).type.is_whole() && (is_left || is_right))
    return {angle.hold(value), angle};
  if (kind != ExprKind::divide || !is_left || !right.type.is_whole()) return {value};
  if (angle.bits == 0 || angle.bits > kMaxAngleBits) return {value, angle};
  const double step = kTurn / std::ldexp(1, angle.bits);
  return {step * std::trunc(std::nearbyint(left.value / step) / right.value), angle};
}

}  // namespace qnag
