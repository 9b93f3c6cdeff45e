#include "qnag/simulate/final_state.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "qnag/engine/branches.h"
#include "qnag/lowering/narrow.h"

namespace qnag {
namespace {

// The one branch of a static, noiseless circuit.
void with_final_state(const Circuit& circuit, const std::function<void(Branch&)>& use) {
  require_static(circuit);
  require_states_fit(circuit.qubits, 1, Precision::double_);
  Random unused(0, Purpose::shots);
  follow_branches(circuit, 0, best_kernels(Precision::double_), 0, unused, use);
}

}  // namespace

std::vector<std::complex<double>> final_amplitudes(const Circuit& circuit, std::span<const double> inputs,
                                                   bool with_phase) {
  // The engine drops global phases. In |0>|0...0> + |1> U|0...0>, U's phase is a relative one.
  require_static(circuit);
  require_states_fit(circuit.qubits, with_phase ? 6 : 3, Precision::double_);
  Circuit controlled = bind_inputs(circuit, inputs);
  const Mask flag = with_phase ? bit(controlled.qubits++) : 0;
  controlled.events.clear();
  if (with_phase) {
    for (Operation& operation : controlled.operations) operation.controls.push_back({circuit.qubits, true});
    controlled.add("h", {circuit.qubits});
    std::ranges::rotate(controlled.operations, controlled.operations.end() - 1);
  }

  std::vector<std::complex<double>> state(bit(circuit.qubits));
  with_final_state(controlled, [&](Branch& branch) {
    branch.run_pending(controlled.qubits);
    const std::vector<std::complex<double>> stored = branch.state.amplitudes();
    // The frame holds only CX and Pauli gates, so up to one phase it takes |j> to +-|columns j ^ flips>.
    Mask flips = 0;
    Mask signs = 0;
    std::vector<Mask> columns(controlled.qubits);
    for (int q = 0; q < controlled.qubits; ++q) {
      const PhasedPauli z = branch.frame.image(Pauli::on('Z', q));
      flips |= z.phase == 0 ? 0 : bit(q);
      for (int j = 0; j < controlled.qubits; ++j) columns[j] |= (z.pauli.z & bit(j)) != 0 ? bit(q) : 0;
      signs |= branch.frame.image(Pauli::on('X', q)).phase == 0 ? 0 : bit(q);
    }
    const std::vector<Mask>& basis = branch.state.support().basis();
    std::complex<double> reference = 1;
    for (Mask i = 0; i < bit(static_cast<int>(basis.size())); ++i) {
      const Mask index = combine(columns, combine(basis, i)) ^ flips;
      const std::complex<double> amplitude = parity(index & signs) ? -stored[i] : stored[i];
      if (index == 0 && with_phase) reference = amplitude;
      if ((index & flag) == flag) state[index ^ flag] = amplitude;
    }
    for (std::complex<double>& amplitude : state) amplitude /= reference;
  });
  return state;
}

LikeliestStates likeliest_states(const Circuit& circuit, std::span<const double> inputs, std::size_t count,
                                 int most_qubits) {
  using State = LikeliestStates::State;
  Circuit active = bind_inputs(circuit, inputs);
  LikeliestStates found{drop_idle_qubits(active)};
  if (active.qubits > most_qubits || !fits_in_memory(state_bytes(active.qubits, Precision::double_)))
    return found;
  std::priority_queue<State, std::vector<State>, std::greater<>> top;
  const Tally keep_if_likely = [&](Mask bits, double probability) {
    if (probability < 1e-9 || (top.size() == count && probability <= top.top().probability)) return;
    top.push({probability, bits});
    if (top.size() > count) top.pop();
  };
  Random unused(0, Purpose::shots);
  with_final_state(active, [&](Branch& branch) {
    branch.sample({0, low_bits(active.qubits)}, active.qubits, unused, keep_if_likely);
  });
  for (; !top.empty(); top.pop()) found.states.insert(found.states.begin(), top.top());
  return found;
}

}  // namespace qnag
