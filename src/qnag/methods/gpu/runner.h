#pragma once

#include <span>
#include <vector>

#include "qnag/methods/angle_map.h"
#include "qnag/methods/gpu/context.h"

namespace qnag::gpu {

/// A sparse matrix on the card.
struct SparseMatrix {
  SparseMatrix(GpuContext& context, const std::vector<std::vector<Weighted>>& rows);
  Memory starts;
  Memory entries;
};

/// A plan on a card: its tables, and how its angles follow from the circuit's inputs. Threads may share it.
struct LoadedPlan {
  LoadedPlan(GpuContext& on, DevicePlan from, const Circuit& circuit, std::size_t row_inputs,
             std::size_t readout_count);

  GpuContext& context;
  DevicePlan plan;
  AngleMap angles;
  std::size_t readouts;
  Memory stretches{context, plan.stretches};
  Memory sweeps{context, plan.sweeps};
  Memory turns{context, plan.turns};
  Memory terms{context, plan.terms};
  Memory term_angles{context, plan.term_angles};
  Memory groups{context, plan.groups};
  Memory readout_terms{context, plan.readout_terms};
  SparseMatrix angles_from_sources;
  SparseMatrix sources_from_slots;  ///< the transpose, for gradients
  SparseMatrix readouts_from_slots;
};

/// A matrix on the card with a row for each state.
struct RowMatrix {
  Handle memory = 0;
  RowLayout layout{};
};

/// Launches the kernels of a plan on the states of some rows, which lie one after another.
class Runner {
 public:
  explicit Runner(GpuContext& context) : context_(context) {}

  /// The memory that it takes for each row, besides the states.
  static std::size_t row_bytes(const DevicePlan& plan);

  /// Sets the plan, which must stay in place, and the base of each of its angles.
  void begin(const LoadedPlan& loaded, const std::vector<double>& bases);

  /// Takes each row's state through the circuit. `from` and `to` may be the same.
  void forward(std::size_t rows, const RowMatrix& sources, Handle from, Handle to);

  /// The rest act on the rows of the last `forward`.
  void measure(Handle psi, const RowMatrix& readouts);

  /// lambda = the sum of cotangent * readout * psi. Each row of `overlaps`, if given, becomes <psi|lambda>.
  void apply(Handle psi, const RowMatrix& cotangents, Handle lambda, Handle overlaps = 0);

  /// Uses up both states. Adds the derivative of <psi|lambda> by each angle, summed over the rows.
  void backward(Handle psi, Handle lambda, const RowMatrix& source_gradients,
                std::span<double> angle_gradients);

 private:
  /// Where the sums of each row go: entry `first` onward of rows that are `step` long.
  struct Totals {
    Handle memory = 0;
    Index first = 0;
    unsigned step = 0;
  };

  template <class Start>
  void run_pass(unsigned number, const Totals& totals, const Start& start);
  void add_up(Handle from, Index groups, Index rows_each, unsigned width, bool adds_to, const Totals& totals);
  void multiply(const SparseMatrix& matrix, std::size_t slots, const RowMatrix& to);

  GpuContext& context_;
  const LoadedPlan* loaded_ = nullptr;
  Index rows_ = 0;
  Memory bases_{context_};
  Memory half_angles_{context_};
  Memory segment_sums_{context_};
  Memory levels_[2] = {Memory(context_), Memory(context_)};  // of the tree that adds them up
  Memory slots_{context_};
  Memory slot_totals_{context_};
  std::vector<double> slot_gradients_;
};

}  // namespace qnag::gpu
