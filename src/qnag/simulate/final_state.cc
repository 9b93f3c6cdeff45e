#include "qnag/simulate/final_state.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>

#include "qnag/engine/branches.h"
#include "qnag/lowering/narrow.h"
#include "qnag/simulate/batch.h"

namespace qnag {
namespace {

Vector read_state(const Circuit& bound, const StateReadout& readout) {
  return Batch(bound, {}, {}, {.with_gradient = false}, {&readout, 1}).run(1, {}, {}).readouts;
}

}  // namespace

std::vector<std::complex<double>> final_amplitudes(const Circuit& circuit, std::span<const double> inputs) {
  const Vector parts = read_state(bind_inputs(circuit, inputs), {.kind = StateReadout::Kind::amplitudes});
  Amplitudes state(parts.size() / 2);
  for (std::size_t i = 0; i < state.size(); ++i) state[i] = {parts[2 * i], parts[2 * i + 1]};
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
  require_static(active);
  if (has_transforms(active)) {
    StateReadout all{.qubits = std::vector<int>(active.qubits)};
    std::iota(all.qubits.begin(), all.qubits.end(), 0);
    draw_counts(read_state(active, all), 0, unused, keep_if_likely);
  } else {
    follow_branches(active, 0, best_kernels(Precision::double_), 0, unused, [&](Branch& branch) {
      branch.sample({0, low_bits(active.qubits)}, active.qubits, unused, keep_if_likely);
    });
  }
  for (; !top.empty(); top.pop()) found.states.insert(found.states.begin(), top.top());
  return found;
}

}  // namespace qnag
