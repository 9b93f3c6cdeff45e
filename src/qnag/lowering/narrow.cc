#include "qnag/lowering/narrow.h"

#include <algorithm>
#include <utility>

#include "qnag/lowering/light_cone.h"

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

std::vector<bool> active_qubits(const Circuit& circuit, const Selection& needed) {
  std::vector<bool> active(circuit.qubits);
  for (std::size_t i = 0; i < circuit.operations.size(); ++i) {
    if (needed.operations[i]) circuit.operations[i].for_each_qubit([&](int qubit) { active[qubit] = true; });
  }
  for (std::size_t i = 0; i < circuit.events.size(); ++i) {
    if (!needed.events[i] || !circuit.events[i].is_noise()) continue;
    for (const int qubit : circuit.events[i].qubits) active[qubit] = true;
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

// Returns, for each old index and the end, how many items before it are left.
template <class Item>
std::vector<std::size_t> keep(std::vector<Item>& items, const std::vector<bool>& needed) {
  std::vector<Item> kept;
  std::vector<std::size_t> before = {0};
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (needed[i]) kept.push_back(std::move(items[i]));
    before.push_back(kept.size());
  }
  items = std::move(kept);
  return before;
}

void renumber(Circuit& circuit, const Selection& needed, const Numbering& numbering) {
  const std::vector<std::size_t> operations_before = keep(circuit.operations, needed.operations);
  const std::vector<std::size_t> events_before = keep(circuit.events, needed.events);
  for (Operation& operation : circuit.operations) operation.renumber(numbering.of);
  for (Event& event : circuit.events) {
    FewQubits qubits;
    for (const int qubit : event.qubits) qubits.push_back(numbering.of[qubit]);
    event.qubits = qubits;
    event.position = operations_before[event.position];
    event.skip_to_position = operations_before[event.skip_to_position];
    event.skip_to_event = events_before[event.skip_to_event];
  }
  circuit.qubits = std::max(numbering.count, 1);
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

bool narrow_to_readouts(Circuit& circuit, std::vector<Observable>& readouts, std::vector<Output>& outputs,
                        ReadoutErrors& readout_errors, RandomIdleQubits random_idle) {
  // So few cost less to keep than a second form of the circuit, for shots, would cost to compile.
  constexpr int kCheapQubits = 8;
  std::vector<Observable> seen = readouts;
  for (const Output& readout : outputs) {
    if (readout.kind != Output::Kind::probabilities) return false;
    for (const int qubit : readout.qubits) seen.push_back(Observable::z(qubit));
  }
  const Selection needed = light_cone(circuit, seen);
  std::vector<bool> active = active_qubits(circuit, needed);
  for (std::size_t i = 0; i < circuit.events.size(); ++i) {
    for (const int qubit : circuit.events[i].qubits) active[qubit] = active[qubit] || needed.events[i];
  }
  std::vector<bool> involved = active;
  for (const Observable& readout : readouts) mark_named_qubits(readout, involved);
  std::vector<bool> scattering = active;
  for (const Observable& readout : readouts) mark_random_qubits(readout, readout_errors, scattering);
  const bool is_cheap = std::ranges::count(involved, true) <= kCheapQubits;
  const bool averages = !is_cheap && random_idle == RandomIdleQubits::averaged;
  const Numbering numbering(is_cheap ? involved : averages ? active : scattering);
  if (numbering.count == circuit.qubits) return false;
  renumber(circuit, needed, numbering);
  for (Observable& readout : readouts) renumber(readout, numbering, readout_errors);
  const ReadoutErrors written = std::exchange(readout_errors, {});
  for (std::size_t qubit = 0; qubit < numbering.of.size(); ++qubit) {
    if (numbering.of[qubit] != kDropped) readout_errors.set(numbering.of[qubit], written[qubit]);
  }
  for (Output& readout : outputs) {
    for (int& qubit : readout.qubits) qubit = numbering.of[qubit];
  }
  return averages && scattering != active;
}

void narrow_to_bits(Circuit& circuit) {
  Selection needed = light_cone_of_bits(circuit);
  Numbering numbering(active_qubits(circuit, needed));
  bool measures_idle = false;
  for (std::size_t i = 0; i < circuit.events.size(); ++i) {
    const Event& event = circuit.events[i];
    if (event.qubits.empty() || numbering.of[event.qubits.front()] != kDropped) continue;
    needed.events[i] = event.bit >= 0;
    measures_idle = measures_idle || event.bit >= 0;
  }
  if (measures_idle) std::ranges::replace(numbering.of, kDropped, numbering.count++);
  if (numbering.count < circuit.qubits) renumber(circuit, needed, numbering);
}

std::vector<int> drop_idle_qubits(Circuit& circuit) {
  const Selection gates{std::vector<bool>(circuit.operations.size(), true),
                        std::vector<bool>(circuit.events.size(), false)};
  const Numbering numbering(active_qubits(circuit, gates));
  renumber(circuit, gates, numbering);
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
