#pragma once

#include <memory>
#include <span>

#include "qnag/engine/evaluator.h"
#include "qnag/problems/network.h"
#include "qnag/table/features.h"

namespace qnag {

/// One thread's way through a network, forward and back, a block of rows at a time.
class NetworkBlock {
 public:
  /// `circuit` is the circuit or the tanh layer, and null for a network with neither. The network must
  /// outlive this.
  NetworkBlock(const Network& network, std::unique_ptr<BlockEvaluator> circuit);

  /// They must stay in place while they are in use.
  void set_parameters(std::span<const double> parameters);

  /// Takes at most kBlockRows rows. `targets`, if any, has the class or the number for each row of the
  /// matrix, and `weights`, if any, a positive factor for its loss.
  void load(const FeatureMatrix& matrix, std::span<const std::size_t> rows, std::span<const double> targets,
            std::span<const double> weights = {});

  /// Sets the outputs, and returns the summed loss if there are targets.
  double forward();

  /// Returns the summed loss, and adds its gradient. The circuit's own parameters wait for `finish_gradient`.
  double add_gradient(std::span<double> gradient);
  void finish_gradient(std::span<double> gradient);

  /// Block matrices, after `forward`.
  [[nodiscard]] const double* outputs() const { return outputs_.data(); }
  [[nodiscard]] const double* probabilities() const { return probabilities_.data(); }
  [[nodiscard]] const double* head_inputs() const {
    return circuit_ ? circuit_->readouts() : features_.data();
  }

  [[nodiscard]] double row_loss(std::size_t r) const { return add_row_loss(0, r); }

  [[nodiscard]] BlockEvaluator* circuit() const { return circuit_.get(); }

 private:
  void feed_circuit();
  void run_head(RowRange rows);
  [[nodiscard]] double add_row_loss(double loss, std::size_t r) const;
  [[nodiscard]] double summed_loss() const;

  const Network& network_;
  const BlockMath& math_;
  Linear encoder_;
  Linear head_;
  std::unique_ptr<BlockEvaluator> circuit_;
  const double* encoder_weights_ = nullptr;
  const double* head_weights_ = nullptr;
  std::size_t rows_ = 0;
  BlockMatrix features_;
  Vector targets_;
  Vector weights_;
  BlockMatrix outputs_;
  BlockMatrix probabilities_;
  BlockMatrix log_sums_;
  BlockMatrix slopes_;  // of the loss by the outputs
};

}  // namespace qnag
