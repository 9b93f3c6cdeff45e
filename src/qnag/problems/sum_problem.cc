#include "qnag/problems/sum_problem.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <unordered_map>

#include "qnag/base/lists.h"
#include "qnag/base/text.h"
#include "qnag/simulate/simulation.h"

namespace qnag {
namespace {

Output output_of(const Cvar& cvar, const Circuit& circuit) {
  Output output{Output::Kind::probabilities, cvar.qubits};
  require_within(output, circuit);
  const std::size_t outcomes = output.width(circuit.qubits);
  if (cvar.costs.size() != outcomes || !all_finite(cvar.costs))
    reject("there must be a finite cost for each of the {} outcomes", outcomes);
  if (!(cvar.alpha > 0 && cvar.alpha <= 1))
    reject("alpha is {}, but must be above 0 and at most 1", cvar.alpha);
  return output;
}

template <class NameOf>
std::string distinct_names(const std::vector<SumProblem::Part>& parts, const NameOf& name_of) {
  std::vector<std::string> names;
  for (const SumProblem::Part& part : parts) {
    if (const std::string name(name_of(part)); !contains(names, name)) names.push_back(name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

SumProblem::SumProblem(ObjectiveSum sum, bool with_gradient)
    : sum_(std::move(sum)), with_gradient_(with_gradient) {
  const auto require_finite = [](double weight) {
    if (!std::isfinite(weight))
      reject("a sum has the weight or constant {}, but each must be finite", weight);
  };
  require_finite(sum_.constant);
  using Key = std::tuple<std::size_t, std::uint64_t, std::string, Precision, std::string, std::string>;
  std::map<Key, Terms> groups;
  for (const ObjectiveSum::Term& term : sum_.terms) {
    require_finite(term.weight);
    const SimulatorOptions& on = term.simulator;
    groups[{term.circuit, on.shots, on.noise.text, on.precision, on.method, on.device}].push_back(&term);
  }
  for (const auto& [key, terms] : groups) add_parts(terms);
  for (const ObjectiveSum::OwnTerm& term : sum_.own_terms) {
    require_finite(term.weight);
    own_places_.push_back(places_of(term.parameters));
  }
}

std::vector<std::size_t> SumProblem::places_of(const std::vector<std::string>& names) const {
  std::unordered_map<std::string_view, std::size_t> place_of;
  for (const std::string& name : sum_.parameters) place_of.emplace(name, place_of.size());
  std::vector<std::size_t> places;
  for (const std::string& name : names) {
    if (!place_of.contains(name)) reject("a term has the parameter {}, which its sum lacks", quote(name));
    places.push_back(place_of[name]);
  }
  return places;
}

SumProblem::Part SumProblem::part_for(const Terms& terms, std::uint64_t shots_of_each) const {
  const Circuit& circuit = sum_.circuits.at(terms[0]->circuit);
  Part part{.circuit = &circuit, .simulator = terms[0]->simulator, .places = places_of(circuit.inputs)};
  part.simulator.shots = shots_of_each * terms.size();
  for (const ObjectiveSum::Term* term : terms) {
    if (const auto* const observable = std::get_if<Observable>(&term->readout)) {
      part.readouts.resize(1);
      for (const auto& [weight, pauli] : observable->terms)
        part.readouts[0].terms.push_back({term->weight * weight, pauli});
      continue;
    }
    const auto* const cvar = std::get_if<Cvar>(&term->readout);
    part.outputs.push_back(cvar != nullptr ? output_of(*cvar, circuit) : std::get<Output>(term->readout));
    require_within(part.outputs.back(), circuit);
    part.output_terms.push_back(term);
  }
  if (shots_of_each > 0) {
    part.simulation =
        part.sampled.emplace(circuit, part.readouts.at(0), part.simulator, with_gradient_).simulation;
  } else {
    part.simulation = std::make_shared<const Simulation>(
        circuit, part.readouts, part.simulator, Usage{.with_gradient = with_gradient_}, part.outputs);
  }
  return part;
}

// Sharing must not cost a term its exact value, so terms that no one method serves are simulated one by one.
void SumProblem::add_parts(const Terms& terms) {
  const std::uint64_t shots = terms[0]->simulator.shots;
  shots_ = std::max(shots_, shots);
  try {
    Part part = part_for(terms, shots);
    if (shots > 0 || part.simulation->has_exact_value()) return parts_.push_back(std::move(part));
  } catch (const InputError&) {
    if (terms.size() == 1) throw;
  }
  if (terms.size() > 1) {
    for (const ObjectiveSum::Term* term : terms) add_parts({term});
    return;
  }
  parts_.push_back(part_for(terms, kDefaultShots));
  shots_ = std::max(shots_, kDefaultShots);
  needs_shots_ = true;
}

bool SumProblem::has_exact_value() const {
  return std::ranges::all_of(
      parts_, [](const Part& part) { return !part.sampled || part.sampled->has_exact_value(); });
}

std::string SumProblem::method() const {
  return distinct_names(parts_, [](const Part& part) { return part.simulation->method(); });
}

std::string SumProblem::device() const {
  return distinct_names(parts_, [](const Part& part) { return part.simulator.device; });
}

std::string SumProblem::explain() const {
  std::vector<std::string> plans;
  for (const Part& part : parts_) plans.push_back(part.simulation->explain());
  return fmt::format("{}", fmt::join(plans, "\n"));
}

double SumProblem::bytes() const {
  double bytes = 0;
  for (const Part& part : parts_) bytes += part.simulation->choice().cost.bytes;
  return bytes;
}

}  // namespace qnag
