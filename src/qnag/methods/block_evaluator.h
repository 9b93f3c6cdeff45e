#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "qnag/base/random.h"
#include "qnag/base/team.h"
#include "qnag/base/vectors.h"
#include "qnag/circuit/transform.h"
#include "qnag/numerics/blocks.h"

namespace qnag {

/// The entries of a transform that come with a call.
struct CallArray {
  const Amplitude* entries = nullptr;
  Amplitude* gradient =
      nullptr;                 ///< if it is wanted: by the real part, plus i times that by the imaginary one
  std::size_t row_stride = 0;  ///< 0 if all rows share it
};

/// What is too large to be copied into blocks. It stays in the caller's memory, row by row.
struct CallData {
  std::span<const CallArray> arrays;
  double* values = nullptr;            ///< of the outputs of the block's first row; they are added to
  const double* cotangents = nullptr;  ///< likewise
  std::size_t row_stride = 0;          ///< of those two
  std::size_t first_row = 0;           ///< the block's place among the rows of the arrays
};

/// Runs a circuit on blocks of rows: inputs to readouts, and back by the vector-Jacobian product. It owns
/// each block's matrices, in which entry i of row r is at [i * kBlockRows + r]. Each thread needs its own.
/// A call takes one block, unless the method's cost asks for more rows at once.
class BlockEvaluator {
 public:
  /// Called once the readouts of rows [first, first + count) are known, to set those rows' cotangents.
  using SetCotangents = std::function<void(std::size_t first, std::size_t count)>;

  BlockEvaluator(std::size_t sources, std::size_t readouts)
      : source_block_(sources * kBlockRows), readout_block_(readouts * kBlockRows) {
    BlockEvaluator::reserve(kBlockRows);
  }
  virtual ~BlockEvaluator() = default;

  /// Makes room for the blocks of this many rows.
  virtual void reserve(std::size_t rows);

  [[nodiscard]] double* inputs(std::size_t block = 0) { return sources_.data() + block * source_block_; }
  [[nodiscard]] const double* readouts(std::size_t block = 0) const {
    return readouts_.data() + block * readout_block_;
  }
  [[nodiscard]] double* cotangents(std::size_t block = 0) {
    return cotangents_.data() + block * readout_block_;
  }
  [[nodiscard]] const double* input_gradients(std::size_t block = 0) const {
    return source_gradients_.data() + block * source_block_;
  }

  virtual void set_parameters(std::span<const double> parameters) = 0;

  /// Lets the members of a team share each row's work, if the method can. They must all make the same calls.
  virtual void share_with(Team& /*team*/) {}

  /// For one that estimates, before each block: the shots of each circuit, and the stream that they come
  /// from.
  virtual void set_shots(std::uint64_t /*shots*/, const Random& /*random*/) {}

  /// For a circuit with arrays or outputs, before each block.
  void set_call_data(const CallData& data) { call_ = data; }

  /// The readouts of the first `rows` rows.
  virtual void evaluate(std::size_t rows) = 0;

  /// Also the gradient of the sum of cotangent * readout: by each row's inputs, and by the parameters.
  virtual void differentiate(std::size_t rows, const SetCotangents& set_cotangents) = 0;

  /// Adds to `gradient` that of the parameters, summed over all rows since the last call.
  virtual void take_parameter_gradient(std::span<double> gradient) = 0;

 protected:
  std::size_t source_block_;  // the numbers in a block of each
  std::size_t readout_block_;
  std::size_t blocks_ = 0;
  BlockMatrix sources_;  // the row inputs come first
  BlockMatrix source_gradients_;
  BlockMatrix readouts_;
  BlockMatrix cotangents_;
  CallData call_;
};

/// The one readout of a circuit that has no row inputs, and its gradient unless that is empty.
double evaluate_point(BlockEvaluator& evaluator, std::span<const double> parameters,
                      std::span<double> gradient);

}  // namespace qnag
