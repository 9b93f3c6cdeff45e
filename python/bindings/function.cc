#include "function.h"

#include "bindings.h"

#include "qnag/base/error.h"

namespace qnag::python {
namespace {

template <class T>
using Flat = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::vector<T> copy_of(const Flat<T>& array) {
  return {array.data(), array.data() + array.size()};
}

void bind_output(nb::module_& module) {
  using Kind = Output::Kind;
  nb::class_<Output>(module, "Output")
      .def_static("probabilities",
                  [](const std::vector<int>& qubits) { return Output{Kind::probabilities, qubits}; })
      .def_static("paulis", [](const std::vector<int>& qubits) { return Output{Kind::paulis, qubits}; })
      .def_static("amplitudes", [] { return Output{Kind::amplitudes}; })
      .def_static("fidelity",
                  [](const ComplexArray& target) { return Output{Kind::fidelity, {}, shared_copy(target)}; })
      .def_static("overlap",
                  [](const Circuit& target) {
                    return Output{.kind = Kind::fidelity,
                                  .target_circuit = std::make_shared<const Circuit>(target)};
                  })
      .def_static("matrix", [](const std::vector<int>& qubits, const Flat<std::int64_t>& row_starts,
                               const Flat<std::int32_t>& columns, const Flat<Amplitude>& entries) {
        SparseMatrix matrix{copy_of(row_starts), copy_of(columns), copy_of(entries)};
        return Output{Kind::matrix, qubits, nullptr, std::make_shared<const SparseMatrix>(std::move(matrix))};
      });
}

struct SharedFunction {
  std::shared_ptr<CircuitFunction> function;
  std::vector<std::size_t> ranks;  // an operand with one more axis differs by row

  /// The values, and then the gradient of each wanted operand, all in its operands' shapes.
  std::vector<OutArray<>> run(const std::vector<InArray>& arrays, const InArray& cotangents,
                              const std::vector<std::size_t>& wanted) const {
    if (arrays.size() != ranks.size())
      reject("the circuit takes {} operands, not {}", ranks.size(), arrays.size());
    const std::size_t width = function->width();
    std::vector<std::size_t> shape = {width};
    std::vector<CircuitFunction::Operand> operands;
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      operands.push_back({view(arrays[i]), arrays[i].ndim() > ranks[i]});
      if (operands.back().by_row) shape = {arrays[i].shape(0), width};
    }
    std::vector<OutArray<>> results(1);
    for (const std::size_t i : wanted) {
      const InArray& array = arrays.at(i);
      results.push_back(
          to_array(Vector(array.size()), {array.shape_ptr(), array.shape_ptr() + array.ndim()}));
      operands[i].gradient = {results.back().data(), array.size()};
    }
    Vector values;
    run_released(
        [&] { values = function->run(shape.size() > 1 ? shape[0] : 1, operands, view(cotangents)); });
    results[0] = to_array(std::move(values), shape);
    return results;
  }
};

}  // namespace

void bind_function(nb::module_& module) {
  bind_output(module);
  nb::class_<SharedFunction>(module, "Function")
      .def("__init__",
           [](SharedFunction* shared, const Circuit& circuit, const std::vector<std::size_t>& run_sizes,
              const std::vector<std::size_t>& ranks, const std::vector<Observable>& readouts,
              const std::vector<Output>& outputs, const SimulatorData& simulator) {
             const auto function = std::make_shared<CircuitFunction>(circuit, run_sizes, readouts, outputs,
                                                                     simulator_from(simulator));
             new (shared) SharedFunction{function, ranks};
           })
      .def_prop_ro("width", [](const SharedFunction& shared) { return shared.function->width(); })
      .def("method", [](const SharedFunction& shared) { return std::string(shared.function->method()); })
      .def("explain", [](const SharedFunction& shared) { return shared.function->explain(); })
      .def("register", [](const SharedFunction& shared) { return register_function(shared.function); })
      .def("run", &SharedFunction::run);
  module.def("xla_handler", [] { return nb::capsule(xla_handler()); });
}

}  // namespace qnag::python
