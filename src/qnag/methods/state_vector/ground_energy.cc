#include "qnag/methods/state_vector/ground_energy.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "qnag/base/vectors.h"
#include "qnag/lowering/narrow.h"
#include "qnag/methods/state_vector/stages.h"
#include "qnag/methods/state_vector/workspace.h"
#include "qnag/numerics/lowest_eigenvalue.h"

namespace qnag {

std::optional<double> ground_energy(const Observable& observable) {
  constexpr int kMaxProducts = 600;
  constexpr std::size_t kTermsForDavidson = 200;
  constexpr double kMaxWork = 1.5e8;  // amplitudes times terms
  const Observable compact = without_gaps(observable);
  const int qubits = compact.qubits();
  if (std::ldexp(static_cast<double>(observable.terms.size() + 20), qubits) > kMaxWork) return std::nullopt;

  double constant = 0;
  double bound = 0;
  PauliSum varying;
  for (const PackedTerm& term : pack(compact).terms) {
    if (term.pauli == Pauli{}) {
      constant += term.weight;
    } else {
      bound += std::abs(varying.terms.emplace_back(term).weight);
    }
  }
  if (bound == 0) return constant;

  const Kernels& kernels = best_kernels(Precision::double_);
  const bool is_real = std::ranges::all_of(
      varying.terms, [](const PackedTerm& term) { return term.pauli.y_count() % 2 == 0; });
  Plan plan{.lane_bits = kernels.lane_bits, .is_real = is_real};  // a real matrix has real eigenvectors
  for (int q = 0; q < std::max(qubits, plan.bits_in_entry() + kReadoutChunkBits); ++q)
    plan.support.insert(bit(q));
  plan.readout = group_readout_terms(plan.support, plan.lane_bits, {&varying, 1}, is_real);
  Workspace workspace(kernels, plan);
  const auto multiplier = [&](const PauliSum& sum) -> Multiply {
    return [&, readout = group_readout_terms(plan.support, plan.lane_bits, {&sum, 1}, is_real)](
               std::span<double> in, std::span<double> out) {
      const double one = 1;
      workspace.apply(readout, plan.entry_bits(), in.data(), &one, out.data());
    };
  };

  // Only real inner products and sums are needed, so the order of the numbers in a state does not matter.
  const std::size_t size = bit(plan.support.dimension() + (is_real ? 0 : 1));
  std::optional<double> lowest;
  if (varying.terms.size() >= kTermsForDavidson) {
    PauliSum unflipped = varying;
    std::erase_if(unflipped.terms, [](const PackedTerm& term) { return term.pauli.x != 0; });
    Vector ones(size, 1);
    Vector diagonal(size);
    if (!unflipped.terms.empty()) multiplier(unflipped)(ones, diagonal);
    lowest = davidson_eigenvalue(multiplier(varying), diagonal, kMaxProducts);
  } else {
    lowest = lanczos_eigenvalue(multiplier(varying), size, bound, kMaxProducts);
  }
  return lowest ? std::optional(constant + *lowest) : std::nullopt;
}

}  // namespace qnag
