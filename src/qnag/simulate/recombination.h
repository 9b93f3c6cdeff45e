#pragma once

#include <array>
#include <vector>

#include "qnag/methods/method.h"

namespace qnag {

/// The numbers of a row of one task, as a linear map of those of another.
struct Recombination {
  /// Adds a run of the other's numbers, times a weight.
  struct Share {
    std::size_t from = 0;
    std::size_t to = 0;
    std::size_t count = 1;
    double weight = 1;
  };
  /// Then, within a run of 2^k numbers, each two whose places differ in one bit are mixed by a matrix.
  struct Mixing {
    std::size_t first = 0;
    std::size_t count = 0;
    int bit = 0;
    std::array<double, 4> matrix{};  ///< row by row
  };
  struct Layout {
    std::size_t readouts = 0;
    std::size_t width = 0;  ///< with the outputs
  };

  std::size_t row_inputs = 0;
  Layout wanted;
  Layout other;
  std::vector<Share> shares;
  std::vector<Mixing> mixings;
};

/// An evaluator of the wanted task, from one of the other. The map must outlive it.
std::unique_ptr<BlockEvaluator> recombined(std::unique_ptr<BlockEvaluator> other, const Recombination& map);

}  // namespace qnag
