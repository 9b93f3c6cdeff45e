#pragma once

// A Pauli sum within the subspace. Terms that leave it drop out, and those with equal signs on it become one.

#include <span>
#include <vector>

#include "qnag/base/vectors.h"
#include "qnag/circuit/observable.h"
#include "qnag/methods/subspace/side.h"

namespace qnag::subspace {

/// A sparse matrix on the lines of one side, times a matrix with one entry a line on the other, which runs
/// across vectors: out[line][to[k]] += weights[k] * the sum of entry * in[source][from[k]].
struct Product {
  std::vector<Index> to;  ///< ascending
  std::vector<Index> from;
  Vector weights;

  std::vector<Index> lines;
  std::vector<Index> ends;  ///< of each line's sources and entries
  std::vector<Index> sources;
  Vector entries;
  std::vector<Index> used;  ///< the lines that are sources; a source is a place among these
};

struct RealMatrix {
  Vector diagonal;                  ///< empty if it is zero
  std::vector<Product> on_rows;     ///< whose lines are rows
  std::vector<Product> on_columns;  ///< of terms that leave the row as it is
};

struct FramedTerm {
  double weight = 0;
  WidePauli pauli;
  bool operator==(const FramedTerm&) const = default;
};

/// In the frame.
std::vector<FramedTerm> framed_terms(const Observable& observable, const WideFrame& frame);

/// real + i imaginary
class Operator {
 public:
  /// Between real states the imaginary part has no expectation, so it is left out.
  Operator(std::span<const FramedTerm> terms, const Side& rows, const Side& columns, bool is_complex);

  /// A complex state has each real part beside its imaginary one.
  void apply(std::span<const double> state, std::span<double> applied) const;

  [[nodiscard]] const Vector& diagonal() const { return real_.diagonal; }
  [[nodiscard]] std::size_t products() const;
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] double cycles() const { return cycles_; }

 private:
  void add(const RealMatrix& matrix, std::span<const double> in, double* out) const;

  std::size_t rows_;
  std::size_t columns_;
  RealMatrix real_;
  RealMatrix imaginary_;
  double cycles_ = 0;
};

}  // namespace qnag::subspace
