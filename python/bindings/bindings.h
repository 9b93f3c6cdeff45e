#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "qnag/circuit/transform.h"
#include "qnag/runs/context.h"
#include "qnag/simulate/options.h"

namespace qnag::python {

namespace nb = nanobind;

using InArray = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;
using ComplexArray = nb::ndarray<const Amplitude, nb::c_contig, nb::device::cpu>;
template <class T = double>
using OutArray = nb::ndarray<nb::numpy, T>;

inline std::span<const double> view(const InArray& array) { return {array.data(), array.size()}; }

inline std::shared_ptr<const Amplitudes> shared_copy(const ComplexArray& array) {
  return std::make_shared<const Amplitudes>(array.data(), array.data() + array.size());
}

/// An array that owns the values.
template <class T>
OutArray<T> to_array(std::vector<T> values, const std::vector<std::size_t>& shape) {
  auto* const owned = new std::vector<T>(std::move(values));
  const nb::capsule owner(owned, [](void* held) noexcept { delete static_cast<std::vector<T>*>(held); });
  return OutArray<T>(owned->data(), shape.size(), shape.data(), owner);
}

template <class T>
OutArray<T> to_array(std::vector<T> values) {
  const std::vector<std::size_t> flat = {values.size()};
  return to_array(std::move(values), flat);
}

/// The noise as text, whether the precision is single, the method and the device.
using SimulatorData = std::tuple<std::string, bool, std::string, std::string>;
SimulatorOptions simulator_from(const SimulatorData& data);
Noise noise_from(const std::string& text);

/// Runs `work` without the GIL. Ctrl-C stops it, and its KeyboardInterrupt is raised when it has stopped.
void run_released(const std::function<void()>& work);

/// (whether it is a warning or worse, its text)
using Note = std::function<void(bool, const std::string&)>;

inline JobContext context_for(const Note& note) {
  return {.note = [note](NoteKind kind, const std::string& text) { note(kind >= NoteKind::warning, text); }};
}

void bind_circuits(nb::module_& module);
void bind_simulations(nb::module_& module);
void bind_function(nb::module_& module);
void bind_jobs(nb::module_& module);
void bind_models(nb::module_& module);
void bind_molecules(nb::module_& module);
void bind_noise(nb::module_& module);
void bind_sums(nb::module_& module);

}  // namespace qnag::python
