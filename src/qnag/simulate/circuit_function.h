#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "qnag/simulate/batch.h"

namespace qnag {

/// A circuit's readouts as a function of operands, the way that a framework calls an operation. The first
/// operands are runs of the circuit's inputs, and the rest its arrays, as real and imaginary parts. In any
/// call, each is shared by all rows or differs by row; a batch is compiled for each such pattern. Any thread
/// may call it.
class CircuitFunction {
 public:
  struct Operand {
    std::span<const double> values;
    bool by_row = false;
    std::span<double> gradient;  ///< zeros of the same size, if it is wanted
  };

  CircuitFunction(Circuit circuit, std::vector<std::size_t> run_sizes, std::vector<Observable> readouts,
                  std::vector<Output> outputs, SimulatorOptions simulator);

  /// The numbers that a row gives.
  [[nodiscard]] std::size_t width() const { return width_; }

  /// Of the batch that ran last, or else of one row.
  std::string_view method();
  std::string explain();

  /// The values, row by row. With a cotangent for each, it also finds the wanted gradients.
  Vector run(std::size_t rows, std::span<const Operand> operands, std::span<const double> cotangents = {});

 private:
  void check(std::size_t rows, std::span<const Operand> operands) const;
  const Simulation& latest();
  Batch& batch_for(std::size_t rows, std::span<const Operand> runs);

  Circuit circuit_;
  std::size_t runs_;
  std::vector<std::size_t> sizes_;  // of every operand, for one row
  std::vector<Observable> readouts_;
  std::vector<Output> outputs_;
  SimulatorOptions simulator_;
  std::size_t width_;
  std::mutex mutex_;
  Batch* latest_ = nullptr;
  // By which runs differ by row, and whether there are several rows.
  std::map<std::vector<bool>, Batch> batches_;
};

}  // namespace qnag
