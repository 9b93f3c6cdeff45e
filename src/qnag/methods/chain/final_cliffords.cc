#include "qnag/methods/chain/final_cliffords.h"

#include <algorithm>
#include <map>
#include <utility>

#include "qnag/lowering/gate_lowering.h"

namespace qnag::chain {
namespace {

// The terms' letters, by qubit, so that a gate visits only the terms that it meets.
class TermLetters {
 public:
  TermLetters(std::span<const Observable> readouts, int qubits) : on_(qubits) {
    for (const Observable& readout : readouts) {
      for (const auto& [weight, pauli] : readout.terms) {
        for (const auto& [qubit, letter] : pauli.factors) on_[qubit][weights_.size()] = letter;
        weights_.push_back(weight);
        count_ += pauli.factors.size();
      }
    }
  }

  [[nodiscard]] std::size_t count() const { return count_; }

  // The frame's qubit i is qubits[i].
  void conjugate(const Frame& frame, const std::vector<int>& qubits) {
    std::map<std::size_t, Pauli> met;
    for (int i = 0; i < std::ssize(qubits); ++i) {
      count_ -= on_[qubits[i]].size();
      for (const auto& [term, letter] : std::exchange(on_[qubits[i]], {}))
        met[term] = met[term] ^ Pauli::on(letter, i);
    }
    for (const auto& [term, pauli] : met) {
      const PhasedPauli image = frame.image(pauli);
      weights_[term] *= image.sign();
      for_each_bit(image.pauli.x | image.pauli.z, [&, number = term](int i) {
        on_[qubits[i]][number] = image.pauli.letter(i);
        ++count_;
      });
    }
  }

  [[nodiscard]] std::vector<Observable> in_the_shape_of(std::span<const Observable> written) const {
    std::vector<PauliProduct> products(weights_.size());
    for (int qubit = 0; qubit < std::ssize(on_); ++qubit) {
      for (const auto& [term, letter] : on_[qubit]) products[term].factors.push_back({qubit, letter});
    }
    std::vector<Observable> readouts(written.size());
    for (std::size_t i = 0, term = 0; i < written.size(); ++i) {
      for (; readouts[i].terms.size() < written[i].terms.size(); ++term)
        readouts[i].terms.push_back({weights_[term], std::move(products[term])});
    }
    return readouts;
  }

 private:
  std::vector<std::map<std::size_t, char>> on_;
  std::vector<double> weights_;
  std::size_t count_ = 0;
};

std::optional<Frame> as_clifford(const ExprGraph& angles, const Operation& gate) {
  Frame frame(2);
  const Operation lowest = on_lowest_qubits(gate);
  bool is_clifford = true;

  GateLowering(angles, Framing::cliffords, false, frame, [&](auto&&...) { is_clifford = false; }).add(lowest);
  return is_clifford ? std::optional(std::move(frame)) : std::nullopt;
}

}  // namespace

std::optional<Shortened> absorb_final_cliffords(const Circuit& circuit,
                                                std::span<const Observable> readouts) {
  std::vector<std::pair<Frame, std::vector<int>>> absorbed;  // these two have the last gate first
  std::vector<const Operation*> kept;
  std::vector<bool> is_blocked(circuit.qubits);
  for (auto gate = circuit.operations.rbegin(); gate != circuit.operations.rend(); ++gate) {
    bool is_last = true;
    gate->for_each_qubit([&](int qubit) { is_last = is_last && !is_blocked[qubit]; });
    if (std::optional<Frame> frame = is_last ? as_clifford(circuit.angles, *gate) : std::nullopt) {
      absorbed.emplace_back(std::move(*frame), gate->touched());
    } else {
      gate->for_each_qubit([&](int qubit) { is_blocked[qubit] = true; });
      kept.push_back(&*gate);
    }
  }
  if (std::ranges::none_of(absorbed, [](const auto& gate) { return gate.second.size() == 2; }))
    return std::nullopt;

  TermLetters letters(readouts, circuit.qubits);
  const std::size_t most_letters = 8 * (letters.count() + circuit.qubits);
  for (const auto& [frame, qubits] : absorbed) {
    letters.conjugate(frame, qubits);
    if (letters.count() > most_letters) return std::nullopt;
  }
  Shortened shortened{.readouts = letters.in_the_shape_of(readouts)};
  for (auto gate = kept.rbegin(); gate != kept.rend(); ++gate) shortened.operations.push_back(**gate);
  return shortened;
}

}  // namespace qnag::chain
