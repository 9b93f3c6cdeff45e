#include <mutex>

#include "bindings.h"
#include "qnag/methods/gpu/devices.h"
#include "qnag/methods/state_vector/ground_energy.h"
#include "qnag/problems/energy.h"
#include "qnag/simulate/counts.h"
#include "qnag/simulate/simulation.h"

namespace qnag::python {

SimulatorOptions simulator_from(const SimulatorData& data) {
  const auto& [noise, single, method, device] = data;
  return {noise_from(noise), single ? Precision::single : Precision::double_, method, device};
}

namespace {

SimulatorOptions with_shots(const SimulatorData& data, std::uint64_t shots) {
  SimulatorOptions options = simulator_from(data);
  options.shots = shots;
  return options;
}

// Without the GIL, two Python threads could be inside one object at once.
struct SharedEnergy {
  EnergyProblem problem;
  Energy energy{problem};
  std::mutex mutex;

  double evaluate(const InArray& point, std::span<double> gradient, const Draw& draw) {
    if (point.size() != problem.circuit.inputs.size())
      reject("the circuit has {} parameters, but {} values were given", problem.circuit.inputs.size(),
             point.size());
    double value = 0;
    run_released([&] {
      const std::scoped_lock lock(mutex);
      value = draw.shots > 0 ? energy.sample(view(point), gradient, draw)
                             : energy.evaluate(view(point), gradient);
    });
    return value;
  }
};

nb::typed<nb::dict, nb::str, int> counts_by_key(const OutcomeTable& outcomes) {
  nb::dict counts;
  std::string key;
  for (std::size_t row = 0; row < outcomes.size(); ++row) {
    outcomes.write_key(row, key);
    counts[nb::str(key.data(), key.size())] = outcomes.count(row);
  }
  return counts;
}

// A row of bits for each outcome, from bit 0 on, and how often it came.
std::pair<OutArray<std::uint8_t>, OutArray<std::int64_t>> bits_and_counts(const OutcomeTable& outcomes) {
  const auto width = static_cast<std::size_t>(outcomes.bits());
  std::vector<std::uint8_t> bits(outcomes.size() * width);
  std::vector<std::int64_t> counts(outcomes.size());
  for (std::size_t row = 0; row < outcomes.size(); ++row) {
    for (int place = 0; place < outcomes.bits(); ++place)
      bits[row * width + place] = outcomes.has(row, place) ? 1 : 0;
    counts[row] = static_cast<std::int64_t>(outcomes.count(row));
  }
  return {to_array(std::move(bits), {outcomes.size(), width}), to_array(std::move(counts))};
}

}  // namespace

void bind_simulations(nb::module_& module) {
  nb::class_<EnergyProblem>(module, "EnergyProblem")
      .def_prop_ro("method",
                   [](const EnergyProblem& problem) { return std::string(problem.simulation->method()); })
      .def_prop_ro("is_exact", &EnergyProblem::has_exact_value)
      .def("require_exact", [](const EnergyProblem& problem) { problem.simulation->require_exact(); });
  nb::class_<SharedEnergy>(module, "Energy")
      .def_ro("problem", &SharedEnergy::problem)
      .def("__init__",
           [](SharedEnergy* shared, const Circuit& circuit, const Observable& observable,
              const SimulatorData& simulator, std::uint64_t shots) {
             new (shared) SharedEnergy{{circuit, observable, with_shots(simulator, shots), false}};
           })
      .def("value",
           [](SharedEnergy& shared, const InArray& point, std::uint64_t shots, std::uint64_t seed,
              std::uint64_t number) {
             const double value = shared.evaluate(point, {}, {seed, number, 0, shots});
             return std::pair(value, shots > 0 ? shared.energy.sample_error() : 0);
           })
      .def("value_and_gradient",
           [](SharedEnergy& shared, const InArray& point, std::uint64_t shots, std::uint64_t seed,
              std::uint64_t number) {
             Vector gradient(point.size());
             const double value = shared.evaluate(point, gradient, {seed, number, 0, shots});
             return std::pair(value, to_array(std::move(gradient)));
           })
      .def("gradient_and_errors",
           [](SharedEnergy& shared, const InArray& point, std::uint64_t shots, std::uint64_t seed) {
             Estimate found;
             run_released([&] {
               const std::scoped_lock lock(shared.mutex);
               Random random(seed, Purpose::shots);
               found = shared.energy.estimator().gradient(view(point), Vector{1}, shots, random, true);
             });
             return std::pair(to_array(std::move(found.values)), to_array(std::move(found.errors)));
           })
      .def("metric",
           [](SharedEnergy& shared, const InArray& point) {
             Vector metric;
             run_released([&] {
               const std::scoped_lock lock(shared.mutex);
               metric = shared.energy.metric(view(point));
             });
             if (!all_finite(metric)) bind_inputs(shared.problem.circuit, view(point));  // names the gate
             return to_array(std::move(metric));
           })

      .def("explain", [](const SharedEnergy& shared) { return shared.problem.simulation->explain(); });

  module.def("require_device", [](const std::string& name) {
    gpu::require_device_name(name);
    if (name != "cpu") gpu::find_device(name);
  });
  nb::class_<OutcomeTable>(module, "Outcomes").def("by_key", counts_by_key).def("as_arrays", bits_and_counts);
  module.def("sample", [](const Circuit& circuit, const InArray& inputs, std::uint64_t shots,
                          std::uint64_t seed, const SimulatorData& simulator) {
    OutcomeTable outcomes({});
    run_released([&] {
      outcomes = sample_counts(circuit, view(inputs), {shots, seed, simulator_from(simulator)}).outcomes;
    });
    return outcomes;
  });
  module.def("estimate_by_group",
             [](const Circuit& circuit, const InArray& inputs, const std::vector<Observable>& readouts,
                std::uint64_t shots, std::uint64_t seed, const SimulatorData& simulator) {
               Vector values;
               run_released([&] {
                 Random random(seed, Purpose::shots);
                 values = Simulation(bind_inputs(circuit, view(inputs)), readouts,
                                     with_shots(simulator, shots), {.with_gradient = false})
                              .estimator()
                              .readouts_by_group({}, shots, random);
               });
               return to_array(std::move(values));
             });
  module.def("ground_energy", [](const Observable& observable) {
    std::optional<double> energy;
    run_released([&] { energy = ground_energy(observable); });
    return energy;
  });
}

}  // namespace qnag::python
