#include "qnag/simulate/final_state.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "qnag/lowering/narrow.h"
#include "qnag/simulate/batch.h"

namespace qnag {

std::vector<std::complex<double>> final_amplitudes(const Circuit& circuit, std::span<const double> inputs) {
  const Output all{.kind = Output::Kind::amplitudes};
  const Vector parts = Batch(bind_inputs(circuit, inputs), {}, {}, {.with_gradient = false}, {&all, 1})
                           .run(1, {}, {})
                           .readouts;
  Amplitudes state(parts.size() / 2);
  for (std::size_t i = 0; i < state.size(); ++i) state[i] = {parts[2 * i], parts[2 * i + 1]};
  return state;
}

LikeliestStates likeliest_states(const Circuit& circuit, std::span<const double> inputs, std::size_t count,
                                 int most_qubits) {
  using State = LikeliestStates::State;
  CircuitTask task{bind_inputs(circuit, inputs), Counts{0}};
  if (!is_static(task.circuit)) return {};
  LikeliestStates found{drop_idle_qubits(task.circuit)};
  if (task.circuit.qubits > std::min(most_qubits, kMaxPackedQubits)) return found;
  const Choice choice = find_method(task, "auto");
  if (choice.method == nullptr) return found;
  std::priority_queue<State, std::vector<State>, std::greater<>> top;
  Tally keep_if_likely = [&](Mask bits, double probability) {
    if (probability < 1e-9 || (top.size() == count && probability <= top.top().probability)) return;
    top.push({probability, bits});
    if (top.size() > count) top.pop();
  };
  Random unused(0, Purpose::shots);
  choice.method->compile(task)->count({0, low_bits(task.circuit.qubits)}, unused,
                                      [&](const std::string&) { return keep_if_likely; });
  for (; !top.empty(); top.pop()) found.states.insert(found.states.begin(), top.top());
  return found;
}

}  // namespace qnag
