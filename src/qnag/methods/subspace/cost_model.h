#pragma once

#include <algorithm>
#include <set>
#include <unordered_set>

#include "qnag/methods/subspace/space.h"

namespace qnag::subspace {

/// Costs, from the counts alone.
class CostModel {
 public:
  CostModel(const ConservingCircuit& circuit, int qubits)
      : circuit_(circuit),
        division_(circuit.sets),
        set_of_(qubits, nullptr),
        planes_(needs_complex(circuit.moves) ? 2 : 1) {
    for (const auto* sets : {&division_.row_sets, &division_.column_sets}) {
      for (const ConservedSet& set : *sets) {
        for (const int qubit : set.qubits) set_of_[qubit] = &set;
      }
    }
    for (const ConservedSet& set : division_.row_sets) {
      for (const int qubit : set.qubits) row_qubits_.flip(qubit);
    }
    bytes =
        6 * sizeof(double) * planes_ * size() + (120 + qubits / 4.0) * (division_.rows + division_.columns);
    setup_cycles = 2000 * (division_.rows + division_.columns);
  }

  [[nodiscard]] double size() const { return division_.rows * division_.columns; }

  void add_moves() {
    std::set<Pattern> listed;
    for (const Move& move : circuit_.moves) {
      const double lines = division_.rows + division_.columns;
      const bool is_new = listed.insert(move.pattern.within(row_qubits_)).second;
      if (move.is_phase()) {
        cycles += 60 + 2 * lines + (division_.columns > 1 ? size() / 2 : 0);
        bytes += is_new ? lines : 0;
        continue;
      }
      const double rows = division_.rows * share_paired(move.pattern.flip & row_qubits_) / 2;
      cycles += 100 + 2 * rows + (2 + 3 * planes_) * size() * share_paired(move.pattern.flip) / 2;
      bytes += is_new || division_.rows <= 16 * division_.columns ? 24 * rows : 0;
    }
  }

  // Only flips matter, and the frame only renames them.
  void add_readout(const Observable& observable) {
    std::unordered_set<WideMask, WideMask::Hash> flips;
    for (const PauliTerm& term : observable.terms) {
      WideMask flip;
      for (const auto& [qubit, letter] : term.pauli.factors) {
        if (letter != 'Z') flip.flip(circuit_.stored_as[qubit]);
      }
      flips.insert(std::move(flip));
    }
    for (const WideMask& flip : flips) {
      const double share = share_paired(flip);
      cycles += planes_ * share * size() * (division_.columns > 1 ? 0.5 : 3);
      const double entries = share == 0 ? 0 : division_.rows * share_paired(flip & row_qubits_);
      bytes += (division_.columns > 1 ? 16 : 64) * entries;
      setup_cycles += (division_.columns > 1 ? 30 : 400) * entries;
    }
    bytes += sizeof(double) * size();
    setup_cycles += 1500 * static_cast<double>(observable.terms.size());
  }

  double cycles = 0;  // of a value and its gradient
  double setup_cycles = 0;
  double bytes = 0;

 private:
  // Of all strings, those that are still in the subspace after the flip.
  [[nodiscard]] double share_paired(const WideMask& flip) const {
    std::vector<const ConservedSet*> sets;
    for_each_bit(flip, [&](int qubit) { sets.push_back(set_of_[qubit]); });
    double share = 1;
    while (!sets.empty()) {
      const ConservedSet* const set = sets.back();
      const auto flipped = static_cast<int>(std::erase(sets, set));
      if (set == nullptr || flipped % 2 == 1) return 0;
      const auto size = static_cast<int>(set->qubits.size());
      for (int i = 0; i < flipped / 2; ++i) {  // the chance of as many ones as zeros
        share *= std::max(0, set->ones - i) * std::max(0, size - set->ones - i) * (2.0 * i + 1) *
                 (2 * i + 2) / ((size - 2.0 * i) * (size - 2 * i - 1) * (i + 1) * (i + 1));
      }
    }
    return share;
  }

  const ConservingCircuit& circuit_;
  Division division_;
  std::vector<const ConservedSet*> set_of_;
  WideMask row_qubits_;
  double planes_;
};

}  // namespace qnag::subspace
