#pragma once

#include <span>

#include "qnag/methods/subspace/observable.h"
#include "qnag/methods/subspace/plan.h"

namespace qnag::subspace {

/// The cosine and sine of half an angle.
struct HalfAngle {
  double cos = 1;
  double sin = 0;
};

/// Where a product finds an amplitude: at line * along + column * across, for so many columns.
struct Strides {
  std::size_t along = 0;
  std::size_t across = 0;
  std::size_t columns = 0;
};

struct Share {
  std::size_t part = 0;
  std::size_t parts = 1;
};

/// One source is built for each vector width.
struct Kernels {
  void (*forward)(const Plan& plan, const Part& part, const HalfAngle* angles, double* state) = nullptr;

  /// Undoes the part in psi and lambda, and sets its slopes.
  void (*backward)(const Plan& plan, const Part& part, const HalfAngle* angles, double* state,
                   double* slopes) = nullptr;

  /// Adds product * in to a share of `out`, for each product.
  using AddProducts = void (*)(std::span<const Product> products, const Strides& strides, Share share,
                               const double* in, double* out);
  AddProducts add_real_products = nullptr;
  AddProducts add_complex_products = nullptr;
};

const Kernels& kernels();

}  // namespace qnag::subspace
