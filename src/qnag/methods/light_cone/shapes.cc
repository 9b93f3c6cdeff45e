#include "qnag/methods/light_cone/shapes.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "qnag/base/interrupt.h"
#include "qnag/circuit/channel.h"
#include "qnag/lowering/cone_finder.h"
#include "qnag/lowering/dynamic.h"
#include "qnag/lowering/narrow.h"
#include "qnag/pauli/frame.h"

namespace qnag::cones {
namespace {

struct Term {
  const PauliTerm* written = nullptr;
  std::size_t readout = 0;
};

// Terms that are read from one cone. The first names every qubit that the others do.
struct Group {
  std::vector<Term> terms;
  std::vector<PauliFactor> factors;  // of them all
  Cone cone;
};

bool names_all_qubits(const PauliProduct& wider, const PauliProduct& other) {
  return std::ranges::includes(wider.factors, other.factors, {}, &PauliFactor::qubit, &PauliFactor::qubit);
}

// A term joins a group if that widens neither's cone, as X joins ZZ on a chain.
std::optional<std::vector<Group>> group_terms(std::vector<Term> terms, ConeFinder& finder, int qubits,
                                              int max_qubits, Budget budget) {
  constexpr std::size_t kMaxTerms = 16;
  constexpr std::size_t kGroupsTried = 8;
  constexpr int kMaxWholeQubits = 15;  // a wider cone may well run without a whole state
  std::ranges::stable_sort(terms, std::greater(),
                           [](const Term& term) { return term.written->pauli.factors.size(); });
  std::vector<Group> groups;
  std::vector<std::vector<std::size_t>> groups_on(qubits);
  for (const Term& term : terms) {
    abandon_if_overdue();
    const PauliProduct& pauli = term.written->pauli;
    std::optional<Cone> alone = finder.find(pauli.factors, max_qubits);
    if (!alone) return std::nullopt;
    const auto gates = static_cast<double>(alone->members.size());
    budget.cycles -= gates * budget.a_gate;
    if (budget.cycles < 0) return std::nullopt;
    const auto try_to_join = [&](std::size_t number) {
      Group& group = groups[number];
      if (group.terms.size() == kMaxTerms || !names_all_qubits(group.terms[0].written->pauli, pauli))
        return false;
      std::vector<PauliFactor> factors = group.factors;
      factors.insert(factors.end(), pauli.factors.begin(), pauli.factors.end());
      std::optional<Cone> joint = finder.find(factors, std::max(group.cone.qubits, alone->qubits));
      if (!joint) return false;
      group.terms.push_back(term);
      group.factors = std::move(factors);
      group.cone = std::move(*joint);
      return true;
    };
    const std::span near(groups_on[pauli.factors[0].qubit]);
    const std::span latest = near.last(std::min(near.size(), kGroupsTried));
    if (std::any_of(latest.rbegin(), latest.rend(), try_to_join)) continue;
    budget.cycles -= std::ldexp(gates * budget.an_amplitude, std::min(alone->qubits, kMaxWholeQubits));
    for (const PauliFactor& factor : pauli.factors) groups_on[factor.qubit].push_back(groups.size());
    groups.push_back({{term}, pauli.factors, std::move(*alone)});
  }
  return budget.cycles < 0 ? std::nullopt : std::optional(std::move(groups));
}

// Writes each cone with its qubits numbered as they are met from the end, so that equal shapes are written
// alike.
class Sorter {
 public:
  Sorter(const CircuitTask& task, const ReadoutErrors& errors, Shapes& found)
      : task_(task),
        errors_(errors),
        found_(found),
        local_(task.circuit.qubits, kUnmet),
        angle_of_(task.circuit.angles.size(), kUnknown) {
    for (const char* const name : {"rxx", "ryy", "rzz", "cz", "cp", "swap"})
      symmetric_.push_back(find_gate(name));
  }

