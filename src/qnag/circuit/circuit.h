#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/circuit/gates.h"
#include "qnag/expr/graph.h"

namespace qnag {

/// A set of qubits: qubit q is bit q.
using Mask = std::uint64_t;

/// Sets of qubits are 64-bit masks; memory runs out long before.
constexpr int kMostQubits = 62;
constexpr int kMostGateQubits = 5;

constexpr Mask bit(int position) { return Mask{1} << static_cast<unsigned>(position); }

struct Operation {
  const Gate* gate = nullptr;
  std::array<std::uint8_t, kMostGateQubits> qubits{};
  std::array<Expr, kMostGateAngles> angles{};
  bool inverse = false;
  Mask controls = 0;       ///< further qubits that must be 1 for the gate to act
  Mask zero_controls = 0;  ///< and those that must be 0
  int line = 0;            ///< in the source file, or 0

  /// Noise follows each gate as it was written. Where a written gate of one or two qubits has become several
  /// operations, the last names that gate's qubits here and the others name none.
  std::optional<Mask> noise_on;

  /// Every qubit that it involves, controls included.
  [[nodiscard]] Mask touched() const;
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

/// Anything in a circuit that is not a gate.
struct Event {
  enum class Kind : std::uint8_t { measure, reset, skip_unless, skip, depolarize, damp };
  Kind kind = Kind::measure;
  std::size_t position = 0;  ///< the number of operations before it
  Mask qubits = 0;           ///< one, or two for `depolarize`
  int bit = -1;              ///< where `measure` writes; -1 for nowhere
  double strength = 0;       ///< of noise
  Condition condition;
  std::size_t skip_to_position = 0;
  std::size_t skip_to_event = 0;
  int line = 0;

  [[nodiscard]] bool is_noise() const { return kind == Kind::depolarize || kind == Kind::damp; }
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
  Event& add_event(Event::Kind kind, Mask on);

  /// What follows, up to `end_skip`, runs only if the condition holds. With none it never runs, which ends
  /// an if's block before its else.
  std::size_t begin_skip(const std::optional<Condition>& condition);
  void end_skip(std::size_t begun);

  /// The operations from `first` on were written as one gate on these one or two qubits.
  void mark_as_one_gate(std::size_t first, Mask on);

  [[nodiscard]] int bits() const;
};

/// For each event, whether it is a measurement that could as well be made at the very end.
std::vector<bool> final_measurements(const Circuit& circuit);

/// Throws unless every event is noise or such a measurement, which an expectation value ignores.
void require_static(const Circuit& circuit);

/// The circuit with new inputs: `replacement(graph, i)` builds old input i from them.
Circuit substitute_inputs(const Circuit& circuit, std::vector<std::string> inputs,
                          const std::function<Expr(ExprGraph&, std::uint32_t)>& replacement);

/// The circuit with a value for each input, and no inputs left.
Circuit bind_inputs(const Circuit& circuit, std::span<const double> values);

}  // namespace qnag
