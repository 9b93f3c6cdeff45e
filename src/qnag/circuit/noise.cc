#include "qnag/circuit/noise.h"

#include <cmath>
#include <map>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/decompose.h"

namespace qnag {

Noise parse_noise(std::string_view text) {
  Noise noise;
  if (trim(text).empty()) return noise;
  std::map<std::string_view, double*> unset = {{"depolarizing", &noise.depolarizing},
                                               {"depolarizing2", &noise.depolarizing2},
                                               {"damping", &noise.damping},
                                               {"readout", &noise.readout}};
  for (const std::string_view part : split(text, ',')) {
    const auto sides = split(part, '=');
    const auto kind = unset.find(sides.front());
    if (kind == unset.end() || sides.size() != 2) {
      reject(
          "noise has {}, but takes each of depolarizing=P, depolarizing2=P, damping=P and readout=P at most "
          "once",
          quote(part));
    }
    *kind->second = parse_number(sides[1]).value_or(-1);
    if (*kind->second < 0 || *kind->second > 1)
      reject("the noise {} is {}, but must be a probability from 0 to 1", sides[0], quote(sides[1]));
    unset.erase(kind);
  }
  return noise;
}

std::string print_noise(const Noise& noise) {
  return fmt::format("depolarizing={},depolarizing2={},damping={},readout={}", noise.depolarizing,
                     noise.depolarizing2, noise.damping, noise.readout);
}

double readout_factor(std::size_t qubits, double readout_error) {
  return std::pow(1 - 2 * readout_error, qubits);
}

Observable as_misread(Observable observable, double readout_error) {
  for (PauliTerm& term : observable.terms)
    term.weight *= readout_factor(term.pauli.factors.size(), readout_error);
  return observable;
}

Circuit add_gate_noise(Circuit circuit, const Noise& noise) {
  if (!noise.on_gates()) return circuit;
  return rewrite_operations(as_narrow_gates(circuit), [&](const Operation& operation, Circuit& out) {
    out.operations.push_back(operation);
    const FewQubits qubits = operation.noise_on.value_or(FewQubits(operation.touched()));
    const double depolarizing = qubits.size() == 2 ? noise.depolarizing2 : noise.depolarizing;
    if (!qubits.empty() && depolarizing > 0)
      out.add_event(Event::Kind::depolarize, qubits).strength = depolarizing;
    for (const int qubit : qubits) {
      if (noise.damping > 0) out.add_event(Event::Kind::damp, {qubit}).strength = noise.damping;
    }
  });
}

}  // namespace qnag