  void add(Group& group) {
    for (const PauliFactor& factor : group.factors) meet(factor.qubit);
    std::vector<std::int64_t> key;
    std::vector<std::uint32_t> angles;
    if (group.cone.has_conditions) {  // it must keep its order, so it is a shape of its own
      key.push_back(-3 - std::ssize(found_.shapes));
    } else {
      put_in_order(group.cone.members);
      std::ranges::reverse(group.cone.members);
      for (const Cone::Member& member : group.cone.members)
        member.gate == nullptr ? describe_noise(member, key) : describe(*member.gate, key, angles);
    }
    for (const Term& term : group.terms) {
      key.push_back(-1);
      for (const auto& [qubit, letter] : term.written->pauli.factors) {
        const auto [of_zero, of_one] = errors_[qubit];
        key.insert(key.end(), {local_[qubit], letter, std::bit_cast<std::int64_t>(of_zero),
                               std::bit_cast<std::int64_t>(of_one)});
      }
    }
    const auto [known, is_new] = known_.try_emplace(std::move(key), Known{found_.shapes.size()});
    if (is_new) found_.shapes.push_back({task_of(group, angles)});
    Shape& shape = found_.shapes[known->second.shape];
    const auto [row, is_new_row] = known->second.rows.try_emplace(angles, shape.rows.size());
    if (is_new_row) shape.rows.push_back({std::move(angles)});
    std::get<Values>(shape.task->wanted).usage.rows = shape.rows.size();
    for (std::size_t i = 0; i < group.terms.size(); ++i)
      add_share(shape.rows[row->second].shares,
                {i, group.terms[i].readout, group.terms[i].written->weight, found_.cones.size()},
                group.terms.size());
    for (const int qubit : found_.cones.emplace_back(std::exchange(met_, {}))) local_[qubit] = kUnmet;
  }

 private:
  static constexpr int kUnmet = INT_MAX;
  static constexpr std::int64_t kUnknown = INT64_MAX;

  struct Known {
    std::size_t shape = 0;
    std::map<std::vector<std::uint32_t>, std::size_t> rows;
  };

  static void add_share(std::vector<Share>& shares, const Share& share, std::size_t look_back) {
    for (Share& earlier : std::span(shares).last(std::min(look_back, shares.size()))) {
      if (earlier.term != share.term || earlier.readout != share.readout) continue;
      earlier.weight += share.weight;
      return;
    }
    shares.push_back(share);
  }

  void meet(int qubit) {
    if (local_[qubit] != kUnmet) return;
    local_[qubit] = static_cast<int>(met_.size());
    met_.push_back(qubit);
  }

  [[nodiscard]] std::array<int, kMaxGateQubits> local_targets(const Operation& gate) const {
    std::array<int, kMaxGateQubits> targets{};
    std::ranges::transform(gate.targets(), targets.begin(), [&](int qubit) { return local_[qubit]; });
    if (targets[0] > targets[1] && std::ranges::find(symmetric_, gate.gate) != symmetric_.end())
      std::swap(targets[0], targets[1]);
    return targets;
  }

  void put_in_order(std::vector<Cone::Member>& members) {
    using Rank = std::pair<const Gate*, std::array<int, kMaxGateQubits>>;
    std::ranges::stable_sort(members, {}, &Cone::Member::depth);
    for (auto first = members.begin(); first != members.end();) {
      const auto end = std::ranges::upper_bound(first, members.end(), first->depth, {}, &Cone::Member::depth);
      std::ranges::stable_sort(first, end, {}, [&](const Cone::Member& member) {
        if (member.gate == nullptr) return Rank(nullptr, {local_[member.event_qubits.front()]});
        return Rank(member.gate->gate, local_targets(*member.gate));
      });
      for (; first != end; ++first) {
        if (first->gate != nullptr) first->gate->for_each_qubit([&](int qubit) { meet(qubit); });
        for (const int qubit : first->event_qubits) meet(qubit);
      }
    }
  }

  // Its place in the list of angles. A multiple of pi / 2 belongs to the shape, whose frame takes it, and
  // gives a negative number.
  std::int64_t angle_of(Expr angle) {
    if (angle_of_[angle] != kUnknown) return angle_of_[angle];
    const AffineExpr affine = task_.circuit.angles.affine(angle);
    if (affine.is_constant() && quarter_turns(affine.constant))
      return angle_of_[angle] =
                 fixed_angles_.try_emplace(affine.constant, -1 - std::ssize(fixed_angles_)).first->second;
    const auto [entry, is_new] = angles_.try_emplace(affine, found_.angles.size());
    if (is_new) found_.angles.push_back(affine);
    return angle_of_[angle] = entry->second;
  }

  [[nodiscard]] FewQubits local_qubits(const Cone::Member& noise) const {
    FewQubits qubits;
    for (const int qubit : noise.event_qubits) qubits.push_back(local_[qubit]);
    return qubits;
  }

