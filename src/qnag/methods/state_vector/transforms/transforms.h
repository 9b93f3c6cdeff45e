#pragma once

// Transforms on stored states, between a plan's passes. Going backward, each undoes itself in psi, takes
// lambda through its adjoint, and adds its gradients.

#include <span>
#include <vector>

#include "qnag/base/memory.h"
#include "qnag/base/vectors.h"
#include "qnag/lowering/lowered.h"
#include "qnag/methods/state_vector/stored_rows.h"
#include "qnag/methods/state_vector/workspace.h"

namespace qnag {

/// Appends its stage to the plan, and extends the plan's support by what it can reach.
void plan_transform(Plan& plan, const FramedTransform& framed);

/// One transform on some rows.
struct TransformRun {
  const TransformStage& stage;
  const StoredRows& rows;
  CallArray array;                    ///< its entries, wherever they come from
  std::span<const double> angles;     ///< the stage's, row by row
  std::span<double> angle_gradients;  ///< likewise

  [[nodiscard]] std::size_t array_offset(std::size_t lane) const {
    return (rows.first + lane) * array.row_stride;
  }
};

void load_forward(const TransformRun& run);
void load_backward(const TransformRun& run);

void matrix_forward(const TransformRun& run, const Kernels& kernels);

/// `before` is the state that the matrix was given, or null if the matrix is known to be unitary.
void matrix_backward(const TransformRun& run, const Kernels& kernels, const double* before);

/// exp(-i t H) as a Chebyshev series in H, summed to the rounding error. It holds three more states.
class Evolver {
 public:
  Evolver(const Kernels& kernels, Workspace& workspace) : kernels_(&kernels), workspace_(&workspace) {}

  void forward(const TransformRun& run);
  void backward(const TransformRun& run);

 private:
  void prepare(const TransformRun& run);

  /// By this share of the evolution, which may be negative.
  void evolve(const TransformRun& run, double share, double* state);
  void add_series(const TransformRun& run, const Vector& coefficients, double* state);

  /// Adds weight * 2 Im <lambda|term|psi> to each term's gradient.
  void add_term_slopes(const TransformRun& run, double weight);

  const Kernels* kernels_;
  Workspace* workspace_;
  std::array<Buffer, 3> spare_;
  Vector factors_;  // of the generator's readouts, such that the spectrum of their sum lies within [-1, 1]
  Vector spans_;    // for each lane, the time for which that sum evolves
};

/// Runs a plan's transforms for one thread.
class TransformRunner {
 public:
  TransformRunner(const Kernels& kernels, Workspace& workspace)
      : kernels_(&kernels), evolver_(kernels, workspace) {}

  void forward(const TransformRun& run, bool will_go_back);
  void backward(const TransformRun& run);

 private:
  const Kernels* kernels_;
  Evolver evolver_;
  std::vector<Buffer> kept_;  // by array: the state before a matrix that need not be unitary
};

}  // namespace qnag
