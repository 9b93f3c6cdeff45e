#pragma once

// Gate definitions, and their expansion into a circuit's operations.

#include <cstdint>
#include <string>
#include <vector>

#include "qnag/circuit/circuit.h"

namespace qnag {

struct Definition;

/// A gate applied once, with its modifiers folded together: controls commute with powers and inverses.
struct Call {
  const Gate* gate = nullptr;  ///< one of these two is set
  const Definition* definition = nullptr;
  std::string name;                  ///< by which a noise model knows it, unless that is the table's
  bool is_built_in = false;          ///< the file does not define it
  std::vector<bool> control_values;  ///< the first qubits are controls
  std::int64_t power = 1;            ///< negative for the inverse
  std::vector<double>
      fractional_powers;  ///< in place of `power` if any is one: all of them, the innermost first
  std::vector<int> qubits;
  std::vector<Expr> angles;
  int line = 0;

  /// A bound on the work of expanding it, in gates.
  [[nodiscard]] double cost() const;
};

struct Definition {
  std::vector<std::string> angle_names;
  int qubits = 0;
  ExprGraph angles;  ///< variable i is formal angle i
  std::vector<Call> body;
  double cost = 0;
  int depth = 1;
  bool has_u = false;  ///< whether its phase depends on that of the built-in U
};

/// Appends the call's operations. Its qubits and angles are the circuit's own.
void expand_call(const Call& call, Circuit& circuit);

}  // namespace qnag
