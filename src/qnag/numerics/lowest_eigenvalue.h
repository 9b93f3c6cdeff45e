#pragma once

// The lowest eigenvalue of a real symmetric matrix, or nothing if it has not converged in the allowed number
// of matrix-vector products.

#include <functional>
#include <optional>
#include <span>

#include "qnag/base/vectors.h"

namespace qnag {

/// It leaves `in` as it was.
using Multiply = std::function<void(std::span<double> in, std::span<double> out)>;

struct Eigenpair {
  double value = 0;
  Vector vector;
};

/// It holds 20 vectors, and needs few products where the diagonal dominates, as a molecule's does. It ends
/// when the residual is `tolerance` of the matrix's size.
std::optional<Eigenpair> davidson_eigenpair(const Multiply& multiply, std::span<const double> diagonal,
                                            int most_products, double tolerance = 1e-6);

inline std::optional<double> davidson_eigenvalue(const Multiply& multiply, std::span<const double> diagonal,
                                                 int most_products) {
  const std::optional<Eigenpair> found = davidson_eigenpair(multiply, diagonal, most_products);
  return found ? std::optional(found->value) : std::nullopt;
}

/// It holds three vectors, and does little beside its products. No eigenvalue is larger in size than `bound`.
std::optional<double> lanczos_eigenvalue(const Multiply& multiply, std::size_t size, double bound,
                                         int most_products);

}  // namespace qnag
