#pragma once

#include <algorithm>
#include <set>
#include <unordered_set>

#include "qnag/methods/subspace/space.h"

namespace qnag::subspace {

inline constexpr Rate kMove{"subspace: a move", 110};
inline constexpr Rate kLine{"subspace: a row or column of a move", 7};
inline constexpr Rate kPhased{"subspace: an amplitude given a phase", 0.5};
inline constexpr Rate kPair{"subspace: a number of a pair turned", 4.8};
inline constexpr Rate kAmplitude{"subspace: a number of the state", 8.4};
inline constexpr Rate kReadInMatrix{"subspace: a number read by a flip, in a matrix", 1.1};
inline constexpr Rate kReadInList{"subspace: a number read by a flip, in one column", 2};
inline constexpr Rate kListedLine{"subspace: listing a row or column", 2000, Paid::once};
inline constexpr Rate kListedPair{"subspace: listing a pair of a move", 52, Paid::once};
inline constexpr Rate kMatrixEntry{"subspace: compiling an entry, in a matrix", 350, Paid::once};
inline constexpr Rate kListEntry{"subspace: compiling an entry, in one column", 230, Paid::once};
inline constexpr Rate kCompiledTerm{"subspace: compiling a term", 1700, Paid::once};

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
    cost.bytes =
        6 * sizeof(double) * planes_ * size() + (120 + qubits / 4.0) * (division_.rows + division_.columns);
    cost.add(kListedLine, division_.rows + division_.columns);
    cost.add(kAmplitude, planes_ * size());
  }

  [[nodiscard]] double size() const { return division_.rows * division_.columns; }

  void add_moves() {
    std::set<Pattern> listed;
    for (const Move& move : circuit_.moves) {
      const double lines = division_.rows + division_.columns;
      const bool is_new = listed.insert(move.pattern.within(row_qubits_)).second;
      cost.add(kMove);
      if (move.is_phase()) {
        cost.add(kLine, lines);
        cost.add(kPhased, division_.columns > 1 ? size() : 0);
        cost.bytes += is_new ? lines : 0;
        continue;
      }
      const double rows = division_.rows * share_paired(move.pattern.flip & row_qubits_) / 2;
      cost.add(kLine, rows);
      cost.add(kPair, planes_ * size() * share_paired(move.pattern.flip) / 2);
      cost.add(kListedPair, is_new ? rows : 0);
      cost.bytes += is_new || division_.rows <= 16 * division_.columns ? 24 * rows : 0;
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
      cost.add(division_.columns > 1 ? kReadInMatrix : kReadInList, planes_ * share * size());
      const double entries = share == 0 ? 0 : division_.rows * share_paired(flip & row_qubits_);
      cost.bytes += (division_.columns > 1 ? 16 : 64) * entries;
      cost.add(division_.columns > 1 ? kMatrixEntry : kListEntry, entries);
    }
    cost.bytes += sizeof(double) * size();
    cost.add(kCompiledTerm, static_cast<double>(observable.terms.size()));
  }

  Cost cost;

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
