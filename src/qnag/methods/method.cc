#include "qnag/methods/method.h"

#include "qnag/circuit/noise.h"

namespace qnag {

double CircuitTask::terms() const {
  double count = 0;
  if (const Expectations* const wanted = expectations()) {
    for (const Observable& readout : wanted->readouts) count += static_cast<double>(readout.terms.size());
  }
  return count;
}

std::optional<Refusal> why_not_pure(const Circuit& circuit) {
  if (circuit.has_noise()) return Refusal{"cannot hold noise on gates"};
  if (!is_static(circuit)) return Refusal{"cannot follow a reset or a mid-circuit measurement"};
  return std::nullopt;
}

std::vector<PauliSum> misread_readouts(const CircuitTask& task) {
  std::vector<PauliSum> readouts;
  for (const Observable& readout : task.expectations()->readouts)
    readouts.push_back(pack(as_misread(readout, task.readout_error)));
  return readouts;
}

}  // namespace qnag
