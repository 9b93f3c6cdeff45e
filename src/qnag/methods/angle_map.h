#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "qnag/base/vectors.h"
#include "qnag/circuit/circuit.h"
#include "qnag/expr/tape.h"
#include "qnag/numerics/blocks.h"

namespace qnag {

/// Angles that differ from row to row: base + the sum of weight * source.
struct RowAngles {
  struct Term {
    std::size_t source = 0;  ///< offset of a block's first row
    double weight = 0;
  };
  struct Angle {
    std::uint32_t index = 0;
    std::uint32_t end = 0;  ///< of its terms, which begin where the previous angle's end
  };
  std::vector<Angle> angles;
  std::vector<Term> terms;
};

/// How a plan's angles follow from the inputs, and the way back. An angle is its base, which all rows share,
/// plus a weighted sum of the row's sources. A source is an input or, after those, a slot of the tape that
/// holds the nonlinear parts. Sources and their gradients are block matrices.
class AngleMap {
 public:
  AngleMap() = default;
  AngleMap(const Circuit& circuit, std::span<const AffineExpr> angles, std::size_t row_inputs);

  [[nodiscard]] const RowAngles& row_angles() const { return row_angles_; }
  [[nodiscard]] std::size_t parameters() const { return inputs_ - row_inputs_; }

  /// Without a tape no parameter is a source, and a circuit may have very many.
  [[nodiscard]] std::size_t sources() const {
    return tape_.size() > 0 ? inputs_ + tape_.size() : row_inputs_;
  }

  void find_bases(std::span<const double> parameters, Vector& bases) const;

  /// Copies the parameters into a block's sources, if the angles' expressions read them.
  void fill_parameters(std::span<const double> parameters, double* sources) const;

  /// From the inputs of a block's first `rows` rows, their other sources. The spare rows get zeros, so that
  /// nothing stale can turn their zero cotangents into NaN.
  void complete_sources(std::size_t rows, double* sources) const;

  /// Carries the gradients of the tape's slots to the row inputs, and adds the parameters' to `gradient`.
  void differentiate_tape(std::size_t rows, const double* sources, double* source_gradients,
                          std::span<double> gradient) const;

  /// Adds to the bases what one row of a block brings.
  void add_row(const double* sources, std::size_t row, std::span<double> angles) const;

  /// Its transpose, times a factor.
  void add_row_gradients(std::span<const double> by_angle, double factor, std::size_t row,
                         double* source_gradients) const;

  /// The transpose of `find_bases`.
  void add_base_gradients(std::span<const double> by_angle, std::span<double> gradient) const;

 private:
  struct SharedTerm {
    std::size_t angle = 0;
    std::size_t parameter = 0;
    double weight = 0;
  };
  Vector constants_;
  std::vector<SharedTerm> shared_terms_;
  Tape tape_;
  RowAngles row_angles_;
  std::size_t inputs_ = 0;
  std::size_t row_inputs_ = 0;
};

/// Zeros the rows from `row` on, in each entry of one block.
void clear_rows_from(std::size_t row, std::span<double> block);

}  // namespace qnag
