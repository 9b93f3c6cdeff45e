// Every Clifford gate goes into the frame, and the Pauli rotations that are left are gathered by their flip.
// Only such a group can conserve a count, as XX + YY does, and only if the angles of its other cases cancel
// for every value of the parameters.

#include "qnag/methods/subspace/moves.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "qnag/circuit/decompose.h"

namespace qnag::subspace {
namespace {

constexpr int kMaxCaredQubits = 10;
constexpr double kRounding = 1e-15;  // of a sum, beside the sizes of its terms

// Rotations that commute: phases, or those of one flip that are all real or all imaginary.
struct Group {
  struct Member {
    WidePauli pauli;
    AffineExpr angle;
  };
  std::vector<Member> members;
  WideMask care;  // the flip, and the qubits on which the members' Z letters differ

  [[nodiscard]] const WidePauli& first() const { return members.front().pauli; }

  [[nodiscard]] bool commutes_with(const Group& other) const {
    return std::ranges::all_of(members, [&](const Member& own) {
      return std::ranges::all_of(other.members,
                                 [&](const Member& each) { return own.pauli.commutes_with(each.pauli); });
    });
  }

  // If it can, it takes the other's members.
  bool try_to_join(Group& other) {
    if (other.first().x != first().x || !other.first().commutes_with(first())) return false;
    if (!first().x.empty()) {
      WideMask wider = care | other.care | (other.first().z ^ first().z);
      if (common_count(wider, wider) > kMaxCaredQubits) return false;
      care = std::move(wider);
    }
    std::ranges::move(other.members, std::back_inserter(members));
    return true;
  }
};

class Gatherer {
 public:
  WideFrame frame;
  std::vector<Group> groups;

  Gatherer(const Circuit& circuit, bool makes_groups)
      : frame(circuit.qubits), circuit_(circuit), makes_groups_(makes_groups) {}

  // False once no count can be conserved.
  bool add(const Operation& operation) {
    if (operation.gate->name == "cx" && operation.controls.empty()) {
      frame.absorb_cx(operation.qubits[0], operation.qubits[1]);
      return true;
    }
    if (operation.width() > kMaxCaredQubits) return false;
    const std::vector<int> qubits = operation.touched();
    for (auto& [local, angle] : pauli_rotations(circuit_.angles, on_lowest_qubits(operation))) {
      WidePauli pauli;
      for_each_bit(local.x, [&](int i) { pauli.x.flip(qubits[i]); });
      for_each_bit(local.z, [&](int i) { pauli.z.flip(qubits[i]); });
      if (const auto turns = quarter_turns(angle.constant)) {
        if (*turns != 0) frame.absorb_rotation(pauli, *turns);
        angle.constant = 0;
        if (angle.is_constant()) continue;
      }
      if (!makes_groups_) continue;
      auto image = frame.image(pauli);
      const int flipped = common_count(image.pauli.x, image.pauli.x);
      if (flipped % 2 == 1 || flipped > kMaxCaredQubits) return false;
      Group alone{{}, image.pauli.x};
      alone.members.push_back({std::move(image.pauli), angle.times(image.sign())});
      if (!groups.empty() && !alone.care.empty() && groups.back().try_to_join(alone)) continue;
      settle_last();
      groups.push_back(std::move(alone));
    }
    return true;
  }

  // The last group is whole, and joins an earlier one if it commutes with all that lie between.
  void settle_last() {
    for (std::size_t back = 2; back <= std::min<std::size_t>(groups.size(), 64 + circuit_.qubits); ++back) {
      Group& earlier = groups[groups.size() - back];
      if (earlier.try_to_join(groups.back())) return groups.pop_back();
      if (!earlier.commutes_with(groups.back())) return;
    }
  }

