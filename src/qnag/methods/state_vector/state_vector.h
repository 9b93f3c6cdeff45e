#pragma once

#include <complex>
#include <memory>
#include <span>
#include <vector>

#include "qnag/base/memory.h"
#include "qnag/methods/draws.h"
#include "qnag/methods/state_vector/compile.h"
#include "qnag/methods/state_vector/workspace.h"

namespace qnag {

/// An outcome as the affine function of a stored index that it is. Bit i is whether `bits[i]` is met; an
/// empty check gives 0.
class OutcomeMap {
 public:
  OutcomeMap(std::span<const Control> bits, const Span& support);
  Mask operator()(Mask index) const { return of_zero_ ^ combine(flips_, index); }

 private:
  Mask of_zero_ = 0;
  std::vector<Mask> flips_;
};

/// The stored part of a state, psi in C psi; its owner keeps the frame C. Checks are on psi's qubits.
class StateVector {
 public:
  /// |0...0>
  explicit StateVector(const Kernels& kernels);
  StateVector(const StateVector& other) : kernels_(other.kernels_) { *this = other; }
  StateVector& operator=(const StateVector& other);

  void reset();

  /// Runs a plan that starts from this state's support, with the angles in the workspace.
  void run(const Plan& plan, Workspace& workspace);

  [[nodiscard]] double probability(const Control& control) const;

  /// Multiplies the amplitudes that meet the control by `met`, and the others by `unmet`.
  void weigh(const Control& control, double met, double unmet);

  /// Outcomes are as `OutcomeMap` says. No shots give probabilities.
  void sample(std::span<const Control> bits, std::uint64_t shots, Random& random, const Tally& tally) const;

  /// In the coordinates of the support, perhaps with zeros after them.
  [[nodiscard]] std::vector<std::complex<double>> amplitudes() const;

  [[nodiscard]] const Kernels& kernels() const { return *kernels_; }
  [[nodiscard]] const Span& support() const { return support_; }
  [[nodiscard]] std::size_t bytes() const { return 2 * kernels_->vector_bytes * entries(); }

 private:
  [[nodiscard]] std::size_t entries() const;
  [[nodiscard]] std::size_t block_entries() const;
  void block_probabilities(std::size_t block, std::span<double> out) const;
  template <class Sum>
  std::vector<double> sum_blocks(const Sum& sum) const;

  const Kernels* kernels_;
  Span support_;
  Buffer memory_;
};

/// Rotations planned for a state of known support, with angles that are affine in the inputs. Threads may
/// share it.
class StateProgram {
 public:
  StateProgram(const std::vector<Rotation>& rotations, const ExprGraph& graph, int qubits,
               const Kernels& kernels, const Span& support);

  /// The workspace may have served another plan.
  void run(std::span<const double> inputs, StateVector& state, Workspace& workspace) const;

  [[nodiscard]] const Plan& plan() const { return *plan_; }

 private:
  std::shared_ptr<const Plan> plan_;  // the terms of its angles name inputs, not nodes
};

/// A static circuit as a program from |0...0> and the frame that is left, under the cheaper framing.
struct FramedProgram {
  StateProgram program;
  Frame frame;
};
FramedProgram plan_state(const Circuit& circuit, const Kernels& kernels);

/// How to measure each qubit of `basis` along its Pauli letter: rotate psi, then read parities of its index.
struct BasisChange {
  std::vector<Rotation> rotations;
  std::vector<Control> bits;  ///< one for each qubit up to the last measured

  /// Appends the rotations to those that prepare the state, and drops what cannot change the bits.
  void follow(std::vector<Rotation>& preparation) const;
};
BasisChange change_basis(const Frame& frame, const Pauli& basis);

}  // namespace qnag
