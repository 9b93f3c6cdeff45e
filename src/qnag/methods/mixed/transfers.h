#pragma once

// Each block's gates and channels multiply into one Pauli transfer matrix (`circuit/channel.h`).

#include <array>
#include <span>
#include <vector>

#include "qnag/base/vectors.h"
#include "qnag/methods/angle_map.h"
#include "qnag/methods/mixed/steps.h"

namespace qnag::mixed {

constexpr std::size_t kPaulis = 16;

/// Row by row. A step on one qubit leaves the second digit alone.
struct alignas(64) Transfer : std::array<double, kPaulis * kPaulis> {
  static const Transfer& identity();
};

class Transfers {
 public:
  /// The circuit's first `row_inputs` inputs differ by row.
  Transfers(const Schedule& schedule, std::size_t row_inputs);

  /// From the inputs to the angles that the matrices take.
  [[nodiscard]] const AngleMap& angles() const { return angles_; }

  [[nodiscard]] bool is_trained(std::size_t step) const;

  /// The last of `products`, which are what the step has made after each of its factors.
  const Transfer& matrix(std::size_t step, std::span<const double> angles,
                         std::vector<Transfer>& products) const;

  /// Adds to `by_angle` what follows from the derivative by each entry of the matrix.
  void add_gradient(std::size_t step, std::span<const double> angles, std::span<const Transfer> products,
                    Transfer by_entry, std::span<double> by_angle) const;

 private:
  class Builder;

  struct Factor {
    enum class Kind : std::uint8_t { constant, rotation, trained_channel };
    Kind kind = Kind::constant;
    std::size_t index = 0;   // of its constant, or of its first angle
    std::size_t digits = 0;  // of a rotation's Pauli product
    FewQubits places;        // of a channel, within the block
  };

  [[nodiscard]] const Transfer& dense(const Factor& factor, std::span<const double> angles,
                                      Transfer& room) const;

  std::vector<std::vector<Factor>> factors_;  // by step
  std::vector<Transfer> constants_;           // each different one, once
  AngleMap angles_;
};

}  // namespace qnag::mixed
