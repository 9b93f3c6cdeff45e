#include "bindings.h"
#include "qnag/base/text.h"
#include "qnag/circuit/channel.h"
#include "qnag/circuit/composite.h"
#include "qnag/circuit/fermions.h"
#include "qnag/circuit/gate_names.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/expr/tape.h"
#include "qnag/learn/model.h"
#include "qnag/problems/circuit_hints.h"
#include "qnag/qasm/qasm.h"
#include "qnag/report/panels.h"
#include "qnag/stored/circuit_file.h"

namespace qnag::python {
namespace {

Expr call_function(Circuit& circuit, const std::string& name, Expr argument) {
  if (const Function* const function = find_function(name)) return circuit.angles.call(*function, argument);
  std::vector<std::string> known;
  for (const Function& row : function_table()) known.emplace_back(row.name);
  reject("there is no function {} of an angle; there are {}", quote(name), quote_list(known, known.size()));
}

using ControlPairs = std::vector<std::pair<int, bool>>;

Controls controls_of(const ControlPairs& pairs) {
  Controls controls;
  for (const auto& [qubit, value] : pairs) controls.push_back({qubit, value});
  return controls;
}

// `is_standard` is for a gate that is no standard one of Qiskit's, but is one in another framework.
void mark_block(Circuit& circuit, std::size_t first, const std::string& name, const std::string& label,
                const std::vector<int>& qubits, const ControlPairs& controls, bool is_standard) {
  circuit.mark_block(
      first, block_under(controls_of(controls),
                         {name, label, qubits, is_standard || is_standard_gate(name, qubits.size())}));
}

void add_gate(Circuit& circuit, const std::string& name, const std::vector<int>& qubits,
              const std::vector<Expr>& angles, const ControlPairs& controls, bool inverse) {
  Operation operation = circuit.add(name, qubits, angles);
  circuit.operations.pop_back();  // until the controls are checked too
  operation.inverse = inverse;
  for (const auto& [qubit, value] : controls) {
    if (qubit < 0 || qubit >= circuit.qubits || std::ranges::binary_search(operation.touched(), qubit)) {
      reject("{} cannot be controlled by qubit {}, which it uses already or which is not in the circuit",
             name, qubit);
    }
    operation.controls.push_back({qubit, value});
    if (operation.width() > kMaxPackedQubits)
      reject("{} may act on at most {} qubits, with its controls", name, kMaxPackedQubits);
  }
  circuit.operations.push_back(operation);
  if (is_named_apart(name))
    mark_block(circuit, circuit.operations.size() - 1, name, "", qubits, controls, true);
}

/// A weight, Pauli letters, and their qubits.
using Term = std::tuple<double, std::string, std::vector<int>>;

Observable observable_of(const std::vector<Term>& terms) {
  Observable observable;
  for (const auto& [weight, letters, qubits] : terms) {
    PauliProduct& product = observable.terms.emplace_back(PauliTerm{weight}).pauli;
    for (std::size_t i = 0; i < letters.size(); ++i) product.multiply_by(letters[i], qubits.at(i));
  }
  return observable;
}

std::pair<std::string, std::vector<int>> letters_and_qubits(const PauliProduct& product) {
  std::pair<std::string, std::vector<int>> both;
  for (const PauliFactor& factor : product.factors) {
    both.first += factor.letter;
    both.second.push_back(factor.qubit);
  }
  return both;
}

std::vector<Term> terms_of(const Observable& observable) {
  std::vector<Term> terms;
  for (const auto& [weight, product] : observable.terms)
    terms.push_back(std::tuple_cat(std::tuple(weight), letters_and_qubits(product)));
  return terms;
}

/// A weight, and for each operator its mode and whether it creates.
using FermionProduct = std::pair<Amplitude, std::vector<std::pair<int, bool>>>;

auto jordan_wigner(const std::vector<FermionProduct>& products, double negligible) {
  FermionSum sum;
  for (const auto& [weight, operators] : products) {
    std::vector<Ladder> ladders;
    for (const auto& [mode, creates] : operators) ladders.push_back({mode, creates});
    sum.add(weight, ladders);
  }
  std::vector<std::tuple<std::string, std::vector<int>, Amplitude>> terms;
  for (const auto& [weight, product] : sum.terms(negligible))
    terms.push_back(std::tuple_cat(letters_and_qubits(product), std::tuple(weight)));
  return terms;
}

void bind_composites(nb::class_<Circuit>& circuit) {
  using Kind = Transform::Kind;
  using Qubits = std::vector<int>;
  const auto kind_of = [](bool is_load) { return is_load ? Kind::load : Kind::matrix; };
  circuit
      .def("add_excitation",
           [](Circuit& c, const Qubits& from, const Qubits& to, const Qubits& signs, Expr angle,
              const ControlPairs& controls) {
             append_excitation(c, {from, to, signs}, angle, controls_of(controls));
           })
      .def("add_fermionic_excitation",
           [](Circuit& c, const Qubits& from, const Qubits& to, Expr angle) {
             append_excitation(c, fermionic_excitation(from, to), angle);
           })
      .def(
          "add_evolution",
          [](Circuit& c, const std::vector<Term>& terms, const std::vector<Expr>& times,
             const ControlPairs& controls, const Qubits& order) {
            append_evolution(c, observable_of(terms), times, controls_of(controls), order);
          },
          nb::arg("terms"), nb::arg("times"), nb::arg("controls"), nb::arg("order") = Qubits())
      .def("add_entries",
           [=](Circuit& c, bool is_load, const Qubits& qubits, const ComplexArray& entries,
               const ControlPairs& controls) {
             append_quickest(c, {kind_of(is_load), qubits, {}, shared_copy(entries)}, controls_of(controls));
           })
      .def("add_array",
           [=](Circuit& c, bool is_load, const Qubits& qubits, int array, const ControlPairs& controls) {
             append_transform(c, {.kind = kind_of(is_load), .qubits = qubits, .array = array},
                              controls_of(controls));
           })
      .def("add_amplitudes", [](Circuit& c, const Qubits& qubits, const std::vector<Expr>& amplitudes) {
        append_quickest(c, {Kind::load, qubits, amplitudes});
      });
}

void bind_circuit(nb::module_& module) {
  nb::enum_<ExprKind>(module, "Operator")
      .value("add", ExprKind::add)
      .value("subtract", ExprKind::subtract)
      .value("multiply", ExprKind::multiply)
      .value("divide", ExprKind::divide)
      .value("power", ExprKind::power);
  nb::class_<Circuit> circuit(module, "Circuit");
  bind_composites(circuit);
  circuit.def(nb::init<int>())
      .def(nb::init<const Circuit&>())
      .def_ro("qubits", &Circuit::qubits)
      .def_ro("inputs", &Circuit::inputs)
      .def("__len__", [](const Circuit& c) { return c.operations.size(); })
      .def_prop_ro("parts",
                   [](const Circuit& c) { return c.operations.size() + c.events.size() + c.inputs.size(); })
      .def("frequencies", [](const Circuit& c) { return to_array(input_frequencies(c)); })
      .def("variations",
           [](const Circuit& c) {
             std::vector<std::pair<double, bool>> pairs;
             for (const auto& [frequency, is_sinusoid] : variations_of(c))
               pairs.emplace_back(frequency, is_sinusoid);
             return pairs;
           })
      .def_prop_ro("can_be_gates", can_be_gates)
      .def("add_input", &Circuit::add_input)
      .def("input", [](Circuit& c, std::uint32_t index) { return c.angles.variable(index); })
      .def("constant", [](Circuit& c, double value) { return c.angles.constant(value); })
      .def("binary", [](Circuit& c, ExprKind kind, Expr left,
                        Expr right) { return c.angles.binary(kind, left, right); })
      .def("call", call_function)
      .def("print_angle", [](const Circuit& c, Expr angle) { return angle_label(c, angle); })
      .def("add_gate", add_gate)
      .def("mark_block", mark_block)
      .def("add_channel",
           [](Circuit& c, const Channel& channel, const std::vector<int>& on) {
             c.add_channel(std::make_shared<const Channel>(channel), FewQubits(on));
           })
      .def("add_trained_channel",
           [](Circuit& c, const std::vector<Expr>& transfer, const std::vector<int>& on) {
             c.add_event(Event::Kind::channel, FewQubits(on)).trained_transfer = transfer;
           })
      .def("delay",
           [](Circuit& c, int qubit, double length, bool is_in_dt) {
             c.add_event(Event::Kind::delay, {qubit}).duration = {length, is_in_dt};
           })
      .def("add_register",
           [](Circuit& c, const std::string& name, int size) { c.registers.push_back({name, size}); })
      .def_prop_ro("measures",
                   [](const Circuit& c) {
                     return std::ranges::any_of(c.events, [](const Event& event) { return event.bit >= 0; });
                   })
      .def("measure",
           [](Circuit& c, int qubit, int into) {
             if (into < 0 || into >= c.bits())
               reject("there is no classical bit {}; the circuit has {}", into, c.bits());
             c.add_event(Event::Kind::measure, {qubit}).bit = into;
           })
      .def("reset",
           [](Circuit& c, int qubit, bool is_first) {
             c.add_event(is_first ? Event::Kind::first_reset : Event::Kind::reset, {qubit});
           })
      .def("begin_if", [](Circuit& c, int first, int width, std::uint64_t value,
                          bool equal) { return c.begin_skip(Condition{first, width, value, equal}); })
      .def("begin_else", [](Circuit& c) { return c.begin_skip({}); })
      .def("end_skip", &Circuit::end_skip)
      .def("bound", [](const Circuit& c, const InArray& values) { return bind_inputs(c, view(values)); })
      .def("with_inputs_first",
           [](const Circuit& c, const std::string& patterns) {
             FeatureInputs moved = put_feature_inputs_first(c, patterns);
             return std::pair(std::move(moved.circuit), moved.count);
           })
      .def("panel", [](const Circuit& c) { return to_text(circuit_panel(c, true)); })
      .def("qasm", [](const Circuit& c) { return write_qasm(c); })
      .def("__getstate__", [](const Circuit& c) { return to_text(circuit_to_json(c)); })
      .def("__setstate__", [](Circuit& c, const std::string& state) {
        new (&c) Circuit(circuit_from_json(parse_json(state, "circuit"), "circuit"));
      });

  const auto with_warnings = [](QasmProgram program) {
    return std::pair(std::move(program.circuit), std::move(program.warnings));
  };
  module.def("parse_qasm",
             [=](const std::string& text) { return with_warnings(parse_qasm(text, "OpenQASM")); });
  module.def("read_qasm", [=](const std::string& path) { return with_warnings(read_qasm(path)); });
  module.def("gate_names", [] {
    std::vector<std::string> names;
    for (const Gate& gate : gate_table()) names.emplace_back(gate.name);
    return names;
  });
  module.def("gate_shape", [](const std::string& name) {
    const Gate* const gate = find_gate(name);
    return gate == nullptr ? std::nullopt : std::optional(std::pair(gate->angles, gate->qubits()));
  });
}

}  // namespace

void bind_circuits(nb::module_& module) {
  bind_circuit(module);
  module.def("jordan_wigner", jordan_wigner);
  module.attr("MAX_QUBITS") = kMaxQubits;
  nb::class_<Observable>(module, "Observable")
      .def("__init__",
           [](Observable* observable, const std::vector<Term>& terms) {
             new (observable) Observable(observable_of(terms));
           })
      .def("terms", terms_of)
      .def_static("parse", [](const std::string& text) { return parse_observable(text, "observable"); })
      .def_prop_ro("qubits", &Observable::qubits)
      .def("text", print_observable);

  nb::class_<ExprFunction>(module, "Angles")
      .def("__init__",
           [](ExprFunction* angles, const Circuit& circuit, const std::vector<Expr>& roots) {
             new (angles) ExprFunction(circuit.angles, roots);
           })
      .def("evaluate", [](ExprFunction& angles,
                          const InArray& inputs) { return to_array(angles.evaluate(view(inputs))); })
      .def("differentiate", [](const ExprFunction& angles, const InArray& weights, std::size_t inputs) {
        Vector gradient(inputs);
        angles.differentiate(view(weights), gradient);
        return to_array(std::move(gradient));
      });
}

}  // namespace qnag::python
