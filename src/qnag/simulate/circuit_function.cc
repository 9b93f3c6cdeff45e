#include "qnag/simulate/circuit_function.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"

namespace qnag {

CircuitFunction::CircuitFunction(Circuit circuit, std::vector<std::size_t> run_sizes,
                                 std::vector<Observable> readouts, std::vector<Output> outputs,
                                 SimulatorOptions simulator)
    : circuit_(std::move(circuit)),
      runs_(run_sizes.size()),
      sizes_(std::move(run_sizes)),
      readouts_(std::move(readouts)),
      outputs_(std::move(outputs)),
      simulator_(std::move(simulator)),
      width_(readouts_.size()) {
  if (const std::size_t given = std::reduce(sizes_.begin(), sizes_.end()); given != circuit_.inputs.size())
    reject("the circuit has {}, but the operands hold {}", counted(circuit_.inputs.size(), "parameter"),
           given);
  for (const std::size_t entries : array_sizes(circuit_)) sizes_.push_back(2 * entries);
  for (const Observable& readout : readouts_) require_within(readout, circuit_);
  for (const Output& output : outputs_) {
    require_within(output, circuit_);
    width_ += output.width(circuit_.qubits);
  }
  require_method_on_device(simulator_.method, simulator_.device);
  // A framework may make the first call from compiled code, where an error is harder to read.
  const SimulatorOptions defaults;
  if (simulator_.noise.any() || why_not_pure(circuit_) || simulator_.method != defaults.method ||
      simulator_.device != defaults.device)
    Simulation(circuit_, readouts_, simulator_, {.with_gradient = false}, outputs_).require_exact();
}

const Simulation& CircuitFunction::latest() {
  if (latest_ == nullptr) latest_ = &batch_for(1, std::vector<Operand>(runs_));
  return latest_->simulation();
}

std::string_view CircuitFunction::method() {
  const std::scoped_lock lock(mutex_);
  return latest().method();
}

std::string CircuitFunction::explain() {
  const std::scoped_lock lock(mutex_);
  return latest().explain();
}

void CircuitFunction::check(std::size_t rows, std::span<const Operand> operands) const {
  if (operands.size() != sizes_.size())
    reject("the circuit takes {}, not {}", counted(sizes_.size(), "operand"), operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const std::size_t count = operands[i].by_row ? rows : 1;
    if (operands[i].values.size() != count * sizes_[i]) {
      reject("each row needs {}, but {} came with {}", counted(sizes_[i], "value"), counted(count, "row"),
             operands[i].values.size());
    }
  }
}

Batch& CircuitFunction::batch_for(std::size_t rows, std::span<const Operand> runs) {
  constexpr std::size_t kMaxKept = 4;  // each holds its state vectors
  std::vector<bool> pattern(runs.size() + 1, rows > 1);
  for (std::size_t i = 0; i < runs_; ++i) pattern[i] = runs[i].by_row;
  if (const auto found = batches_.find(pattern); found != batches_.end()) return found->second;
  if (batches_.size() == kMaxKept) batches_.clear();

  Usage usage{.rows = rows > 1 ? kBlockRows : 1, .with_gradient = false};
  for (std::size_t i = 0; i < runs_; ++i) usage.row_inputs += runs[i].by_row ? sizes_[i] : 0;
  std::vector<std::uint32_t> places;  // of each input, once those that differ by row come first
  std::array<std::size_t, 2> next = {usage.row_inputs, 0};
  for (std::size_t i = 0; i < runs_; ++i) {
    for (std::size_t k = 0; k < sizes_[i]; ++k)
      places.push_back(static_cast<std::uint32_t>(next[runs[i].by_row ? 1 : 0]++));
  }
  const Circuit ordered =
      substitute_inputs(circuit_, circuit_.inputs,
                        [&](ExprGraph& graph, std::uint32_t input) { return graph.variable(places[input]); });
  return batches_.try_emplace(pattern, ordered, readouts_, simulator_, usage, outputs_).first->second;
}

Vector CircuitFunction::run(std::size_t rows, std::span<const Operand> operands,
                            std::span<const double> cotangents) {
  check(rows, operands);
  const std::span<const Operand> runs = operands.first(runs_);
  Vector inputs;
  Vector parameters;
  for (const Operand& run : runs) {
    if (!run.by_row) parameters.insert(parameters.end(), run.values.begin(), run.values.end());
  }
  const std::size_t row_inputs = circuit_.inputs.size() - parameters.size();
  // Calls `copy(run, place in it, place among the inputs)` for each number that differs by row.
  const auto for_each_input = [&](const auto& copy) {
    for (std::size_t i = 0, column = 0; i < runs_; ++i) {
      if (!runs[i].by_row) continue;
      for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t k = 0; k < sizes_[i]; ++k)
          copy(runs[i], row * sizes_[i] + k, row * row_inputs + column + k);
      }
      column += sizes_[i];
    }
  };
  inputs.resize(rows * row_inputs);
  for_each_input([&](const Operand& run, std::size_t own, std::size_t at) { inputs[at] = run.values[own]; });
  std::vector<CallArray> arrays;
  for (std::size_t i = runs_; i < operands.size(); ++i) {
    const Operand& array = operands[i];
    arrays.push_back({reinterpret_cast<const Amplitude*>(array.values.data()),
                      array.gradient.empty() ? nullptr : reinterpret_cast<Amplitude*>(array.gradient.data()),
                      array.by_row ? sizes_[i] / 2 : 0});
  }

  const std::scoped_lock lock(mutex_);
  latest_ = nullptr;
  latest_ = &batch_for(rows, runs);
  Batch::Results results = latest_->run(rows, inputs, parameters, cotangents, arrays);
  if (cotangents.empty()) return std::move(results.readouts);
  for_each_input([&](const Operand& run, std::size_t own, std::size_t at) {
    if (!run.gradient.empty()) run.gradient[own] = results.input_gradients[at];
  });
  const double* next = results.parameter_gradient.data();
  for (const Operand& run : runs) {
    if (run.by_row) continue;
    std::copy_n(next, run.gradient.size(), run.gradient.begin());
    next += run.values.size();
  }
  return std::move(results.readouts);
}

}  // namespace qnag
