#include "qnag/simulate/shift_rules.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "qnag/lowering/rotations/rewrites.h"
#include "qnag/methods/task.h"
#include "qnag/pauli/bit_algebra.h"

namespace qnag {
namespace {

constexpr double kPi = std::numbers::pi;

class RunFinder {
 public:
  explicit RunFinder(const SeparateAngles& separate) : separate_(separate) {}

  // The rotations at the front that flip the same bits, commute, and have angles in proportion.
  [[nodiscard]] std::size_t run_length(std::span<const Rotation> rotations) const {
    const auto joins = [&](const Rotation& next) {
      return next.angle.terms.size() == 1 && next.pauli.x == rotations[0].pauli.x &&
             next.commutes_with(rotations[0]) && proportion(next, rotations[0]);
    };
    return std::ranges::find_if_not(rotations, joins) - rotations.begin();
  }

  // If together they turn each pair of amplitudes by one angle or by none, the value has only the frequencies
  // 1 and 1/2 of that angle.
  [[nodiscard]] std::optional<ShiftRule> joint_rule(std::span<const Rotation> run) const {
    constexpr double kRounding = 1e-13;
    ShiftRule rule;
    std::vector<Rotation> cases(run.begin(), run.end());
    for (Rotation& each : cases) {
      rule.members.push_back({angle_of(each), proportion(each, run[0]).value_or(0)});
      each.angle = {.constant = each.angle.terms[0].weight * rule.members.back().weight};
    }
    merge_equal_flips(cases);
    if (cases.empty() ||
        std::ranges::any_of(cases, [](const Rotation& each) { return each.controls.empty(); }))
      return std::nullopt;
    const double speed = std::abs(cases[0].angle.constant);
    const auto differs = [&](const Rotation& each) {
      return std::abs(std::abs(each.angle.constant) - speed) > kRounding * speed ||
             each.pauli != cases[0].pauli;
    };
    if (std::ranges::any_of(cases, differs)) return std::nullopt;
    for (ShiftRule::Member& member : rule.members) member.weight /= speed;
    rule.pairs = {{kPi / 2, speed * (2 + std::numbers::sqrt2) / 8},
                  {3 * kPi / 2, -speed * (2 - std::numbers::sqrt2) / 8}};
    return rule;
  }

 private:
  [[nodiscard]] std::size_t angle_of(const Rotation& rotation) const {
    return separate_.circuit.angles[rotation.angle.terms[0].node].left;
  }

  [[nodiscard]] std::optional<double> proportion(const Rotation& one, const Rotation& other) const {
    const AffineExpr own = separate_.graph.affine(separate_.angles[angle_of(one)]);
    const AffineExpr base = separate_.graph.affine(separate_.angles[angle_of(other)]);
    if (own.is_constant() || base.is_constant()) return std::nullopt;
    const double ratio = own.terms[0].weight / base.terms[0].weight;
    return own.constant == ratio * base.constant && own.terms == base.times(ratio).terms
               ? std::optional(ratio)
               : std::nullopt;
  }

  const SeparateAngles& separate_;
};

// An event between the rotations of a run would give it other frequencies.
std::vector<Rotation> in_clifford_frame(const Circuit& circuit) {
  if (circuit.qubits > kMaxPackedQubits || why_not_pure(circuit)) return {};
  Frame frame(circuit.qubits);
  return lower_gates(circuit.angles, circuit.operations, Framing::cliffords, frame)
      .value_or(std::vector<Rotation>());
}

}  // namespace

std::vector<ShiftRule> shift_rules(const SeparateAngles& separate) {
  std::vector<ShiftRule> rules;
  std::vector<bool> is_covered(separate.angles.size());
  const RunFinder finder(separate);
  const std::vector<Rotation> rotations =
      separate.angles.empty() ? std::vector<Rotation>() : in_clifford_frame(separate.circuit);
  for (std::span rest(rotations); !rest.empty();) {
    const std::size_t length = std::max<std::size_t>(1, finder.run_length(rest));
    if (std::optional<ShiftRule> rule = length > 2 ? finder.joint_rule(rest.first(length)) : std::nullopt) {
      for (const ShiftRule::Member& member : rule->members) is_covered[member.angle] = true;
      rules.push_back(std::move(*rule));
    }
    rest = rest.subspan(length);
  }
  for (std::size_t angle = 0; angle < is_covered.size(); ++angle) {
    if (!is_covered[angle]) rules.push_back({{{angle}}, {{kPi / 2, 0.5}}});
  }
  return rules;
}

}  // namespace qnag
