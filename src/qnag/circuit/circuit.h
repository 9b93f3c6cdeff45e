#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/base/bits.h"
#include "qnag/circuit/gates.h"
#include "qnag/expr/graph.h"

namespace qnag {

constexpr int kMaxQubits = 100'000;
constexpr int kMaxGateQubits = 5;

/// No qubit, one or two, in the order given.
class FewQubits {
 public:
  FewQubits() = default;
  FewQubits(std::initializer_list<int> qubits) : FewQubits(std::span(qubits)) {}
  explicit FewQubits(std::span<const int> qubits);

  void push_back(int qubit) { qubits_.at(size_++) = qubit; }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] int front() const { return qubits_[0]; }
  [[nodiscard]] int back() const { return qubits_[size_ - 1]; }
  [[nodiscard]] const int* begin() const { return qubits_.data(); }
  [[nodiscard]] const int* end() const { return qubits_.data() + size_; }

  /// In a circuit of at most kMaxPackedQubits.
  [[nodiscard]] Mask mask() const;

  auto operator<=>(const FewQubits&) const = default;

 private:
  std::array<int, 2> qubits_{};
  std::uint8_t size_ = 0;
};

struct ControlQubit {
  int qubit = 0;
  bool value = true;  ///< that it must have for the gate to act
};

/// Operations in a row that were written as one gate. Only noise depends on it.
struct Block {
  std::string name;
  std::string label;         ///< Qiskit's, which stands in for the name
  std::vector<int> qubits;   ///< controls come first. With none, it gets no noise
  bool is_standard = false;  ///< a device's instruction, whose definition is not what runs
  std::string axis;          ///< if it is a Pauli rotation between CX gates, the letter of each qubit
  std::size_t size = 1;      ///< in operations
  std::shared_ptr<const Block> inner;  ///< the next one inside it that ends where it does
};

/// The same gate with these controls, each of which puts a "c" before its name.
Block block_under(std::span<const ControlQubit> controls, Block block);

struct Channel;
struct Transform;

/// A gate or, in its place, a transform (`circuit/transform.h`), which has its own qubits and angles.
struct Operation {
  const Gate* gate = nullptr;
  std::array<int, kMaxGateQubits> qubits{};
  std::array<Expr, kMaxGateAngles> angles{};
  bool inverse = false;
  std::vector<ControlQubit> controls;  ///< beyond the gate's own
  int line = 0;                        ///< in the source file, or 0

  std::shared_ptr<const Block> block;  ///< the outermost that ends with it
  std::shared_ptr<const Transform> transform;

  [[nodiscard]] std::span<const int> targets() const;
  [[nodiscard]] std::span<const Expr> all_angles() const;

  /// Every qubit that it involves, controls included.
  template <class Visit>
  void for_each_qubit(const Visit& visit) const {
    for (const int qubit : targets()) visit(qubit);
    for (const ControlQubit& control : controls) visit(control.qubit);
  }
  [[nodiscard]] std::size_t width() const { return targets().size() + controls.size(); }

  /// These are in ascending order.
  [[nodiscard]] std::vector<int> touched() const;
  [[nodiscard]] std::vector<int> controls_with(bool value) const;

  /// Qubit q becomes `numbers[q]`. This forgets its block, so noise must be added before.
  void renumber(std::span<const int> numbers);
};

/// A test of classical bits, read as a number with bit `first` lowest; or all or any of other conditions.
struct Condition {
  enum class Join : std::uint8_t { none, all, any };
  int first = 0;
  int width = 1;
  std::uint64_t value = 0;
  bool equal = true;
  Join join = Join::none;
  std::vector<Condition> parts;

  /// `bits` has '0' or '1' for each.
  [[nodiscard]] bool holds(std::string_view bits) const;
  void negate();
  void for_each_bit(const std::function<void(int)>& visit) const;
};

/// The probability that a measurement reports the other value.
struct ReadoutError {
  double of_zero = 0;
  double of_one = 0;

  [[nodiscard]] double of(bool one) const { return one ? of_one : of_zero; }
  [[nodiscard]] bool any() const { return of_zero > 0 || of_one > 0; }

  /// A Pauli whose expectation is e is read, on average, as offset + scale e.
  [[nodiscard]] double offset() const { return of_one - of_zero; }
  [[nodiscard]] double scale() const { return 1 - of_zero - of_one; }
};