  // Its channel, or the part on its one qubit that matters. Equal ones are one object.
  const std::shared_ptr<const Channel>& channel_of(const Cone::Member& member) {
    const Event& noise = *member.event;
    if (member.is_unread) return qnag::channel_of(Event::Kind::measure);
    const int part = member.event_qubits.size() == noise.qubits.size()     ? -1
                     : member.event_qubits.front() == noise.qubits.front() ? 0
                                                                           : 1;
    std::shared_ptr<const Channel>& known = channel_parts_[{noise.channel.get(), part}];
    if (known) return known;
    const auto own = part < 0 ? noise.channel : std::make_shared<const Channel>(noise.channel->part_on(part));
    return known = distinct_channels_.try_emplace(own->transfer, own).first->second;
  }

  void describe_noise(const Cone::Member& member, std::vector<std::int64_t>& key) {
    const FewQubits qubits = local_qubits(member);
    key.insert(key.end(), {-2, reinterpret_cast<std::intptr_t>(channel_of(member).get())});
    key.insert(key.end(), qubits.begin(), qubits.end());
  }

  void describe(const Operation& gate, std::vector<std::int64_t>& key, std::vector<std::uint32_t>& angles) {
    key.insert(key.end(), {gate.gate - gate_table().data(), gate.inverse ? 1 : 0, std::ssize(gate.controls)});
    std::ranges::copy_n(local_targets(gate).begin(), gate.gate->qubits(), std::back_inserter(key));
    for (const auto& [qubit, value] : gate.controls) key.insert(key.end(), {local_[qubit], value ? 1 : 0});
    for (const Expr angle : gate.all_angles()) {
      const std::int64_t place = angle_of(angle);
      key.push_back(std::min<std::int64_t>(place, 0));
      if (place >= 0) angles.push_back(static_cast<std::uint32_t>(place));
    }
  }

  Circuit circuit_of(const Cone& cone) {
    Circuit circuit(cone.has_conditions ? task_.circuit.qubits : cone.qubits);
    if (cone.has_conditions) {  // it is written on the task's qubits, and then numbered anew
      circuit.registers = task_.circuit.registers;
      append_cone(cone, false, circuit);
      for (const Operation& gate : circuit.operations) gate.for_each_qubit([&](int qubit) { meet(qubit); });
      for (const Event& event : circuit.events)
        std::ranges::for_each(event.qubits, [&](int qubit) { meet(qubit); });
      renumber_qubits(circuit, local_, static_cast<int>(met_.size()));
      return circuit;
    }
    for (const Cone::Member& member : cone.members) {
      if (member.gate == nullptr) circuit.add_channel(channel_of(member), local_qubits(member));
      if (member.gate != nullptr) circuit.operations.emplace_back(*member.gate).renumber(local_);
    }
    return circuit;
  }

  // `angles` gets the place of each input's.
  std::shared_ptr<CircuitTask> task_of(const Group& group, std::vector<std::uint32_t>& angles) {
    Circuit circuit = circuit_of(group.cone);
    circuit.source = task_.circuit.source;
    angles.clear();
    for (Operation& gate : circuit.operations) {
      for (Expr& angle : std::span(gate.angles).first(gate.all_angles().size())) {
        const std::int64_t place = angle_of(angle);
        if (place >= 0) angles.push_back(static_cast<std::uint32_t>(place));
        angle = place < 0 ? circuit.angles.constant(task_.circuit.angles.affine(angle).constant)
                          : circuit.add_input(fmt::format("a{}", circuit.inputs.size()));
      }
    }
    ReadoutErrors readout_errors;
    for (const PauliFactor& factor : group.factors)
      readout_errors.set(local_[factor.qubit], errors_[factor.qubit]);
    Values wanted{.usage = {circuit.inputs.size(), 1,
                            task_.values() != nullptr && task_.values()->usage.with_gradient}};
    for (const Term& term : group.terms) {
      PauliProduct pauli = term.written->pauli;
      for (PauliFactor& factor : pauli.factors) factor.qubit = local_[factor.qubit];
      std::ranges::sort(pauli.factors);
      wanted.readouts.push_back({{{1, std::move(pauli)}}});
    }
    return std::make_shared<CircuitTask>(
        CircuitTask{std::move(circuit), std::move(wanted), std::move(readout_errors), task_.precision});
  }

  const CircuitTask& task_;
  const ReadoutErrors& errors_;
  Shapes& found_;
  std::vector<const Gate*> symmetric_;
  std::vector<int> local_;  // each qubit's number in the present cone
  std::vector<int> met_;
  std::vector<std::int64_t> angle_of_;  // by node
  std::map<AffineExpr, std::int64_t> angles_;
  std::map<double, std::int64_t> fixed_angles_;
  std::map<std::pair<const Channel*, int>, std::shared_ptr<const Channel>> channel_parts_;
  std::map<Vector, std::shared_ptr<const Channel>> distinct_channels_;
  std::map<std::vector<std::int64_t>, Known> known_;
};

// A low guess at the cycles of all shapes, from those of the first cones. Later cones more often repeat a
// shape, so they count half, and the dearest shape is taken to be an exception.
struct Forecast {
  std::size_t cones = 0;
  double sum = 0;
  double dearest = 0;

