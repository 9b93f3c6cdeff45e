#include "qnag/methods/method.h"

#include <algorithm>
#include "qnag/circuit/readout_errors.h"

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

std::optional<Refusal> why_not_pure(const CircuitTask& task) {
  const Expectations* const wanted = task.expectations();
  if (auto refusal = why_not_pure(task.circuit); refusal || wanted == nullptr) return refusal;
  if (std::ranges::count(wanted->outputs, Output::Kind::paulis, &Output::kind) > 0)
    return Refusal{"has no density matrix"};
  if (task.readout_errors.is_symmetric()) return std::nullopt;
  double terms = 0;
  for (const Observable& readout : wanted->readouts) terms += terms_as_misread(readout, task.readout_errors);
  if (terms <= 65'536 + 16 * task.terms()) return std::nullopt;
  return Refusal{fmt::format("would read {:.3g} terms, since 0 and 1 are not misread alike", terms)};
}

void Program::count_by_wide(const Pauli& basis, Random& random, const TallyAfter& tally_after) const {
  std::string known_bits;
  Tally tally;
  count_wide(random, [&](const std::string& bits, const std::function<bool(int)>& is_one, double count) {
    if (!tally || bits != known_bits) tally = tally_after(known_bits = bits);
    Mask outcome = 0;
    for_each_bit(basis.z, [&](int qubit) { outcome |= is_one(qubit) ? bit(qubit) : 0; });
    tally(outcome, count);
  });
}

std::vector<PauliSum> misread_readouts(const CircuitTask& task) {
  std::vector<PauliSum> readouts;
  for (const Observable& readout : task.expectations()->readouts)
    readouts.push_back(pack(as_misread(readout, task.readout_errors)));
  return readouts;
}

}  // namespace qnag