struct Duration {
  double length = 0;      ///< NaN if it is not a number yet
  bool is_in_dt = false;  ///< in a device's time steps, and not in seconds
};

/// Anything in a circuit that is not a gate.
struct Event {
  /// A `first_reset` is of a qubit that no gate has touched.
  enum class Kind : std::uint8_t { measure, reset, skip_unless, skip, channel, delay, first_reset };
  Kind kind = Kind::measure;
  std::size_t position = 0;  ///< the number of operations before it
  FewQubits qubits;          ///< one, or two for a channel
  int bit = -1;              ///< where `measure` writes; -1 for nowhere
  ReadoutError readout_error;
  std::shared_ptr<const Channel> channel;
  std::vector<Expr> trained_transfer;  ///< in place of `channel`, the entries of its matrix
  Duration duration;
  Condition condition;
  std::size_t skip_to_position = 0;
  std::size_t skip_to_event = 0;
  int line = 0;

  [[nodiscard]] bool is_noise() const { return kind == Kind::channel; }
  [[nodiscard]] bool is_skip() const { return kind == Kind::skip || kind == Kind::skip_unless; }

  /// Whether it does nothing, unless a noise model gives it noise.
  [[nodiscard]] bool is_passive() const { return kind == Kind::delay || kind == Kind::first_reset; }

  /// How many operations and events come before the end of what it skips.
  [[nodiscard]] std::size_t skip_end() const { return skip_to_position + skip_to_event; }
};

struct BitRegister {
  std::string name;
  int size = 0;
};

/// Gates as they were written, with angles that are expressions of named inputs.
/// Rotations are exp(-i t P / 2), and qubit 0 is the lowest bit of a state's index.
struct Circuit {
  int qubits = 0;
  std::vector<std::string> inputs;  ///< in declaration order; input i is variable i of `angles`
  ExprGraph angles;
  std::vector<Operation> operations;
  std::vector<Event> events;           ///< in order
  std::vector<BitRegister> registers;  ///< bits are numbered through them in order
  std::string source = "circuit";      ///< for messages

  Circuit() = default;
  explicit Circuit(int qubit_count);

  Expr add_input(std::string name);

  /// Appends a gate of the table, checking its qubits and angles. The result may be given controls.
  Operation& add(std::string_view gate, const std::vector<int>& on, const std::vector<Expr>& by = {});

  /// Appends an event after the operations so far.
  Event& add_event(Event::Kind kind, const FewQubits& on);

  void add_channel(std::shared_ptr<const Channel> channel, const FewQubits& on);

  /// What follows, up to `end_skip`, runs only if the condition holds. With none it never runs, which ends
  /// an if's block before its else.
  std::size_t begin_skip(const std::optional<Condition>& condition);
  void end_skip(std::size_t begun);

  /// The operations from `first` on were written as this one gate.
  void mark_block(std::size_t first, Block block);

  [[nodiscard]] int bits() const;
  [[nodiscard]] bool has_noise() const;
  [[nodiscard]] bool has_trained_noise() const;

  /// Visits operations and events in time order.
  template <class VisitOperation, class VisitEvent>
  void for_each(const VisitOperation& visit_operation, const VisitEvent& visit_event) const {
    std::size_t position = 0;
    for (const Event& event : events) {
      while (position < event.position) visit_operation(operations[position++]);
      visit_event(event);
    }
    while (position < operations.size()) visit_operation(operations[position++]);
  }
};

/// For each event, whether it is a measurement that could as well be made at the very end.
std::vector<bool> final_measurements(const Circuit& circuit);

/// Whether every event is noise, is passive, or is such a measurement, which an expectation value ignores.
bool is_static(const Circuit& circuit);

/// `what` is something that only one final state has.
void require_static(const Circuit& circuit, std::string_view what);

/// The circuit with new inputs: `replacement(graph, i)` builds old input i from them.
Circuit substitute_inputs(const Circuit& circuit, std::vector<std::string> inputs,
                          const std::function<Expr(ExprGraph&, std::uint32_t)>& replacement);

/// The circuit with a value for each input, and no inputs left.
Circuit bind_inputs(const Circuit& circuit, std::span<const double> values);

}  // namespace qnag
