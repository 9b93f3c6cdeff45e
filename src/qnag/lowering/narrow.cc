#include "qnag/lowering/narrow.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "qnag/lowering/cone_finder.h"

namespace qnag {
namespace {

constexpr int kDropped = Output::kIdle;

// The new number of each qubit.
struct Numbering {
  std::vector<int> of;
  int count = 0;

  explicit Numbering(const std::vector<bool>& stays) {
    for (const bool it_stays : stays) of.push_back(it_stays ? count++ : kDropped);
  }
};

// Those that a gate or a channel touches, and if asked those that are only measured or reset.
std::vector<bool> active_qubits(const Cone& cone, int qubits, bool with_measured) {
  std::vector<bool> active(qubits);
  for (const Cone::Member& member : cone.members) {
    if (member.gate != nullptr) member.gate->for_each_qubit([&](int qubit) { active[qubit] = true; });
    if (member.event == nullptr || !(with_measured || member.event->is_noise())) continue;
    for (const int qubit : member.event->qubits) active[qubit] = true;
  }
  return active;
}

void mark_named_qubits(const Observable& observable, std::vector<bool>& marks) {
  for (const PauliTerm& term : observable.terms) {
    for (const PauliFactor& factor : term.pauli.factors) marks[factor.qubit] = true;
  }
}

// Of those that it names, the ones whose reading would be random even in |0>.
void mark_random_qubits(const Observable& observable, const ReadoutErrors& readout_errors,
                        std::vector<bool>& marks) {
  for (const PauliTerm& term : observable.terms) {
    for (const auto& [qubit, letter] : term.pauli.factors) {
      if (letter != 'Z' || readout_errors[qubit].of_zero > 0) marks[qubit] = true;
    }
  }
}

// A quick test that often shows the cone to have every qubit: each has a gate of its own that changes its
// factors.
bool turns_every_qubit(const Circuit& circuit, std::span<const PauliFactor> factors) {
  if (!circuit.events.empty()) return false;
  std::vector<Letters> unturned(circuit.qubits);
  for (const auto& [qubit, letter] : factors) unturned[qubit] |= letters_of(letter);
  if (std::ranges::count(unturned, 0) > 0) return false;
  int left = circuit.qubits;
  std::vector<QubitUse> uses;
  for (const Operation& operation : std::views::reverse(circuit.operations)) {
    if (operation.width() != 1) continue;
    list_uses(operation, uses);
    if (commute(uses[0].letters, unturned[uses[0].qubit])) continue;
    unturned[uses[0].qubit] = 0;
    if (--left == 0) return true;
  }
  return false;
}

void cut_to(const Cone& cone, bool keeps_bits, Circuit& circuit) {
  const std::vector<Operation> operations =
      std::exchange(circuit.operations, {});  // the cone points into these
  const std::vector<Event> events = std::exchange(circuit.events, {});
  append_cone(cone, keeps_bits, circuit);
}

void renumber(Circuit& circuit, const Numbering& numbering) {
  renumber_qubits(circuit, numbering.of, std::max(numbering.count, 1));
}

// A dropped qubit is in |0>, where X and Y average to 0.
void renumber(Observable& observable, const Numbering& numbering, const ReadoutErrors& readout_errors) {
  for (auto& [weight, product] : observable.terms) {
    for (auto& [qubit, letter] : product.factors) {
      const ReadoutError readout_error = readout_errors[qubit];
      qubit = numbering.of[qubit];
      if (qubit == kDropped) weight *= readout_error.offset() + (letter == 'Z' ? readout_error.scale() : 0);
    }
    std::erase_if(product.factors, [](const PauliFactor& factor) { return factor.qubit == kDropped; });
  }
}

}  // namespace

void renumber_qubits(Circuit& circuit, std::span<const int> numbers, int qubits) {
  for (Operation& operation : circuit.operations) operation.renumber(numbers);
  for (Event& event : circuit.events) {
    for (const int qubit : std::exchange(event.qubits, {})) event.qubits.push_back(numbers[qubit]);
  }
  circuit.qubits = qubits;
}

void merge_equal_angles(Circuit& circuit) {
  const std::vector<Expr> firsts = circuit.angles.merge_equal_nodes();
  for (Operation& operation : circuit.operations) {
    for (int i = 0; !firsts.empty() && operation.gate != nullptr && i < operation.gate->angles; ++i)
      operation.angles[i] = firsts[operation.angles[i]];
  }
}

bool narrow_to_readouts(Circuit& circuit, std::vector<Observable>& readouts, std::vector<Output>& outputs,
                        ReadoutErrors& readout_errors, RandomIdleQubits random_idle) {
  // So few cost less to keep than a second form of the circuit, for shots, would cost to compile.
  constexpr int kCheapQubits = 8;
  std::vector<PauliFactor> seen;
  for (const Output& output : outputs) {
    if (output.kind != Output::Kind::probabilities) return false;
    for (const int qubit : output.qubits) seen.push_back({qubit, 'Z'});
  }
  const std::size_t output_qubits = seen.size();
  for (const Observable& readout : readouts) {
    for (const PauliTerm& term : readout.terms)
      seen.insert(seen.end(), term.pauli.factors.begin(), term.pauli.factors.end());
  }
  if (turns_every_qubit(circuit, seen)) return false;
  ConeFinder finder(circuit);
  const Cone cone = finder.find(seen).value();
  std::vector<bool> active = active_qubits(cone, circuit.qubits, true);
  for (const auto& [qubit, letter] : std::span(seen).first(output_qubits))
    active[qubit] = active[qubit] || readout_errors[qubit].of_zero > 0;
  std::vector<bool> involved = active;
  for (const Observable& readout : readouts) mark_named_qubits(readout, involved);
  std::vector<bool> scattering = active;
  for (const Observable& readout : readouts) mark_random_qubits(readout, readout_errors, scattering);
  const bool is_cheap = std::ranges::count(involved, true) <= kCheapQubits;
  const bool averages = !is_cheap && random_idle == RandomIdleQubits::averaged;
  const Numbering numbering(is_cheap ? involved : averages ? active : scattering);
  if (numbering.count == circuit.qubits) return false;
  // A cone may end inside a gate that was spelled out, so it is cut only if that frees a qubit.
  const auto has_dropped_qubit = [&](const Operation& operation) {
    bool has_one = false;
    operation.for_each_qubit([&](int qubit) { has_one = has_one || numbering.of[qubit] == kDropped; });
    return has_one;
  };
  if (!circuit.events.empty() || std::ranges::any_of(circuit.operations, has_dropped_qubit))
    cut_to(cone, false, circuit);
  renumber(circuit, numbering);
  for (Observable& readout : readouts) renumber(readout, numbering, readout_errors);
  const ReadoutErrors written = std::exchange(readout_errors, {});
  for (std::size_t qubit = 0; qubit < numbering.of.size(); ++qubit) {
    if (numbering.of[qubit] != kDropped) readout_errors.set(numbering.of[qubit], written[qubit]);
  }
  for (Output& output : outputs) {
    for (int& qubit : output.qubits) qubit = numbering.of[qubit];
  }
  return averages && scattering != active;
}

void narrow_to_bits(Circuit& circuit) {
  ConeFinder finder(circuit, /*reads_bits=*/true);
  Cone cone = finder.find({}).value();
  Numbering numbering(active_qubits(cone, circuit.qubits, false));
  bool measures_idle = false;
  std::erase_if(cone.members, [&](const Cone::Member& member) {
    const Event* const event = member.event;
    if (event == nullptr || event->qubits.empty() || numbering.of[event->qubits.front()] != kDropped)
      return false;
    measures_idle = measures_idle || event->bit >= 0;
    return event->bit < 0;
  });
  if (measures_idle) std::ranges::replace(numbering.of, kDropped, numbering.count++);
  if (numbering.count == circuit.qubits) return;
  cut_to(cone, true, circuit);
  renumber(circuit, numbering);
}

std::vector<int> drop_idle_qubits(Circuit& circuit) {
  std::vector<bool> active(circuit.qubits);
  for (const Operation& operation : circuit.operations)
    operation.for_each_qubit([&](int qubit) { active[qubit] = true; });
  const Numbering numbering(active);
  circuit.events.clear();
  renumber(circuit, numbering);
  std::vector<int> old_numbers(circuit.qubits);
  for (int qubit = 0; qubit < std::ssize(numbering.of); ++qubit) {
    if (numbering.of[qubit] != kDropped) old_numbers[numbering.of[qubit]] = qubit;
  }
  return old_numbers;
}

Observable without_gaps(Observable observable) {
  std::vector<bool> named(observable.qubits());
  mark_named_qubits(observable, named);
  renumber(observable, Numbering(named), {});
  return observable;
}

}  // namespace qnag
