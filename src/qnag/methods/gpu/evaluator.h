#pragma once

#include <optional>

#include "qnag/methods/block_evaluator.h"
#include "qnag/methods/gpu/runner.h"

namespace qnag::gpu {

/// How many rows' states the card holds at once. It depends on the plan and the card alone, as the order of
/// the sums does.
std::size_t rows_held(const LoadedPlan& loaded);

/// Exact values and adjoint gradients, for any number of blocks in a call. The states leave the card only for
/// outputs. The plan must outlive it.
class GpuEvaluator final : public BlockEvaluator {
 public:
  explicit GpuEvaluator(const LoadedPlan& loaded, StateReader reader = {});

  void reserve(std::size_t rows) override;
  void set_parameters(std::span<const double> parameters) override;
  void evaluate(std::size_t rows) override;
  void differentiate(std::size_t rows, const SetCotangents& set_cotangents) override;
  void take_parameter_gradient(std::span<double> gradient) override;

 private:
  /// A matrix of the blocks, and its copy on the card.
  struct Mirror {
    BlockMatrix& host;
    std::size_t block_size;
    Memory on_gpu;
    std::optional<Pin> pin;

    [[nodiscard]] RowMatrix from_row(std::size_t first) const;
    /// These two copy the whole blocks that the rows lie in.
    void send(RowRange rows);
    void fetch(RowRange rows);
  };

  void send_sources(std::size_t rows);
  void simulate(RowRange rows);
  void read_outputs(RowRange rows, bool with_lambda);
  void differentiate_only_readout(const SetCotangents& set_cotangents);
  void differentiate_tapes(std::size_t rows);

  const LoadedPlan& loaded_;
  StateReader reader_;
  Runner runner_;
  std::size_t rows_held_;
  Memory psi_;
  Memory lambda_;
  Mirror sources_copy_;
  Mirror source_gradients_copy_;
  Mirror readouts_copy_;
  Mirror cotangents_copy_;
  Vector parameters_;
  Vector bases_;
  Vector angle_gradients_;
  Vector tape_gradient_;
};

}  // namespace qnag::gpu
