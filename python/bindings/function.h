#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "qnag/base/random.h"
#include "qnag/simulate/circuit_function.h"

namespace qnag::python {

/// A function, which others may share, with a series of shots of its own. Each run draws new ones.
class SeededFunction {
 public:
  SeededFunction(std::shared_ptr<CircuitFunction> function, std::uint64_t seed)
      : function_(std::move(function)), seed_(seed) {}

  [[nodiscard]] const std::shared_ptr<CircuitFunction>& function() const { return function_; }

  Vector run(std::size_t rows, std::span<const CircuitFunction::Operand> operands,
             std::span<const double> cotangents = {}) {
    const std::size_t kind = cotangents.empty() ? 0 : 1;
    return function_->run(rows, operands, cotangents,
                          Random(seed_, Purpose::shots, runs_[kind]++, kind).bits());
  }

 private:
  std::shared_ptr<CircuitFunction> function_;
  std::uint64_t seed_;
  // Values and gradients are counted apart, since XLA may ask for them in either order.
  std::array<std::atomic<std::uint64_t>, 2> runs_{};
};

/// A compiled JAX program names a function by a number, which finds it for as long as it lives.
std::int64_t register_function(const std::shared_ptr<SeededFunction>& function);

/// The handler that XLA's foreign function interface calls.
void* xla_handler();

}  // namespace qnag::python
