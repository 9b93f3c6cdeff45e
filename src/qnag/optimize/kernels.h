#pragma once

// The two passes over a dense symmetric matrix that a quasi-Newton step makes. On a small circuit they take
// longer than the gradient does.

#include <span>

#include "qnag/base/vectors.h"

namespace qnag {

Vector symmetric_product(std::span<const double> matrix, std::span<const double> vector);

/// matrix <- factor matrix + u v' + v u'
void add_rank_two(std::span<double> matrix, double factor, std::span<const double> u,
                  std::span<const double> v);

}  // namespace qnag
