#pragma once

// Vector kernels for small matrices times a block of rows, as a model and a density matrix need. Entry i of
// row r is at [i * kBlockRows + r]. Weights are stored input by input.

#include <cstddef>

#include "qnag/numerics/blocks.h"

namespace qnag {

struct Linear {
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  bool has_bias = true;  ///< it follows the weights, as one more input's

  [[nodiscard]] std::size_t weights() const { return inputs * outputs; }
  [[nodiscard]] std::size_t size() const { return weights() + (has_bias ? outputs : 0); }
};

struct ClassBlock {
  std::size_t classes = 0;
  const double* scores = nullptr;
  const double* targets = nullptr;  ///< the number of each row's class
  const double* weights = nullptr;
  double* probabilities = nullptr;
  double* losses = nullptr;  ///< these two are weighted
  double* slopes = nullptr;
};

struct BlockMath {
  const char* target;  ///< the widest vector instructions that this processor has

  /// Copies kBlockRows rows of `width` numbers each into a block.
  void (*gather)(const double* const* rows, std::size_t width, double* block);
  /// y = W x + b
  void (*forward)(const Linear& layer, const double* weights, const double* x, RowRange rows, double* y);
  /// dx = W' dy
  void (*backward)(const Linear& layer, const double* weights, const double* dy, RowRange rows, double* dx);
  /// dW += dy x' and db += dy, summed over the whole block.
  void (*add_gradient)(const Linear& layer, const double* x, const double* dy, double* gradient);
  /// Scores to probabilities, by softmax, and each row's loss and its slopes.
  void (*cross_entropy)(const ClassBlock& block, RowRange rows);
  /// y = tanh(x), for whole blocks of `units` entries a row.
  void (*tanh)(std::size_t units, const double* x, double* y);

  /// The rest take rows that each lie in one piece, of a length that is a multiple of the lanes. This adds to
  /// row r the numbers in lane r of `length` vectors, times weights[r].
  void (*add_lanes)(const double* vectors, std::size_t length, const double* weights, double* const* rows);
  /// Adds the product of rows i and j to sums[i * count + j], for at least each j <= i. The count is a
  /// multiple of 4.
  void (*add_products)(const double* rows, std::size_t stride, std::size_t length, std::size_t count,
                       double* sums);
};

const BlockMath& block_math();

}  // namespace qnag
