#include "qnag/simulate/state_evaluator.h"

#include <algorithm>
#include <bit>

#include "qnag/base/error.h"

namespace qnag {
namespace {

// The engine drops global phases. In |0>|0...0> + |1> U|start>, U's phase is a relative one.
Circuit under_flag(Circuit circuit, bool loads_state) {
  const int flag = circuit.qubits++;
  for (Operation& operation : circuit.operations) operation.controls.push_back({flag, true});
  if (loads_state) return circuit;  // the flag's two halves are loaded too
  circuit.add("h", {flag});
  std::ranges::rotate(circuit.operations, circuit.operations.end() - 1);
  return circuit;
}

Span support_at_start(const Circuit& circuit, bool with_phase, bool loads_state) {
  require_static(circuit);
  require_states_fit(circuit.qubits, with_phase ? 6 : 3, Precision::double_);
  Span support;
  for (int q = 0; loads_state && q < circuit.qubits + (with_phase ? 1 : 0); ++q) support.insert(bit(q));
  return support;
}

FramedProgram plan_amplitudes(Circuit circuit, bool with_phase, const Span& support) {
  circuit.events.clear();
  if (with_phase) circuit = under_flag(std::move(circuit), support.dimension() > 0);
  const Lowered way = std::move(lower_each_way(circuit, std::vector{Framing::permutations}).front());
  return {{way.rotations, circuit.angles, circuit.qubits, best_kernels(Precision::double_), support},
          way.frame};
}

}  // namespace

template <class Visit>
void StateEvaluator::for_each_amplitude(const Visit& visit) const {
  Mask index = first_index_;
  for (std::size_t i = 0; i < bit(framed_.program.plan().support.dimension()); ++i) {
    visit(i, index, parity(index & signs_) ? -1.0 : 1.0);
    index ^= steps_[std::countr_one(i)];
  }
}

StateEvaluator::StateEvaluator(const Circuit& circuit, bool with_phase, bool loads_state)
    : qubits_(circuit.qubits),
      inputs_(circuit.inputs.size()),
      start_support_(support_at_start(circuit, with_phase, loads_state)),
      framed_(plan_amplitudes(circuit, with_phase, start_support_)),
      state_(best_kernels(Precision::double_)) {
  if (with_phase) flag_ = bit(qubits_);
  // The frame holds only CX and Pauli gates, so a stored index is one outcome of measuring every qubit, with
  // a sign.
  const int width = qubits_ + (with_phase ? 1 : 0);
  const Span& support = framed_.program.plan().support;
  const OutcomeMap true_index(change_basis(framed_.frame, {0, low_bits(width)}).bits, support);
  first_index_ = true_index(0);
  for (int i = 0; i < support.dimension(); ++i) steps_.push_back(true_index(low_bits(i + 1)) ^ first_index_);
  steps_.push_back(0);  // after the last
  for (int q = 0; q < width; ++q) signs_ |= framed_.frame.image(Pauli::on('X', q)).phase == 0 ? 0 : bit(q);
  if (!with_phase) return;
  for_each_amplitude([&](std::size_t i, Mask index, double) {
    if (index == 0) reference_at_ = i;
  });
}

std::vector<StateEvaluator::Amplitude> StateEvaluator::simulate(std::span<const double> inputs,
                                                                std::span<const Amplitude> start) {
  const std::size_t wanted = start_support_.dimension() > 0 ? size() : 0;
  if (start.size() != wanted) reject("the start has {} amplitudes, but must have {}", start.size(), wanted);
  if (start.empty()) {
    state_.reset();
  } else {
    std::vector<Amplitude> halves(flag_ + size());
    halves[0] = 1;
    std::ranges::copy(start, halves.end() - std::ssize(start));
    state_.load(start_support_, halves);
  }
  framed_.program.run(inputs, state_);
  std::vector<Amplitude> stored = state_.amplitudes();
  if (flag_ != 0) reference_ = stored[reference_at_];
  return stored;
}

void StateEvaluator::evaluate(std::span<const double> inputs, std::span<Amplitude> amplitudes,
                              std::span<const Amplitude> start) {
  const std::vector<Amplitude> stored = simulate(inputs, start);
  const Amplitude scale = 1.0 / reference_;
  std::ranges::fill(amplitudes, 0);
  for_each_amplitude([&](std::size_t i, Mask index, double sign) {
    if ((index & flag_) == flag_) amplitudes[index ^ flag_] = sign * scale * stored[i];
  });
}

// An amplitude is a = sign s / r, of a stored one s and the reference r. So Re <c|da> is Re <l|ds> with
// l = sign c / r*, and r itself has the cotangent -sum of l s* / r*. The engine wants half of each.
void StateEvaluator::differentiate(std::span<const double> inputs, std::span<const Amplitude> cotangents,
                                   std::span<double> gradient, std::span<const Amplitude> start) {
  require_states_fit(qubits_, flag_ != 0 ? 8 : 5, Precision::double_);
  std::vector<Amplitude> lambda =
      simulate(inputs, start);  // each stored amplitude gives way to its cotangent
  const Amplitude scale = 1.0 / std::conj(reference_);
  Amplitude overlap = 0;
  for_each_amplitude([&](std::size_t i, Mask index, double sign) {
    const Amplitude own = (index & flag_) == flag_ ? sign / 2 * scale * cotangents[index ^ flag_] : 0;
    overlap += own * std::conj(lambda[i]);
    lambda[i] = own;
  });
  if (flag_ != 0) lambda[reference_at_] = -overlap * scale;
  framed_.program.differentiate(state_, lambda, gradient);
}

}  // namespace qnag