 private:
  const Circuit& circuit_;
  bool makes_groups_;
};

// P|s> is (-1)^(z.s) i^y |s ^ x>, so for each value of the qubits that the group cares for, its members add
// up.
void append_cases(const Group& group, std::vector<Move>& moves) {
  const WidePauli& first = group.first();
  std::vector<int> free;  // all but one flipped qubit, whose 0 tells the two strings of a pair apart
  bool has_pivot = false;
  for_each_bit(group.care, [&](int qubit) {
    if (has_pivot || !first.x.has(qubit)) free.push_back(qubit);
    has_pivot = has_pivot || first.x.has(qubit);
  });
  double constant_rounding = 0;
  std::map<Expr, double> rounding;
  for (const Group::Member& member : group.members) {
    constant_rounding += kRounding * std::abs(member.angle.constant);
    for (const auto& [node, weight] : member.angle.terms) rounding[node] += kRounding * std::abs(weight);
  }
  for (Mask values = 0; values < bit(static_cast<int>(free.size())); ++values) {
    Move move{{first.x, group.care, {}, first.z ^ (first.z & group.care)},
              power_of_i(first.y_count() % 2 - 1)};
    for_each_bit(values, [&](int i) { move.pattern.value.flip(free[i]); });
    for (const auto& [pauli, angle] : group.members)
      move.angle.add(angle, pauli.is_negated() != common_parity(pauli.z, move.pattern.value) ? -1 : 1);
    std::erase_if(move.angle.terms,
                  [&](const AffineExpr::Term& term) { return std::abs(term.weight) <= rounding[term.node]; });
    if (!move.angle.is_constant() || std::abs(move.angle.constant) > constant_rounding)
      moves.push_back(std::move(move));
  }
}

void append_phases(Group& group, const WideMask& moving, std::vector<Move>& moves) {
  for (Group::Member& member : group.members) member.pauli.z &= moving;
  std::ranges::stable_sort(group.members, {}, [](const Group::Member& member) { return member.pauli.z; });
  for (auto first = group.members.begin(); first != group.members.end();) {
    Move phase{{.signs = first->pauli.z}};
    for (; first != group.members.end() && first->pauli.z == phase.pattern.signs; ++first)
      phase.angle.add(first->angle, 1);
    const bool vanishes = phase.angle.is_constant() && std::abs(phase.angle.constant) < 1e-15;
    if (!vanishes && !phase.pattern.signs.empty()) moves.push_back(std::move(phase));
  }
}

// A constant phase on one qubit passes a move by turning its direction, so all of them wait until the end,
// where most have cancelled.
void delay_constant_phases(std::vector<Move>& moves, int qubits) {
  std::vector<double> waiting(qubits);
  for (Move& move : std::exchange(moves, {})) {
    const Pattern& pattern = move.pattern;
    double turn = 0;
    for_each_bit(pattern.flip,
                 [&](int qubit) { turn += pattern.value.has(qubit) ? waiting[qubit] : -waiting[qubit]; });
    if (turn != 0) move.direction *= std::polar(1.0, turn);
    if (move.is_phase() && move.angle.is_constant() && common_count(pattern.signs, pattern.signs) == 1) {
      for_each_bit(pattern.signs, [&](int qubit) { waiting[qubit] += move.angle.constant; });
    } else {
      moves.push_back(std::move(move));
    }
  }
  for (int qubit = 0; qubit < qubits; ++qubit) {
    if (std::abs(waiting[qubit]) > kRounding)
      moves.push_back({{.signs = WideMask::only(qubit)}, 1, {waiting[qubit]}});
  }
}

std::optional<ConservingCircuit> gather_moves(const Circuit& circuit, bool makes_groups) {
  Gatherer gatherer(circuit, makes_groups);
  for (const Operation& operation : circuit.operations) {
    if (!gatherer.add(operation)) return std::nullopt;
  }
  gatherer.settle_last();
  ConservingCircuit found{.frame = std::move(gatherer.frame)};
  for (int qubit = 0; qubit < circuit.qubits; ++qubit) {
    const auto image = found.frame.image(WidePauli::on('Z', qubit));
    if (!image.pauli.x.empty() || common_count(image.pauli.z, image.pauli.z) != 1) return std::nullopt;
    for_each_bit(image.pauli.z, [&](int stored) { found.stored_as.push_back(stored); });
    if (image.phase != 0) found.occupied ^= image.pauli.z;
  }
  WideMask moving;
  for (const Group& group : gatherer.groups) moving |= group.first().x;
  for (Group& group : gatherer.groups)
    group.first().x.empty() ? append_phases(group, moving, found.moves) : append_cases(group, found.moves);
  delay_constant_phases(found.moves, circuit.qubits);
  auto sets = find_sets(found.moves, found.occupied, circuit.qubits);
  if (!sets) return std::nullopt;
  found.sets = std::move(*sets);
  return found;
}

}  // namespace

std::optional<ConservingCircuit> find_moves(const Circuit& circuit) {
  // On a wide circuit the groups cost far more than the frame, which alone rules out most.
  if (circuit.qubits > kMaxPackedQubits && !gather_moves(circuit, false)) return std::nullopt;
  return gather_moves(circuit, true);
}

}  // namespace qnag::subspace
