#pragma once

// A row of n complex numbers is n real parts and then n imaginary ones, where n is a power of two. A matrix
// is its rows in turn.

#include "qnag/methods/chain/site.h"

namespace qnag::chain {

/// A site's tensor for one value of its qubit, as a map from the indices of one face to those of the other.
struct Crossing {
  const Face& from;
  const Face& to;
  std::size_t value = 0;
};

struct Kernels {
  /// out += the tensor times `in`, whose rows have `length` numbers.
  void (*add_crossed)(const Crossing& crossing, const Pair* state, std::size_t length, const double* in,
                      double* out) = nullptr;

  /// Adds to each weight the products of the rows of `on_from` and `on_to` that its entries of the tensor
  /// join.
  void (*add_weights)(const Crossing& crossing, std::size_t length, const double* on_from,
                      const double* on_to, Pair* weights) = nullptr;

  /// out += factor * in
  void (*add_rows)(Complex factor, std::size_t rows, std::size_t length, const double* in,
                   double* out) = nullptr;

  /// Adds to each of `length` sums the products of a column of two real matrices.
  void (*add_column_products)(std::size_t rows, std::size_t length, const double* a, const double* b,
                              double* sums) = nullptr;
};

/// For rows of this length.
const Kernels& kernels_for(std::size_t length);

}  // namespace qnag::chain
