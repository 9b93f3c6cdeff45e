#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/circuit/channel.h"

namespace qnag {

/// A gate of one or two qubits, as a noise model's rules know it.
struct NamedGate {
  std::string name;             ///< its label or, of all its names, the one that the rules use; in lower case
  std::string exact_name;       ///< as Aer has it: its label, or else Qiskit's name for it
  std::string unlabelled_name;  ///< as `name`, were there no label
  FewQubits qubits;             ///< controls come first
  std::vector<std::string>
      within;  ///< the blocks around it that some rule leaves out, or that are exact evolutions

  static NamedGate of_event(const std::string& name, int qubit) { return {name, name, name, {qubit}}; }
};

/// Whether rules know a measurement, a reset or a delay by this name.
inline bool is_event_name(std::string_view name) {
  return name == "measure" || name == "reset" || name == "delay";
}

/// Noise that follows some gates. A reset or a delay counts only if it is named, and so does a measurement,
/// whose noise comes before it.
struct NoiseRule {
  std::vector<std::string> names;  ///< in lower case, unless they are exact; with none, every gate
  std::vector<std::string> except_names;
  std::vector<FewQubits> qubits;  ///< with none, any
  std::vector<FewQubits> except_qubits;

  /// For a gate of one qubit, and of two. The rule passes over a size that has neither this nor a duration.
  std::array<std::shared_ptr<const Channel>, 2> channels;
  std::array<double, 2> durations{};  ///< in seconds, over which each of the gate's qubits relaxes
  bool has_exact_names = false;       ///< as in Aer, case matters and a gate's other names do not count

  /// One of one qubit acts on each qubit of a gate of two.
  void set_channel(const Channel& channel);

  [[nodiscard]] bool takes_time() const { return durations[0] + durations[1] > 0; }
  [[nodiscard]] bool is_for_size(std::size_t size) const {
    return channels[size - 1] || durations[size - 1] > 0;
  }
  [[nodiscard]] bool names_gate(const NamedGate& gate) const;
  [[nodiscard]] bool leaves_out(const NamedGate& gate) const;
  [[nodiscard]] bool covers(const NamedGate& gate, bool must_be_named) const;
};

struct QubitNoise {
  Relaxation relaxation;  ///< over delays, and the durations of rules
  ReadoutError readout_error;
};

struct Noise {
  std::string text;              ///< as it is stored: rates, or JSON
  std::vector<NoiseRule> rules;  ///< all that cover a gate act, in this order
  QubitNoise usual_qubit;
  std::map<int, QubitNoise> qubits;
  double dt = 0;                          ///< the seconds in a device's time step, if they are known
  bool misreads_values = true;            ///< whether readout errors change expectations, as well as bits
  std::vector<std::string> device_gates;  ///< if it is a device's calibration, the gates that this has

  /// As in stored formats 1 and 2: each block of one or two qubits is one gate with one name, and nothing is
  /// refused.
  bool is_as_written = false;

  [[nodiscard]] const QubitNoise& of(int qubit) const;
  [[nodiscard]] bool on_gates() const { return !rules.empty(); }
  [[nodiscard]] bool relaxes() const;
  [[nodiscard]] bool misreads() const;
  [[nodiscard]] bool any() const { return on_gates() || relaxes() || misreads(); }
};

/// "depolarizing=0.001,readout=0.02,except=rz", or nothing.
Noise parse_rates(std::string_view text);

}  // namespace qnag
