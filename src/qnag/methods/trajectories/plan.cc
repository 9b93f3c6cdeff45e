#include "qnag/methods/trajectories/plan.h"

#include <algorithm>

namespace qnag::trajectories {

Plan::Plan(const mixed::Schedule& schedule) : steps(schedule.steps), bits(schedule.circuit().bits()) {
  constexpr int kParts = -1;
  mixed::Layout layout;
  layout.put_lowest(kParts, 1);
  const auto add = [&](Stage stage, const FewQubits& taken) {
    std::vector<int> axes = {kParts};
    for (const int qubit : taken) {
      stage.fresh |= layout.has(qubit) ? 0 : bit(static_cast<int>(axes.size()) - 1);
      axes.push_back(qubit);
    }
    stage.contraction.gather = layout.take(axes);
    if (stage.read_qubit >= 0) axes.resize(1);
    stage.contraction.outputs = bit(static_cast<int>(axes.size()));
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) layout.put_lowest(*axis, 1);
    max_qubits = std::max(max_qubits, layout.bits() - 1);
    stages.push_back(stage);
  };
  for (std::size_t i = 0; i < steps.size() && !is_too_large(); ++i) {
    const FewQubits& on = steps[i].qubits;
    if (on.empty()) stages.push_back({i});
    if (!on.empty()) add({i}, on);
    for_each_bit(steps[i].last_on, [&](int place) { add({i, on.begin()[place]}, {on.begin()[place]}); });
  }
}

}  // namespace qnag::trajectories
