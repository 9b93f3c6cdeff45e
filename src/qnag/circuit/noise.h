#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/circuit/channel.h"

namespace qnag {

/// Noise that follows some gates. A reset or a delay counts only if it is named, and so does a measurement,
/// whose noise comes before it.
struct NoiseRule {
  std::vector<std::string> names;  ///< in lower case; with none, every gate
  std::vector<std::string> except_names;
  std::vector<FewQubits> qubits;  ///< with none, any
  std::vector<FewQubits> except_qubits;

  /// For a gate of one qubit, and of two. The rule passes over a size that has neither this nor a duration.
  std::array<std::shared_ptr<const Channel>, 2> channels;
  std::array<double, 2> durations{};  ///< in seconds, over which each of the gate's qubits relaxes

  /// One of one qubit acts on each qubit of a gate of two.
  void set_channel(const Channel& channel);

  [[nodiscard]] bool covers(const WrittenGate& gate, bool must_be_named) const;
};

struct QubitNoise {
  Relaxation relaxation;  ///< over delays, and the durations of rules
  Misreading misreading;
};

struct Noise {
  std::string text;              ///< as it is stored: rates, or JSON
  std::vector<NoiseRule> rules;  ///< all that cover a gate act, in this order
  QubitNoise usual_qubit;
  std::map<int, QubitNoise> qubits;
  double dt = 0;                          ///< the seconds in a device's time step, if they are known
  bool misreads_values = true;            ///< whether readout errors change expectations, as well as bits
  std::vector<std::string> device_gates;  ///< if it is a device's calibration, the gates that this has

  [[nodiscard]] const QubitNoise& of(int qubit) const;
  [[nodiscard]] bool on_gates() const { return !rules.empty(); }
  [[nodiscard]] bool any() const;
};

/// "depolarizing=0.001,readout=0.02,except=rz", or nothing.
Noise parse_rates(std::string_view text);

}  // namespace qnag
