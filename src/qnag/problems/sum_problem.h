#pragma once

#include <optional>
#include <string>
#include <vector>

#include "qnag/problems/energy.h"
#include "qnag/problems/objective_sum.h"

namespace qnag {

/// A sum whose terms are grouped into simulations, once for all the runs that minimize it.
class SumProblem {
 public:
  /// Terms with the same circuit, options and shots, which one simulation serves.
  struct Part {
    const Circuit* circuit = nullptr;
    SimulatorOptions simulator;        ///< with the shots of all its terms together
    std::vector<std::size_t> places;   ///< of the circuit's inputs among the sum's parameters
    std::vector<Observable> readouts;  ///< the weighted sum of the terms' observables, if any has one
    std::vector<Output> outputs;       ///< of the other terms
    std::vector<const ObjectiveSum::Term*> output_terms;
    std::optional<EnergyProblem> sampled;  ///< if it has shots
    std::shared_ptr<const Simulation> simulation;
  };

  /// Without `with_gradient`, memory for a gradient is judged only when one is asked for.
  explicit SumProblem(ObjectiveSum sum, bool with_gradient = true);
  SumProblem(const SumProblem&) = delete;

  [[nodiscard]] const ObjectiveSum& sum() const { return sum_; }
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }

  /// For each of the sum's own terms, the places of its parameters among the sum's.
  [[nodiscard]] const std::vector<std::vector<std::size_t>>& own_places() const { return own_places_; }

  /// The most that a term takes, or 0 if all are exact.
  [[nodiscard]] std::uint64_t shots() const { return shots_; }

  /// Whether a term has no exact value and was given no shots. Such a term takes kDefaultShots.
  [[nodiscard]] bool needs_shots() const { return needs_shots_; }
  [[nodiscard]] bool has_exact_value() const;

  /// The names that the parts have, each once, with commas between them.
  [[nodiscard]] std::string method() const;
  [[nodiscard]] std::string device() const;

  [[nodiscard]] std::string explain() const;
  [[nodiscard]] double bytes() const;

 private:
  using Terms = std::vector<const ObjectiveSum::Term*>;
  [[nodiscard]] std::vector<std::size_t> places_of(const std::vector<std::string>& names) const;
  [[nodiscard]] Part part_for(const Terms& terms, std::uint64_t shots_of_each) const;
  void add_parts(const Terms& terms);

  ObjectiveSum sum_;
  bool with_gradient_;
  std::vector<Part> parts_;
  std::vector<std::vector<std::size_t>> own_places_;
  std::uint64_t shots_ = 0;
  bool needs_shots_ = false;
};

}  // namespace qnag
