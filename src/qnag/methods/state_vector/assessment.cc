#include "qnag/methods/state_vector/assessment.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/pauli/bit_algebra.h"

namespace qnag {
namespace {

constexpr Rate kRun{"state-vector: a run", 520};
constexpr Rate kRotation{"state-vector: a rotation", 130};
constexpr Rate kRotationOfARow{"state-vector: a rotation of a row in a batch", 23};
constexpr Rate kTurned{"state-vector: an amplitude turned", 1.6};
constexpr Rate kPhased{"state-vector: an amplitude given a phase", 0.071};
constexpr Rate kUncached{"state-vector: an amplitude turned beyond the cache", 0.029};
constexpr Rate kAmplitude{"state-vector: an amplitude", 7.1};
constexpr Rate kFlippingTerm{"state-vector: an amplitude read by a term that flips", 1.4};
constexpr Rate kDiagonalTerm{"state-vector: an amplitude read by a diagonal term", 0.0018};
constexpr Rate kWeighed{"state-vector: an amplitude weighed for shots", 4};
constexpr Rate kBasisChange{"state-vector: an amplitude turned to a basis", 1.8};
constexpr Rate kOutcome{"state-vector: an outcome", 260};
constexpr Rate kCompile{"state-vector: compiling", 46000, Paid::once};
constexpr Rate kCompiledGate{"state-vector: compiling a gate", 600, Paid::once};
constexpr Rate kCompiledRotation{"state-vector: compiling a rotation", 990, Paid::once};
constexpr Rate kReplannedRotation{"state-vector: planning a rotation on tiles", 3700, Paid::once};
constexpr Rate kCompiledTerm{"state-vector: compiling a term", 170, Paid::once};
constexpr Rate kFreshAmplitude{"state-vector: an amplitude's fresh memory", 2.7, Paid::once};

// What the kernels would have to do.
struct Census {
  int bits = 0;
  bool is_real = true;
  double rotations = 0;
  double turns = 0;  // one with controls counts by its share of the amplitudes
  double phases = 0;
  double flipping_terms = 0;
  double diagonal_terms = 0;
};

// A frame that takes the Clifford gates makes turns of the phases too. Counts have no such frame.
Census census_of_gates(const CircuitTask& task, int bits) {
  Census plain{bits};
  Census framed{bits};
  for (const Operation& operation : task.circuit.operations) {
    if (operation.transform) continue;
    for (const GateStep& step : operation.gate->steps) {
      const auto has = [&](char letter) { return std::ranges::count(step.pattern, letter) > 0; };
      if (has('N') && operation.width() <= 2) continue;
      ++(has('X') || has('Y') || has('N') ? plain.turns : plain.phases);
      plain.is_real = plain.is_real && step.pattern == "Y";
      if (operation.gate->angles == 0 && operation.width() <= 2) continue;
      ++framed.turns;
      framed.is_real = framed.is_real && step.pattern == "Y";
    }
  }
  const bool is_framed = !task.wants_counts() && framed.turns < plain.turns + plain.phases / 3;
  Census census = is_framed ? framed : plain;
  census.rotations = census.turns + census.phases;
  for (const Observable& readout : task.readouts()) {
    for (const PauliTerm& term : readout.terms) {
      const auto is_z = [](const PauliFactor& factor) { return factor.letter == 'Z'; };
      ++(std::ranges::all_of(term.pauli.factors, is_z) ? census.diagonal_terms : census.flipping_terms);
    }
  }
  return census;
}

Census census_of(const Lowered& way) {
  Census census{.rotations = static_cast<double>(way.rotations.size())};
  Span support;
  for (const Rotation& rotation : way.rotations) {
    support.insert(rotation.pauli.x);
    census.is_real = census.is_real && rotation.is_real();
    (rotation.is_phase() ? census.phases : census.turns) +=
        rotation.controls.empty() ? 1 : std::ldexp(3, -static_cast<int>(rotation.controls.size()));
  }
  census.bits = support.dimension();
  for (const PauliSum& readout : way.readouts) {
    for (const PackedTerm& term : readout.terms) {
      if (support.contains(term.pauli.x))
        ++(term.pauli.x == 0 ? census.diagonal_terms : census.flipping_terms);
    }
  }
  return census;
}

void add_shots(const Samples& wanted, double amplitudes, Cost& cost) {
  for (const Basis& basis : wanted.bases) {
    const auto turns = std::ranges::count(basis.letters, 'X') + std::ranges::count(basis.letters, 'Y');
    cost.add(kBasisChange, amplitudes * static_cast<double>(turns));
    cost.add(kWeighed, amplitudes);
  }
  cost.add(kOutcome, std::min(amplitudes * static_cast<double>(wanted.bases.size()),
                              static_cast<double>(wanted.shots)));
}

// The turns that make the state grow cost little, since it is small until the last of them.
Cost cost_of(const CircuitTask& task, const Census& census) {
  constexpr int kCachedBits = 14;
  const Values* const wanted = task.values();
  const double amplitudes = std::ldexp(1, census.bits);
  const bool is_real = census.is_real && wanted != nullptr && wanted->outputs.empty();
  const double stored = is_real ? amplitudes / 2 : amplitudes;
  const double share = share_of_gradient(task);
  const double turned = share * stored * std::max(0.0, census.turns - census.bits);
  const bool is_batch = wanted != nullptr && wanted->usage.rows > 1;
  Cost cost{.fills_threads = census.bits > 18};
  cost.add(kRun, is_batch ? 0.125 : 1);
  cost.add(is_batch ? kRotationOfARow : kRotation, share * census.rotations);
  cost.add(kTurned, turned);
  cost.add(kPhased, share * stored * census.phases);
  cost.add(kAmplitude, share * stored);
  cost.add(kFlippingTerm, stored * census.flipping_terms);
  cost.add(kDiagonalTerm, stored * census.diagonal_terms);
  cost.add(kCompile);
  cost.add(kCompiledGate, static_cast<double>(task.circuit.operations.size()));
  cost.add(kCompiledRotation, census.rotations);
  cost.add(kCompiledTerm, task.terms());
  if (census.bits > kCachedBits) {
    cost.add(kUncached, turned);
    cost.add(kReplannedRotation, census.rotations);
    cost.add(kFreshAmplitude, stored);
  }
  double states = 1;
  bool is_single = task.precision == Precision::single && !has_transforms(task.circuit);
  if (wanted != nullptr) {
    states = wanted->usage.with_gradient ? 2 : 1;
    is_single = is_single && wanted->outputs.empty();
    add_cost_of_outputs(task, amplitudes, cost);
  } else if (const Samples* const samples = task.samples()) {
    states = samples->are_counts ? 1 : 2;
    add_shots(*samples, amplitudes, cost);
  } else {
    states = static_cast<double>(task.circuit.inputs.size() + 3);
    is_single = false;
  }
  cost.bytes += states * amplitudes * (is_single ? 8 : 16);
  return cost;
}

}  // namespace

Cost cost_of_gates(const CircuitTask& task, int bits) { return cost_of(task, census_of_gates(task, bits)); }

Cost cost_of_lowered(const CircuitTask& task, std::span<const Lowered> ways) {
  Cost least{.cycles = HUGE_VAL};
  for (const Lowered& way : ways) {
    Cost cost = cost_of(task, census_of(way));
    if (cost.cycles < least.cycles) least = std::move(cost);
  }
  return least;
}

}  // namespace qnag
