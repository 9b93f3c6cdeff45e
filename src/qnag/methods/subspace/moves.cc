// Every Clifford gate goes into the frame, and the Pauli rotations that are left are gathered by their flip.
// Only such a group can conserve a count, as XX + YY does, and only if the angles of its other cases cancel
// for every value of the parameters.

#include "qnag/methods/subspace/moves.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "qnag/circuit/transform.h"
#include "qnag/lowering/gate_lowering.h"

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

// A frame C that can also follow the state C|0...0>, for its global phase. That is quick while few amplitudes
// are nonzero, as between the changes of basis around an excitation.
class PhasedFrame {
 public:
  using Product = WideFrame::Product;

  PhasedFrame(int qubits, bool follows_state) : frame_(qubits) {
    if (follows_state) state_[{}] = 1;
  }

  [[nodiscard]] WideFrame::Phased image(const Product& pauli) const { return frame_.image(pauli); }
  WideFrame take_frame() { return std::move(frame_); }

  /// Nothing unless it has been followed, and is one string of bits.
  [[nodiscard]] std::optional<Amplitude> phase() const {
    return state_.size() == 1 ? std::optional(state_.begin()->second) : std::nullopt;
  }

  void absorb_x(int qubit) {
    frame_.absorb_x(qubit);
    follow(
        [&](const WideMask& bits, Amplitude amplitude) { state_[bits ^ WideMask::only(qubit)] = amplitude; });
  }

  void absorb_cx(int control, int target) {
    frame_.absorb_cx(control, target);
    follow([&](const WideMask& bits, Amplitude amplitude) {
      state_[bits.has(control) ? bits ^ WideMask::only(target) : bits] = amplitude;
    });
  }

  void absorb_rotation(const WidePauli& pauli, int quarter_turns) {
    frame_.absorb_rotation(pauli, quarter_turns);
    const double half_angle = quarter_turns * std::numbers::pi / 4;
    follow([&](const WideMask& bits, Amplitude amplitude) {
      const int power = pauli.y_count() - 1 + (common_parity(pauli.z, bits) ? 2 : 0);
      state_[bits] += std::cos(half_angle) * amplitude;
      state_[bits ^ pauli.x] += std::sin(half_angle) * power_of_i(power) * amplitude;
    });
  }

 private:
  template <class Add>
  void follow(const Add& add) {
    constexpr std::size_t kMaxAmplitudes = 4096;
    if (state_.empty()) return;
    for (const auto& [bits, amplitude] : std::exchange(state_, {})) add(bits, amplitude);
    std::erase_if(state_, [](const auto& entry) { return std::norm(entry.second) < 1e-9; });
    if (state_.size() > kMaxAmplitudes) state_.clear();
  }

  WideFrame frame_;
  std::map<WideMask, Amplitude> state_;
};

class Gatherer {
 public:
  std::vector<Group> groups;
  bool may_conserve = true;

  Gatherer(int qubits, bool makes_groups) : qubits_(qubits), makes_groups_(makes_groups) {}

  void add(WidePauli pauli, AffineExpr angle) {
    const int flipped = common_count(pauli.x, pauli.x);
    may_conserve = may_conserve && flipped % 2 == 0 && flipped <= kMaxCaredQubits;
    if (!may_conserve || !makes_groups_) return;
    Group alone{{}, pauli.x};
    alone.members.push_back({std::move(pauli), std::move(angle)});
    if (!groups.empty() && !alone.care.empty() && groups.back().try_to_join(alone)) return;
    settle_last();
    groups.push_back(std::move(alone));
  }

  // The last group is whole, and joins an earlier one if it commutes with all that lie between.
  void settle_last() {
    for (std::size_t back = 2; back <= std::min<std::size_t>(groups.size(), 64 + qubits_); ++back) {
      Group& earlier = groups[groups.size() - back];
      if (earlier.try_to_join(groups.back())) return groups.pop_back();
      if (!earlier.commutes_with(groups.back())) return;
    }
  }

 private:
  int qubits_;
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
    const auto cancelled = std::ranges::remove_if(move.angle.terms, [&](const AffineExpr::Term& term) {
      return std::abs(term.weight) <= rounding[term.node];
    });
    move.angle.terms.erase(cancelled.begin(), cancelled.end());
    if (!move.angle.is_constant() || std::abs(move.angle.constant) > constant_rounding)
      moves.push_back(std::move(move));
  }
}

// A phase on qubits that never move is a global one.
void append_phases(Group& group, const WideMask& moving, ConservingCircuit& found) {
  for (Group::Member& member : group.members) member.pauli.z &= moving;
  std::ranges::stable_sort(group.members, {}, [](const Group::Member& member) { return member.pauli.z; });
  for (auto first = group.members.begin(); first != group.members.end();) {
    Move phase{{.signs = first->pauli.z}};
    for (; first != group.members.end() && first->pauli.z == phase.pattern.signs; ++first)
      phase.angle.add(first->angle, 1);
    const bool vanishes = phase.angle.is_constant() && std::abs(phase.angle.constant) < 1e-15;
    if (vanishes || (phase.pattern.signs.empty() && !found.phase)) continue;
    if (phase.pattern.signs.empty() && phase.angle.is_constant()) {
      *found.phase *= std::polar(1.0, -phase.angle.constant / 2);
    } else {
      found.moves.push_back(std::move(phase));
    }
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

std::optional<ConservingCircuit> gather_moves(const Circuit& circuit, bool keeps_phase, bool makes_groups) {
  Gatherer gatherer(circuit.qubits, makes_groups);
  PhasedFrame frame(circuit.qubits, keeps_phase);
  GateLowering lowering(
      circuit.angles, Framing::cliffords, keeps_phase, frame,
      [&](WidePauli pauli, AffineExpr angle, auto&&) { gatherer.add(std::move(pauli), std::move(angle)); });
  for (const Operation& operation : circuit.operations) {
    if (operation.width() > kMaxCaredQubits || !lowering.add(operation) || !gatherer.may_conserve)
      return std::nullopt;
  }
  gatherer.settle_last();
  ConservingCircuit found{.phase = frame.phase(), .frame = frame.take_frame()};
  for (int qubit = 0; qubit < circuit.qubits; ++qubit) {
    const auto image = found.frame.image(WidePauli::on('Z', qubit));
    if (!image.pauli.x.empty() || common_count(image.pauli.z, image.pauli.z) != 1) return std::nullopt;
    for_each_bit(image.pauli.z, [&](int stored) { found.stored_as.push_back(stored); });
    if (image.phase != 0) found.occupied ^= image.pauli.z;
  }
  WideMask moving;
  for (const Group& group : gatherer.groups) moving |= group.first().x;
  for (Group& group : gatherer.groups)
    group.first().x.empty() ? append_phases(group, moving, found) : append_cases(group, found.moves);
  delay_constant_phases(found.moves, circuit.qubits);
  auto sets = find_sets(found.moves, found.occupied, circuit.qubits);
  if (!sets) return std::nullopt;
  found.sets = std::move(*sets);
  return found;
}

}  // namespace

std::optional<ConservingCircuit> find_moves(const Circuit& circuit, bool keeps_phase) {
  // On a wide circuit the groups cost far more than the frame, which alone rules out most.
  if (circuit.qubits > kMaxPackedQubits && !gather_moves(circuit, false, false)) return std::nullopt;
  return gather_moves(circuit, keeps_phase, true);
}

}  // namespace qnag::subspace
