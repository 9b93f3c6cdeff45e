#include "qnag/circuit/circuit.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/channel.h"
#include "qnag/circuit/transform.h"

namespace qnag {

namespace {

const Event* first_dynamic_event(const Circuit& circuit) {
  const std::vector<bool> final = final_measurements(circuit);
  for (std::size_t i = 0; i < final.size(); ++i) {
    const Event& event = circuit.events[i];
    if (!final[i] && !event.is_noise() && !event.is_passive()) return &event;
  }
  return nullptr;
}

// Copies of a circuit share their transforms, so one that is to change is replaced.
Transform& own_transform(Operation& operation) {
  const auto copy = std::make_shared<Transform>(*operation.transform);
  operation.transform = copy;
  return *copy;
}

}  // namespace

FewQubits::FewQubits(std::span<const int> qubits) {
  for (const int qubit : qubits) push_back(qubit);
}

Mask FewQubits::mask() const {
  Mask mask = 0;
  for (const int qubit : *this) mask |= bit(qubit);
  return mask;
}

Block block_under(std::span<const ControlQubit> controls, Block block) {
  block.name.insert(0, controls.size(), 'c');
  block.qubits.insert(block.qubits.begin(), controls.size(), 0);
  std::ranges::transform(controls, block.qubits.begin(), &ControlQubit::qubit);
  return block;
}

std::span<const int> Operation::targets() const {
  return transform ? std::span(transform->qubits) : std::span(qubits).first(gate->qubits());
}

std::span<const Expr> Operation::all_angles() const {
  return transform ? std::span(transform->angles) : std::span(angles).first(gate->angles);
}

std::vector<int> Operation::touched() const {
  std::vector<int> all;
  for_each_qubit([&](int qubit) { all.push_back(qubit); });
  std::ranges::sort(all);
  return all;
}

std::vector<int> Operation::controls_with(bool value) const {
  std::vector<int> found;
  for (const ControlQubit& control : controls) {
    if (control.value == value) found.push_back(control.qubit);
  }
  std::ranges::sort(found);
  return found;
}

void Operation::renumber(std::span<const int> numbers) {
  for (int& qubit :
       transform ? std::span(own_transform(*this).qubits) : std::span(qubits).first(gate->qubits()))
    qubit = numbers[qubit];
  for (ControlQubit& control : controls) control.qubit = numbers[control.qubit];
  block.reset();
}

bool Condition::holds(std::string_view bits) const {
  const auto part_holds = [&](const Condition& part) { return part.holds(bits); };
  if (join != Join::none)
    return join == Join::all ? std::ranges::all_of(parts, part_holds)
                             : std::ranges::any_of(parts, part_holds);
  bool matches = width >= 64 || value < bit(width);
  for (int i = 0; i < width; ++i)
    matches = matches && (bits[first + i] == '1') == (i < 64 && (value & bit(i)) != 0);
  return matches == equal;
}

void Condition::negate() {
  equal = !equal;
  if (join != Join::none) join = join == Join::all ? Join::any : Join::all;
  for (Condition& part : parts) part.negate();
}

void Condition::for_each_bit(const std::function<void(int)>& visit) const {
  for (const Condition& part : parts) part.for_each_bit(visit);
  for (int i = 0; i < width && join == Join::none; ++i) visit(first + i);
}

Circuit::Circuit(int qubit_count) : qubits(qubit_count) {
  if (qubits < 1 || qubits > kMaxQubits) {
    reject("a circuit has from 1 to {} qubits, not {}", kMaxQubits, qubits);
  }
}

Expr Circuit::add_input(std::string name) {
  inputs.push_back(std::move(name));
  return angles.variable(static_cast<std::uint32_t>(inputs.size() - 1));
}

Operation& Circuit::add(std::string_view gate, const std::vector<int>& on, const std::vector<Expr>& by) {
  Operation operation{.gate = find_gate(gate)};
  if (operation.gate == nullptr) reject("there is no gate {}", quote(gate));
  if (std::ssize(on) != operation.gate->qubits() || std::ssize(by) != operation.gate->angles) {
    reject("{} takes {} and {}, not {} and {}", gate, counted(operation.gate->qubits(), "qubit"),
           counted(operation.gate->angles, "angle"), on.size(), by.size());
  }
  for (std::size_t i = 0; i < on.size(); ++i) {
    if (on[i] < 0 || on[i] >= qubits) {
      reject("{} acts on qubit {}, but this circuit has qubits 0 to {}", gate, on[i], qubits - 1);
    }
    if (std::ranges::count(on, on[i]) > 1) reject("{} is given qubit {} twice", gate, on[i]);
    operation.qubits[i] = on[i];
  }
  for (std::size_t i = 0; i < by.size(); ++i) {
    if (by[i] >= angles.size()) reject("an angle of {} is not an expression of this circuit", gate);
    operation.angles[i] = by[i];
  }
  return operations.emplace_back(operation);
}

Event& Circuit::add_event(Event::Kind kind, const FewQubits& on) {
  for (const int qubit : on) {
    if (qubit < 0 || qubit >= qubits)
      reject("qubit {} is not in this circuit, which has qubits 0 to {}", qubit, qubits - 1);
  }
  return events.emplace_back(Event{.kind = kind, .position = operations.size(), .qubits = on});
}

void Circuit::add_channel(std::shared_ptr<const Channel> channel, const FewQubits& on) {
  if (std::cmp_not_equal(channel->qubits, on.size()))
    reject("a channel of {} is given {}", counted(channel->qubits, "qubit"), on.size());
  add_event(Event::Kind::channel, on).channel = std::move(channel);
}

std::size_t Circuit::begin_skip(const std::optional<Condition>& condition) {
  add_event(condition ? Event::Kind::skip_unless : Event::Kind::skip, {}).condition =
      condition.value_or(Condition{});
  return events.size() - 1;
}

void Circuit::end_skip(std::size_t begun) {
  events.at(begun).skip_to_position = operations.size();
  events.at(begun).skip_to_event = events.size();
}

void Circuit::mark_block(std::size_t first, Block block) {
  if (operations.size() == first) {
    if (block.qubits.empty() || block.qubits.size() > 2) return;
    // An empty gate may still have noise, so it needs an operation to end with.
    add("id", {block.qubits.front()}).block = std::make_shared<const Block>(Block{.is_standard = true});
  }
  block.size = operations.size() - first;
  block.inner = std::move(operations.back().block);
  operations.back().block = std::make_shared<const Block>(std::move(block));
}

int Circuit::bits() const {
  int count = 0;
  for (const BitRegister& each : registers) count += each.size;
  return count;
}

bool Circuit::has_noise() const { return std::ranges::any_of(events, &Event::is_noise); }

bool Circuit::has_trained_noise() const {
  return std::ranges::any_of(events, [](const Event& event) { return !event.trained_transfer.empty(); });
}

std::vector<bool> final_measurements(const Circuit& circuit) {
  const std::vector<Event>& events = circuit.events;
  std::vector<bool> conditional(events.size());
  for (std::size_t i = 0, until = 0; i < events.size(); ++i) {
    conditional[i] = i < until;
    until = std::max(until, events[i].skip_to_event);
  }
  std::vector<bool> final(events.size());
  std::vector<bool> used_later(circuit.qubits);
  const auto use = [&](int qubit) { used_later[qubit] = true; };
  std::set<int> bits_used_later;
  std::size_t position = circuit.operations.size();
  for (std::size_t i = events.size(); i-- > 0;) {
    const Event& event = events[i];
    while (position > event.position) circuit.operations[--position].for_each_qubit(use);
    final[i] = event.kind == Event::Kind::measure && !conditional[i] && !used_later[event.qubits.front()] &&
               !bits_used_later.contains(event.bit);
    if (final[i] || event.is_passive()) continue;
    std::ranges::for_each(event.qubits, use);
    if (event.bit >= 0) bits_used_later.insert(event.bit);
    if (event.kind == Event::Kind::skip_unless)
      event.condition.for_each_bit([&](int tested) { bits_used_later.insert(tested); });
  }
  return final;
}

bool is_static(const Circuit& circuit) { return first_dynamic_event(circuit) == nullptr; }

void require_static(const Circuit& circuit, std::string_view what) {
  const Event* const found = first_dynamic_event(circuit);
  if (found == nullptr) return;
  const Event& event = *found;
  const char* const cause = event.kind == Event::Kind::measure ? "a mid-circuit measurement"
                            : event.kind == Event::Kind::reset ? "a reset"
                                                               : "a condition (if)";
  reject("{}{}: {} leaves the circuit with no single final state, so it has no {}", circuit.source,
         event.line > 0 ? fmt::format(":{}", event.line) : "", cause, what);
}

Circuit substitute_inputs(const Circuit& circuit, std::vector<std::string> inputs,
                          const std::function<Expr(ExprGraph&, std::uint32_t)>& replacement) {
  Circuit result = circuit;
  result.inputs = std::move(inputs);
  result.angles = {};
  std::vector<Expr> roots;
  for (const Operation& operation : circuit.operations)
    std::ranges::copy(operation.all_angles(), std::back_inserter(roots));
  for (const Event& event : circuit.events)
    std::ranges::copy(event.trained_transfer, std::back_inserter(roots));
  const std::vector<Expr> copies = result.angles.import(
      circuit.angles, roots, [&](std::uint32_t input) { return replacement(result.angles, input); });
  auto copy = copies.begin();
  for (Operation& operation : result.operations) {
    const std::size_t count = operation.all_angles().size();
    Expr* const angles =
        operation.transform ? own_transform(operation).angles.data() : operation.angles.data();
    for (std::size_t i = 0; i < count; ++i) angles[i] = *copy++;
  }
  for (Event& event : result.events) {
    for (Expr& entry : event.trained_transfer) entry = *copy++;
  }
  return result;
}

Circuit bind_inputs(const Circuit& circuit, std::span<const double> values) {
  if (values.size() != circuit.inputs.size()) {
    reject("the circuit has {}, but {} were given", counted(circuit.inputs.size(), "input"),
           counted(values.size(), "value"));
  }
  Circuit bound = substitute_inputs(
      circuit, {}, [&](ExprGraph& graph, std::uint32_t input) { return graph.constant(values[input]); });
  for (const Operation& operation : bound.operations) {
    for (const Expr angle : operation.all_angles()) {
      if (std::isfinite(bound.angles[angle].value)) continue;
      reject("{}:{}: an angle of {} is not a finite number at these values", circuit.source, operation.line,
             operation.transform ? operation.transform->name() : operation.gate->name);
    }
  }
  for (Event& event : bound.events) {
    if (event.trained_transfer.empty()) continue;
    Vector entries;
    for (const Expr entry : std::exchange(event.trained_transfer, {}))
      entries.push_back(bound.angles[entry].value);
    event.channel =
        std::make_shared<const Channel>(Channel{static_cast<int>(event.qubits.size()), std::move(entries)});
  }
  return bound;
}

}  // namespace qnag
