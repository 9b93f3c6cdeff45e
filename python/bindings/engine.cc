#include <nanobind/stl/complex.h>
#include <nanobind/stl/map.h>

#include <mutex>

#include "bindings.h"
#include "qnag/engine/ground_energy.h"
#include "qnag/problems/energy.h"
#include "qnag/simulate/batch.h"
#include "qnag/simulate/final_state.h"
#include "qnag/simulate/sampler.h"
#include "qnag/simulate/state_evaluator.h"

namespace qnag::python {
namespace {

/// The noise as text, whether the precision is single, the method and the device.
using HardwareData = std::tuple<std::string, bool, std::string, std::string>;

Hardware hardware_from(const HardwareData& data) {
  const auto& [noise, single, method, device] = data;
  return {parse_noise(noise), single ? Precision::single : Precision::double_, method, device};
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

struct SharedBatch {
  Batch batch;
  std::mutex mutex;
};

// Complex numbers cross as their real and imaginary parts, side by side.
struct SharedStates {
  using Amplitude = StateEvaluator::Amplitude;

  StateEvaluator evaluator;
  std::mutex mutex;

  /// With no cotangents, each row's amplitudes. With them, each row's gradient.
  Vector run(std::size_t rows, std::span<const double> inputs, std::span<const double> starts,
             std::span<const double> cotangents) {
    const std::size_t size = evaluator.size();
    const std::size_t width = evaluator.inputs();
    const auto fits = [&](std::span<const double> parts) {
      return parts.empty() || parts.size() == 2 * rows * size;
    };
    if (inputs.size() != rows * width || !fits(starts) || !fits(cotangents))
      reject("the arrays do not fit {} rows of this circuit", rows);
    if (cotangents.empty()) require_memory(16.0 * static_cast<double>(rows * size), "a batch of states");
    const auto state_of = [&](std::span<const double> parts, std::size_t row) {
      const auto* const all = reinterpret_cast<const Amplitude*>(parts.data());
      return parts.empty() ? std::span<const Amplitude>() : std::span(all + row * size, size);
    };
    Vector results(rows * (cotangents.empty() ? 2 * size : width));
    run_released([&] {
      const std::scoped_lock lock(mutex);
      for (std::size_t row = 0; row < rows; ++row) {
        const auto own = inputs.subspan(row * width, width);
        if (cotangents.empty()) {
          evaluator.evaluate(own, {reinterpret_cast<Amplitude*>(results.data()) + row * size, size},
                             state_of(starts, row));
        } else {
          evaluator.differentiate(own, state_of(cotangents, row),
                                  std::span(results).subspan(row * width, width), state_of(starts, row));
        }
      }
    });
    return results;
  }
};

}  // namespace

void bind_engine(nb::module_& module) {
  nb::class_<EnergyProblem>(module, "EnergyProblem").def_prop_ro("method", [](const EnergyProblem& problem) {
    return std::string(problem.simulation->method());
  });
  nb::class_<SharedEnergy>(module, "Energy")
      .def_ro("problem", &SharedEnergy::problem)
      .def("__init__",
           [](SharedEnergy* shared, const Circuit& circuit, const Observable& observable,
              const HardwareData& hardware) {
             new (shared) SharedEnergy{{circuit, observable, hardware_from(hardware), false}};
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
      .def("metric",
           [](SharedEnergy& shared, const InArray& point) {
             bind_inputs(shared.problem.circuit, view(point));  // checks the point
             Vector metric;
             run_released([&] {
               const std::scoped_lock lock(shared.mutex);
               metric = shared.energy.metric(view(point));
             });
             return to_array(std::move(metric));
           })

      .def("explain", [](const SharedEnergy& shared) { return shared.problem.simulation->explain(); });

  nb::class_<SharedBatch>(module, "Batch")
      .def("__init__",
           [](SharedBatch* shared, const Circuit& circuit, const std::vector<Observable>& readouts,
              std::size_t row_inputs, std::size_t rows, const HardwareData& hardware) {
             new (shared)
                 SharedBatch{{circuit, readouts, hardware_from(hardware), {row_inputs, rows, false}}};
           })
      .def("run", [](SharedBatch& shared, std::size_t rows, const InArray& inputs, const InArray& parameters,
                     const InArray& cotangents) {
        Batch::Results results;
        run_released([&] {
          const std::scoped_lock lock(shared.mutex);
          results = shared.batch.run(rows, view(inputs), view(parameters), view(cotangents));
        });
        return std::tuple(to_array(std::move(results.readouts)), to_array(std::move(results.input_gradients)),
                          to_array(std::move(results.parameter_gradient)));
      });

  nb::class_<SharedStates>(module, "States")
      .def("__init__",
           [](SharedStates* shared, const Circuit& circuit, bool with_phase, bool loads_state) {
             new (shared) SharedStates{{circuit, with_phase, loads_state}};
           })
      .def("run", [](SharedStates& shared, std::size_t rows, const InArray& inputs, const InArray& starts,
                     const InArray& cotangents) {
        return to_array(shared.run(rows, view(inputs), view(starts), view(cotangents)));
      });

  module.def("sample", [](const Circuit& circuit, const InArray& inputs, std::uint64_t shots,
                          std::uint64_t seed, const HardwareData& hardware) {
    std::map<std::string, std::uint64_t> counts;
    run_released([&] {
      counts = sample_counts(circuit, view(inputs), {shots, seed, hardware_from(hardware)}).counts;
    });
    return counts;
  });
  module.def("amplitudes", [](const Circuit& circuit, const InArray& inputs) {
    std::vector<std::complex<double>> state;
    run_released([&] { state = final_amplitudes(circuit, view(inputs)); });
    return to_array(std::move(state));
  });
  module.def("ground_energy", [](const Observable& observable) {
    std::optional<double> energy;
    run_released([&] { energy = ground_energy(observable); });
    return energy;
  });
}

}  // namespace qnag::python
