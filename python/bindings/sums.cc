#include <nanobind/stl/function.h>
#include <nanobind/stl/variant.h>

#include <cmath>
#include <mutex>

#include "bindings.h"
#include "qnag/problems/sum_objective.h"

namespace qnag::python {
namespace {

// Without the GIL, two Python threads could be inside one object at once.
struct SharedSum {
  explicit SharedSum(ObjectiveSum sum) : problem(std::move(sum), false) {}

  /// The values, their gradients and their standard errors.
  std::vector<OutArray<>> at(const InArray& points, bool with_gradient, std::uint64_t seed,
                             std::uint64_t number) {
    SumObjective::Rows rows;
    run_released([&] {
      const std::scoped_lock lock(mutex);
      rows = objective.at(points.shape(0), view(points), with_gradient,
                          {.seed = seed, .number = number, .shots = problem.shots()});
    });
    for (double& variance : rows.variances) variance = std::sqrt(variance);
    return {to_array(std::move(rows.values)), to_array(std::move(rows.gradients)),
            to_array(std::move(rows.variances))};
  }

  SumProblem problem;
  SumObjective objective{problem};
  std::mutex mutex;
};

}  // namespace

void bind_sums(nb::module_& module) {
  using Term = ObjectiveSum::Term;
  using OwnTerm = ObjectiveSum::OwnTerm;
  nb::class_<Cvar>(module, "Cvar")
      .def("__init__", [](Cvar* cvar, const std::vector<int>& qubits, const InArray& costs, double alpha) {
        new (cvar) Cvar{qubits, {view(costs).begin(), view(costs).end()}, alpha};
      });
  nb::class_<ObjectiveSum>(module, "Sum")
      .def("__init__",
           [](ObjectiveSum* sum, const std::vector<std::string>& parameters, double constant) {
             new (sum) ObjectiveSum{.parameters = parameters, .constant = constant};
           })
      .def("add_circuit",
           [](ObjectiveSum& sum, const Circuit& circuit) {
             sum.circuits.push_back(circuit);
             return sum.circuits.size() - 1;
           })
      .def("add_term",
           [](ObjectiveSum& sum, double weight, std::size_t circuit, const decltype(Term::readout)& readout,
              const SimulatorData& simulator, std::uint64_t shots) {
             sum.terms.push_back({weight, circuit, readout, simulator_from(simulator)});
             sum.terms.back().simulator.shots = shots;
           })
      .def("add_own_term", [](ObjectiveSum& sum, double weight, const std::vector<std::string>& parameters,
                              const decltype(OwnTerm::function)& function) {
        sum.own_terms.push_back({weight, parameters, function});
      });
  nb::class_<SharedSum>(module, "CompiledSum")
      .def(nb::init<ObjectiveSum>())
      .def("at", &SharedSum::at)
      .def_prop_ro("needs_shots", [](const SharedSum& shared) { return shared.problem.needs_shots(); })
      .def_prop_ro("method", [](const SharedSum& shared) { return shared.problem.method(); })
      .def_prop_ro("device", [](const SharedSum& shared) { return shared.problem.device(); })
      .def("explain", [](const SharedSum& shared) { return shared.problem.explain(); });
}

}  // namespace qnag::python
