#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "qnag/base/memory.h"
#include "qnag/methods/state_vector/kernels/kernels.h"

namespace qnag {

/// The scratch memory and angle table for running a plan, and the loops that share one state among threads.
/// Work is cut into parts that depend on the plan alone and summed in order, so threads never change a bit.
class Workspace {
 public:
  Workspace(const Kernels& kernels, const Plan& plan);

  /// Turns to another plan, and keeps the memory that is large enough.
  void serve(const Plan& plan);

  /// The calling thread's scratch.
  [[nodiscard]] const Scratch& scratch() const { return scratches_.front(); }
  [[nodiscard]] void* angle_table() const { return angle_table_.as<void>(); }

  void forward(void* psi);
  void forward(const Pass& pass, void* psi);

  /// Adds the derivative of <psi|H|psi> by each angle, where lambda = H psi. It undoes the pass in both
  /// states.
  void backward(const Pass& pass, void* psi, void* lambda, std::span<double> angle_gradients);

  /// Adds each readout's expectation to `values`.
  void measure(const ReadoutTerms& readout, int entry_bits, void* psi, std::span<double> values);

  /// lambda = the sum of cotangent * readout * psi. Returns <psi|lambda>.
  double apply(const ReadoutTerms& readout, int entry_bits, void* psi, const double* cotangents,
               void* lambda);

 private:
  void add_scratch();

  /// Calls `work(range, scratch, part's sums)` on parts of `range`, and adds the parts' sums to `sums`.
  /// Each item of the range covers 2^item_bits entries.
  template <class Work>
  void share_out(StateRange range, int item_bits, std::span<double> sums, const Work& work);

  const Kernels* kernels_;
  const Plan* plan_ = nullptr;
  Buffer angle_table_;
  std::vector<Buffer> memory_;
  std::vector<Scratch> scratches_;
  std::vector<double> part_sums_;
};

}  // namespace qnag