  void add(double cycles) {
    sum += cycles;
    dearest = std::max(dearest, cycles);
  }

  [[nodiscard]] double after(std::size_t seen) const {
    constexpr std::size_t kMinSeen = 4;
    const double left_for_each_seen = static_cast<double>(cones - seen) / static_cast<double>(seen);
    return sum + (seen < kMinSeen ? 0 : (sum - dearest) * left_for_each_seen / 2);
  }
};

}  // namespace

std::optional<Shapes> find_shapes(const CircuitTask& task, std::span<const Observable> readouts,
                                  const ReadoutErrors& errors, const Chooser& chooser, const Budget& budget,
                                  int max_qubits) {
  Shapes found{.constants = Vector(readouts.size())};
  std::vector<Term> terms;
  for (std::size_t readout = 0; readout < readouts.size(); ++readout) {
    for (const PauliTerm& term : readouts[readout].terms) {
      if (term.pauli.factors.empty()) found.constants[readout] += term.weight;
      if (!term.pauli.factors.empty() && term.weight != 0) terms.push_back({&term, readout});
    }
  }
  ConeFinder finder(task.circuit);
  std::optional<std::vector<Group>> groups =
      group_terms(std::move(terms), finder, task.circuit.qubits,
                  why_not_pure(task.circuit) ? kMaxPackedQubits : max_qubits, budget);
  if (!groups) return std::nullopt;
  Sorter sorter(task, errors, found);
  const auto finds_method = [&](Shape& shape) {
    shape.choice = chooser.for_part(shape.task);
    return shape.choice.method != nullptr;
  };
  Forecast forecast{groups->size()};
  for (Group& group : *groups) {
    const std::size_t known = found.shapes.size();
    found.gates += static_cast<double>(group.cone.members.size());
    sorter.add(group);
    if (found.shapes.size() == known) continue;
    // A mixed cone may be refused, which ends the search. A pure one is assessed now only for the budget.
    Shape& added = found.shapes.back();
    const bool is_pure = added.task->circuit.events.empty();
    if (is_pure && added.task->circuit.qubits > max_qubits) return std::nullopt;
    if (is_pure && budget.cycles == HUGE_VAL) continue;
    if (!finds_method(added)) return std::nullopt;
    forecast.add(job_cycles(task, added.choice.cost));
    if (forecast.after(found.cones.size()) > budget.cycles) return std::nullopt;
  }
  // The method of a pure cone depends on its rows.
  const auto has_method = [&](Shape& shape) {
    const bool is_final = shape.rows.size() == 1 || !shape.task->circuit.events.empty();
    return (is_final && shape.choice.method != nullptr) || finds_method(shape);
  };
  return std::ranges::all_of(found.shapes, has_method) ? std::optional(std::move(found)) : std::nullopt;
}

Cost cost_of(const Shapes& found, double runs) {
  static constexpr Rate kShape{"light-cone: a shape", 130};
  static constexpr Rate kAngle{"light-cone: an angle of a row", 32};
  constexpr double kLanes = 8;
  Cost cost = cost_of_search(static_cast<double>(found.cones.size()), found.gates);
  for (const Shape& shape : found.shapes) {
    const Cost& row = shape.choice.cost;
    const auto rows = static_cast<double>(shape.rows.size());
    const bool has_rows_in_lanes = rows > 1 && shape.task->circuit.events.empty() && row.bytes <= 1e5;
    cost.add(kShape, runs);
    cost.add(kAngle, runs * rows * static_cast<double>(shape.task->circuit.inputs.size()));
    cost.add_part(row, runs * (has_rows_in_lanes ? std::max(rows, kLanes) : rows));
    cost.bytes = std::max(cost.bytes, row.bytes);
  }
  return cost;
}

Cost cost_of_search(double cones, double gates) {
  static constexpr Rate kCone{"light-cone: finding a cone", 26, Paid::once};
  static constexpr Rate kGate{"light-cone: finding a gate of a cone", 1600, Paid::once};
  Cost cost;
  cost.add(kCone, cones);
  cost.add(kGate, gates);
  return cost;
}

}  // namespace qnag::cones
