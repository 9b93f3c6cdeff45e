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
  Circuit bound = bind_inputs(circuit, inputs);
  if (!is_static(bound)) return {};
  LikeliestStates found{drop_idle_qubits(bound)};
  if (bound.qubits > std::min(most_qubits, kMaxPackedQubits)) return found;
  Samples all{{{std::string(bound.qubits, 'Z')}}, 0, true};
  const Choice choice = find_any_method({std::move(bound), std::move(all)}, "auto");
  if (choice.method == nullptr) return found;
  std::priority_queue<State, std::vector<State>, std::greater<>> top;
  const Program program = choice.compile();
  const std::unique_ptr<Sampler> sampler = program.sampler();
  Random unused(0, Purpose::shots);
  sampler->prepare({});
  sampler->draw(0, 0, unused, [&](const std::string&, const WideMask& outcome, double probability) {
    if (probability < 1e-9 || (top.size() == count && probability <= top.top().probability)) return;
    top.push({probability, outcome.low()});
    if (top.size() > count) top.pop();
  });
  for (; !top.empty(); top.pop()) found.states.insert(found.states.begin(), top.top());
  return found;
}

}  // namespace qnag
