#pragma once

// A method is one way to simulate. Each is exact or samples without bias, so the choice changes the speed and
// never the answer.

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "qnag/base/error.h"
#include "qnag/circuit/output.h"
#include "qnag/methods/block_evaluator.h"
#include "qnag/methods/device.h"

namespace qnag {

/// How expectations will be asked for.
struct Usage {
  std::size_t row_inputs = 0;  ///< the circuit's first inputs differ from row to row
  std::size_t rows = 1;        ///< how many rows an evaluation usually has
  bool with_gradient = true;
};

struct Expectations {
  std::vector<Observable> readouts;
  Usage usage;
  std::vector<Output> outputs;
};

/// Shots of the circuit's own measurements. The circuit has no inputs.
struct Counts {
  std::uint64_t shots = 0;
};

struct CircuitTask {
  Circuit circuit;  ///< its noise is among its events
  std::variant<Expectations, Counts> measurement;
  ReadoutErrors readout_errors;  ///< of expectations. For counts, each measurement has its own
  Precision precision = Precision::double_;
  std::string device = "cpu";

  [[nodiscard]] const Expectations* expectations() const { return std::get_if<Expectations>(&measurement); }

  /// Whether it has outputs, or arrays that come with each call.
  [[nodiscard]] bool needs_amplitudes() const {
    return expectations() != nullptr && (!expectations()->outputs.empty() || !array_sizes(circuit).empty());
  }
  /// Of all its Pauli sums.
  [[nodiscard]] double terms() const;
  [[nodiscard]] std::uint64_t shots() const { return std::get<Counts>(measurement).shots; }
};

/// For a task of expectations: the sums whose exact expectations are what its misread shots average to.
std::vector<PauliSum> misread_readouts(const CircuitTask& task);

struct Cost {
  double cycles = 0;             ///< roughly, for one row or for all the counts
  double bytes = 0;              ///< of the device that it runs on
  bool is_exact = true;          ///< false if an expectation can only be estimated, from shots
  bool fills_threads = false;    ///< one row is shared among the threads, so rows should come one by one
  std::size_t rows_at_once = 1;  ///< that a call to an evaluator should have; it may be several blocks
};

/// Completes the sentence that the method's name begins.
struct Refusal {
  std::string reason;
};

/// Unless the circuit ends in one pure state.
std::optional<Refusal> why_not_pure(const Circuit& circuit);

/// Likewise, and unless all that it reads can be read from that state.
std::optional<Refusal> why_not_pure(const CircuitTask& task);

using Assessment = std::variant<Cost, Refusal>;

/// A task, compiled by one method. It is immutable, so threads may share it. The task must outlive it.
class Program {
 public:
  virtual ~Program() = default;

  /// For expectations: one thread's exact values and gradients, or null to get them from the meter.
  [[nodiscard]] virtual std::unique_ptr<BlockEvaluator> evaluator() const { return nullptr; }

  /// For expectations from shots.
  [[nodiscard]] virtual std::unique_ptr<Meter> meter(const SharedExperiment& experiment) const = 0;

  /// For counts: runs all the shots, and ends each by measuring `basis`.
  virtual void count(const Pauli& basis, Random& random, const TallyAfter& tally_after) const = 0;

  /// In its place, from a method that holds more qubits than a mask: each shot ends by measuring them all.
  using TallyOnes = std::function<void(const std::string& earlier_bits,
                                       const std::function<bool(int qubit)>& is_one, double count)>;
  virtual void count_wide(Random& /*random*/, const TallyOnes& /*tally*/) const {
    throw Error("this method has no counts for so many qubits");
  }

  /// For expectations: the assessed cost, with what compiling has shown, and the memory of a gradient.
  [[nodiscard]] virtual Cost refine(const Cost& assessed) const { return assessed; }

  /// Lines for people, if there is more to say than the method's name and memory.
  [[nodiscard]] virtual std::string explain() const { return ""; }

 protected:
  /// `count` for a basis of Z letters, by way of `count_wide`.
  void count_by_wide(const Pauli& basis, Random& random, const TallyAfter& tally_after) const;
};

struct Method {
  std::string_view name;
  Assessment (*assess)(const CircuitTask&);
  std::unique_ptr<Program> (*compile)(const CircuitTask&);
  bool runs_on_gpu = false;  ///< then its `assess` judges the memory too
  bool has_whole_state = false;
};

/// Among methods of equal cost, the earlier is chosen.
std::span<const Method> method_table();

}  // namespace qnag
