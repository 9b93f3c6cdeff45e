#pragma once

#include <memory>
#include <span>

#include "qnag/learn/network.h"
#include "qnag/methods/block_evaluator.h"
#include "qnag/table/features.h"

namespace qnag {

/// One thread's way through a network, forward and back, a block of rows at a time, or as many blocks as
/// its circuit takes at once.
class NetworkBlock {
 public:
  /// `circuit` is the circuit or the tanh layer, and null for a network with neither. The network must
  /// outlive this.
  NetworkBlock(const Network& network, std::unique_ptr<BlockEvaluator> circuit);

  /// They must stay in place while they are in use.
  void set_parameters(std::span<const double> parameters);

  /// `targets`, if any, has the class or the number for each row of the
  /// matrix, and `weights`, if any, a positive factor for its loss.
  void load(const FeatureMatrix& matrix, std::span<const std::size_t> rows, std::span<const double> targets,
            std::span<const double> weights = {});

  /// Sets the outputs, and returns the summed loss if there are targets.
  double forward();

  /// Returns the summed loss, and adds its gradient. The circuit's own parameters wait for `finish_gradient`.
  double add_gradient(std::span<double> gradient);
  void finish_gradient(std::span<double> gradient);

  /// After `forward`: entry i of row r.
  [[nodiscard]] double output(std::size_t i, std::size_t r) const { return block_of(r).outputs[at(i, r)]; }
  [[nodiscard]] double probability(std::size_t i, std::size_t r) const {
    return block_of(r).probabilities[at(i, r)];
  }
  [[nodiscard]] double head_input(std::size_t i, std::size_t r) const {
    return head_inputs(r / kBlockRows)[at(i, r)];
  }

  [[nodiscard]] double row_loss(std::size_t r) const { return block_of(r).losses[r % kBlockRows]; }

  [[nodiscard]] BlockEvaluator* circuit() const { return circuit_.get(); }

 private:
  struct Block {
    explicit Block(const Network& network);
    BlockMatrix features;
    Vector targets;
    Vector weights;
    BlockMatrix outputs;
    BlockMatrix probabilities;
    BlockMatrix losses;
    BlockMatrix slopes;  // of the loss by the outputs
  };

  static std::size_t at(std::size_t i, std::size_t r) { return i * kBlockRows + r % kBlockRows; }
  [[nodiscard]] const Block& block_of(std::size_t r) const { return blocks_[r / kBlockRows]; }
  [[nodiscard]] const double* head_inputs(std::size_t block) const {
    return circuit_ ? circuit_->readouts(block) : blocks_[block].features.data();
  }

  void feed_circuit();
  void run_head(std::size_t number, RowRange rows);
  [[nodiscard]] double block_loss(std::size_t number, std::size_t rows) const;
  void add_block_gradient(std::size_t number, double* gradient) const;
  double add_up(std::span<double> gradient);

  const Network& network_;
  const BlockMath& math_;
  Linear encoder_;
  Linear head_;
  std::unique_ptr<BlockEvaluator> circuit_;
  const double* encoder_weights_ = nullptr;
  const double* head_weights_ = nullptr;
  std::size_t rows_ = 0;
  std::vector<Block> blocks_;
  std::vector<Vector> task_sums_;  // each task's gradient, then its loss
};

}  // namespace qnag
