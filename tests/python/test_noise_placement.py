"""Noise lands where its user meant, or qnag says why not."""

import json
import warnings

import numpy as np
import pennylane as qml
import pytest
from command import H2, IRIS, refusal, run, write
from qiskit import QuantumCircuit, qasm3, transpile
from qiskit.circuit import Parameter, library
from qiskit.circuit.library import (
    CXGate,
    PauliEvolutionGate,
    UnitaryGate,
    XGate,
    efficient_su2,
    real_amplitudes,
)
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import SparsePauliOp, Statevector, random_pauli_list, random_unitary
from qiskit.synthesis import LieTrotter
from qiskit.transpiler import InstructionProperties
from qiskit_aer import noise as aer
from qnag.qiskit import AdjointGradient, Estimator, Sampler
from test_noise import aer_value, device

import qnag

HEAD = 'OPENQASM 3; include "stdgates.inc"; qubit[3] q; '
BELL = qnag.Circuit(2).h(0).cx(0, 1)


def value(circuit, observable, noise):
    with warnings.catch_warnings(action="error"):
        return qnag.Expectation(circuit, observable, noise=noise).value()


def aer_model(**errors):
    model = aer.NoiseModel()
    for name, error in errors.items():
        model.add_all_qubit_quantum_error(error, name)
    return model


def many_terms(qubits):
    return SparsePauliOp(random_pauli_list(qubits, 40, seed=0, phase=False))


@pytest.mark.parametrize("label", ["XY", "YZ", "YY", "XIYZY", "XXXY", "ZZZ", "YYYY"])
def test_a_pauli_evolution_has_the_noise_of_qiskits_own_gates(label):
    size, damping = len(label), aer.amplitude_damping_error(0.1)
    model = aer_model(h=damping, sx=damping, rz=damping, cx=damping.tensor(aer.phase_damping_error(0.2)))
    circuit = QuantumCircuit(size)
    circuit.ry(0.8, range(size))
    circuit.rz(0.5, range(size))
    circuit.append(PauliEvolutionGate(SparsePauliOp(label), 0.4), range(size))
    expected = aer_value(circuit.decompose("PauliEvolution"), many_terms(size), model)
    assert value(circuit, many_terms(size), model) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("labels", [["ZZ", "XI"], ["ZZI", "IZZ", "IXI"]])
def test_an_exact_evolution_has_no_gates_for_noise_to_follow(labels):
    size = len(labels[0])
    circuit = QuantumCircuit(size)
    circuit.append(PauliEvolutionGate(SparsePauliOp(labels), 0.4), range(size))
    with pytest.raises(qnag.InputError, match=r"no gates for noise to follow.*decompose"):
        value(circuit, "Z1", aer_model(cx=aer.depolarizing_error(0.1, 2)))
    ideal = value(circuit, "Z1", None)
    assert value(
        circuit.compose(XGate(), [1]), "Z1", "depolarizing=0.1,except=PauliEvolution"
    ) == pytest.approx(-0.9 * ideal)


def test_a_block_is_opened_unless_a_rule_names_it():
    text = HEAD + "gate inner a, b { cx a, b; x b; } gate outer a, b { inner a, b; x a; } outer q[0], q[1];"

    def shrunk(*rules):
        model = qnag.NoiseModel()
        for gates, without in rules:
            model.depolarizing(0.1, gates, without=without)
        return value(text, "Z0 Z1", model)

    assert shrunk((None, None)) == pytest.approx(0.9**3)
    assert shrunk(("x", None)) == pytest.approx(0.9**2)
    assert shrunk((["inner", "x"], None)) == pytest.approx(0.9**2)
    assert shrunk((["OUTER", "x"], None)) == pytest.approx(0.9)
    assert shrunk((None, "inner")) == pytest.approx(0.9)
    assert shrunk((None, "inner"), ("cx", None)) == pytest.approx(0.9**2)


def test_a_wide_block_can_be_left_out_but_not_named():
    text = (
        HEAD + "gate start a, b, c { x a; x b; x c; } start q[0], q[1], q[2]; ccx q[0], q[1], q[2]; x q[0];"
    )
    assert value(text, "Z0", "depolarizing=0.1,depolarizing2=0.1,except=start+toffoli") == pytest.approx(0.9)
    with pytest.raises(
        qnag.InputError, match=r"names 'start', which acts on 3 qubits.*name the gates inside"
    ):
        value(text, "Z0", qnag.NoiseModel().depolarizing(0.1, "start"))


def test_a_block_that_shares_a_standard_gates_name_is_opened():
    block = QuantumCircuit(2, name="U")
    block.x([0, 1])
    circuit = QuantumCircuit(2)
    circuit.append(block.to_gate(), [0, 1])
    circuit.append(QuantumCircuit(1, name="empty").to_gate(), [0])
    assert value(circuit, "Z0 Z1", qnag.NoiseModel().depolarizing(0.1, ["u", "x", "id"])) == pytest.approx(
        0.81
    )


def test_a_matrix_is_one_gate_through_each_door():
    matrix, circuit = random_unitary(4, seed=1).data, QuantumCircuit(2)
    circuit.append(UnitaryGate(matrix), [0, 1])
    own = qnag.Circuit(2).unitary(matrix, [0, 1])
    expected = aer_value(circuit, many_terms(2), aer_model(unitary=aer.depolarizing_error(0.1, 2)))
    for each in (circuit, own, own.to_qasm()):
        assert value(each, many_terms(2), "depolarizing=0.3,depolarizing2=0.1") == pytest.approx(expected)


def test_a_gate_of_pennylanes_is_one_gate_and_a_template_is_opened():
    def function():
        qml.adjoint(qml.Rot(0.1, 0, 0.3, 0))
        qml.IsingXY(0, [0, 1])
        qml.BasicEntanglerLayers(np.zeros((1, 2)), [1, 0])

    circuit = qnag.Circuit.from_pennylane(function)
    assert value(circuit, "Z1", "depolarizing=0.1,depolarizing2=0.2") == pytest.approx(0.8 * 0.9 * 0.8)
    assert value(circuit, "Z0", qnag.NoiseModel().depolarizing(0.1, ["Rot", "CNOT"])) == pytest.approx(0.81)


def test_a_model_that_tells_two_names_apart_gives_each_its_own_noise():
    model = qnag.NoiseModel().depolarizing(0.1, "u").depolarizing(0.5, "u3")
    assert value(qnag.Circuit(2).u(0, 0, 0, 0).u3(0, 0, 0, 1), "Z0 + 10 Z1", model) == pytest.approx(0.9 + 5)


def test_aers_names_are_exact_and_its_one_qubit_error_is_on_a_gates_first_qubit():
    circuit = QuantumCircuit(2)
    circuit.u(2.0, 0, 0, 0)
    circuit.append(XGate(label="X"), [1])
    circuit.append(CXGate(label="slow"), [1, 0])
    damping = aer.amplitude_damping_error(0.3)
    model = aer_model(x=damping, u3=damping, slow=damping)
    qnag.NoiseModel.from_qiskit(model).save("model.json")
    for noise in (model, "model.json"):
        assert value(circuit, many_terms(2), noise) == pytest.approx(aer_value(circuit, many_terms(2), model))


@pytest.mark.parametrize("qubits", [(0, 1), (3, 2)])
def test_a_device_may_have_dead_qubits_and_links(qubits):
    backend = device("cz", 4)
    for name, on in [("sx", (2,)), ("cz", (3, 2))]:
        backend.target.update_instruction_properties(
            name, on, InstructionProperties(duration=4e-8, error=1.0)
        )
    circuit = QuantumCircuit(4)
    circuit.sx(qubits)
    circuit.cz(*qubits)
    expected = aer_value(circuit, many_terms(4), aer.NoiseModel.from_backend(backend))
    assert value(circuit, many_terms(4), backend) == pytest.approx(expected, abs=1e-9)


def test_what_a_device_lacks_is_refused_at_each_door():
    backend = device("cz")
    circuit = QuantumCircuit(4)
    circuit.h(0)
    circuit.cz(0, 3)
    measured = circuit.measure_all(inplace=False)
    without_relaxation = aer.NoiseModel.from_backend(backend, thermal_relaxation=False)
    for noise in (backend, aer.NoiseModel.from_backend(backend), without_relaxation):
        for call in (
            lambda noise: qnag.Expectation(circuit, "Z0", noise=noise),
            lambda noise: qnag.Circuit.from_qiskit(circuit).sample(noise=noise),
            lambda noise: Estimator(noise=noise).run([(circuit, "IIIZ")]),
            lambda noise: Sampler(noise=noise).run([measured]),
            lambda noise: AdjointGradient(noise=noise).run([circuit], [SparsePauliOp("IIIZ")], [[]]),
        ):
            with pytest.raises(qnag.InputError, match=r"no 'cz' on qubits 0 and 3, no 'h'.*transpiled"):
                call(noise)
    with pytest.raises(qnag.InputError, match="has no qubit 6"):
        value(qnag.Circuit(7).x(6), "Z6", backend)
    qnag.NoiseModel.from_qiskit(backend).save("device.json")
    for job in (["minimize", *H2], ["train", IRIS], ["maxcut", write("graph.txt", "a b\nb c\nc a\n")]):
        assert "transpiled for the device" in refusal(*job, "--noise", "device.json")
    own_h = qnag.NoiseModel.from_qiskit(backend).depolarizing(0.1, "h")
    assert value(qnag.Circuit(1).h(0), "X0", own_h) == pytest.approx(0.9)


def test_a_run_on_a_device_exports_the_devices_own_gates():
    backend = device("ecr", 2)
    circuit = transpile(efficient_su2(2, reps=1), backend, seed_transpiler=0)
    found = qnag.minimize(qnag.Expectation(circuit, "Z0 Z1 + X0", noise=backend), steps=3, out="run")
    exported = run("export", "run").stdout
    assert qasm3.loads(exported).count_ops() == circuit.count_ops()
    assert value(exported, "Z0 Z1 + X0", backend) == pytest.approx(found.value, abs=1e-12)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"names": ["cx"], "except": ["CX"]}, "both names 'cx' and leaves it out"),
        ({"qubits": [[0]], "except_qubits": [[0]]}, "both lists the qubits"),
        ({"names": ["barrier"]}, "no noise can follow it"),
        ({"names": ["toffoli"]}, "toffoli has 3 qubits"),
        ({"names": ["ecr"], "size": 1}, "it is for a gate of 2 qubits"),
        ({"names": "h,cx"}, "give several as a list"),
    ],
)
def test_a_rule_that_can_never_act_is_refused(rule, message):
    with pytest.raises(qnag.InputError, match=message):
        value(BELL, "Z0", {"gates": [rule | {"depolarizing": 0.1}]})


def test_a_rule_that_cannot_act_on_the_gate_that_it_names_is_refused():
    with pytest.raises(qnag.InputError, match="no qubit has a t1 or a t2 to relax by there"):
        value(BELL, "Z0", qnag.NoiseModel().relaxation(1e-5, qubits=1).duration(1e-6, "h", [0]))
    with pytest.raises(qnag.InputError, match="names 'flip', which acts on 1 qubit here"):
        value(HEAD + "gate flip a { x a; } flip q[0];", "Z0", qnag.NoiseModel().pauli({"XX": 0.1}, "flip"))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (qnag.NoiseModel().depolarizing(0.5, "cz"), "touches nothing.*which are 'cx', 'h'"),
        (qnag.NoiseModel().readout(0.3, qubits=2), "touches nothing"),
        (qnag.NoiseModel().pauli({"X": 0.1}, "measure"), "touches nothing"),
        ({"qubits": [{"readout": 0.1}], "readout_in_values": False}, "change only samples"),
        (qnag.NoiseModel().depolarizing(0.1, ["h", "cnto"]), "names 'cnto'"),
        ("depolarizing=0.1,except=rzed", "names 'rzed'"),
        (
            qnag.NoiseModel().depolarizing(0.1).depolarizing(0.5, "cx", [1, 0]),
            "'cx' on qubits 1 and 0, in that order",
        ),
        (qnag.NoiseModel().depolarizing(0.1).relaxation(1e-9), "T1 and T2 do nothing"),
    ],
)
def test_noise_that_misses_this_circuit_is_reported(model, message):
    with pytest.warns(UserWarning, match=message):
        qnag.Expectation(BELL, "Z0 Z1", noise=model)


def test_the_command_reports_it_too_and_samples_are_judged_as_samples():
    noise = write("noise.json", json.dumps({"qubits": [{"readout": 0.1}], "readout_in_values": False}))
    circuit = write("bell.qasm", BELL.to_qasm())
    assert "touches nothing" in run("eval", circuit, write("z.txt", "Z0"), "--noise", noise).stderr
    assert run("sample", circuit, "--noise", noise).stderr == ""
    with warnings.catch_warnings(action="error"):
        assert len(BELL.sample(noise=qnag.NoiseModel().pauli({"X": 0.3}, "measure"))) == 4


def test_a_wrapped_ansatz_on_a_device_has_aers_value():
    backend = GenericBackendV2(2, seed=1)
    flat, wrapped = transpile(real_amplitudes(2), backend, initial_layout=[0, 1]), QuantumCircuit(2)
    wrapped.append(flat.to_gate(label="ansatz"), [0, 1])
    point = np.linspace(0.1, 2, flat.num_parameters)
    found = Estimator(noise=backend).run([(wrapped, many_terms(2), point)]).result()[0].data.evs
    assert found == pytest.approx(aer_value(flat, many_terms(2), aer.NoiseModel.from_backend(backend), point))


RATES = "depolarizing=0.01,depolarizing2=0.05,damping=0.02"


def after_rotations(part, qubits):
    circuit = QuantumCircuit(len(qubits))
    for qubit in range(len(qubits)):
        circuit.ry(0.5 + qubit, qubit)
    return circuit.compose(part, qubits)


@pytest.mark.parametrize(
    "gate",
    [
        library.MCXGate(3),
        library.MCPhaseGate(0.4, 2),
        library.RYGate(0.3).control(2, annotated=False),
        CXGate(ctrl_state=0),
        PauliEvolutionGate(SparsePauliOp(["XYZ", "IYZ", "XII"]), 0.4),
        PauliEvolutionGate(SparsePauliOp("ZZ"), 0.4, synthesis=LieTrotter(reps=3)),
        PauliEvolutionGate(SparsePauliOp("ZXZ"), 0.4, synthesis=LieTrotter(cx_structure="fountain")),
    ],
)
def test_a_gate_on_any_qubits_has_the_noise_of_its_definition_at_every_door(gate):
    qubits = np.roll(range(gate.num_qubits), 1).tolist()
    circuit, observable = after_rotations(gate, qubits), many_terms(gate.num_qubits)
    expected = pytest.approx(value(after_rotations(gate.definition, qubits), observable, RATES), abs=1e-12)
    assert value(circuit, observable, RATES) == expected
    assert value(qnag.Circuit.from_qiskit(circuit), observable, RATES) == expected
    assert Estimator(noise=RATES).run([(circuit, observable)]).result()[0].data.evs == expected
    grown = qnag.Circuit.from_qiskit(circuit).reset(0)
    assert value(grown, "Z0", RATES) == pytest.approx(1)


@pytest.mark.parametrize(
    "call",
    [
        "xy(a) q[0], q[1]",
        "ms(a, 0.1, 0.2) q[2], q[1]",
        "gpi(a) q[0]",
        "pow(0.3) @ h q[0]",
        "gate ryy(t) u, v { cy u, v; ry(t) u; cy u, v; } ryy(a) q[1], q[0]",
        library.XXPlusYYGate(Parameter("a"), 0.1),
        library.RGate(Parameter("a"), 0.1),
        PauliEvolutionGate(SparsePauliOp("YYZ"), Parameter("a")),
    ],
)
def test_an_export_has_its_circuits_noise(call):
    if isinstance(call, str):
        circuit = qnag.Circuit.from_qasm(f"{HEAD} input float a; ry(1) q; {call};")
    else:
        source = QuantumCircuit(3)
        source.prepare_state(np.arange(8) / 140**0.5)
        circuit = qnag.Circuit.from_qiskit(source.compose(call, range(call.num_qubits)))
    text, observable = circuit.to_qasm(), many_terms(3)
    first, *others = (
        qnag.Expectation(each, observable, noise=RATES).value([0.7])
        for each in (circuit, text, qnag.Circuit.from_qasm(text).to_qasm())
    )
    assert others == pytest.approx([first] * 2, abs=1e-12)
    read_by_qiskit = Statevector(qasm3.loads(text).assign_parameters([0.7]))
    assert read_by_qiskit.equiv(circuit.state([0.7]))


@pytest.mark.parametrize(("name", "expected"), [("sdg", -0.8), ("s", -1)])
def test_pennylanes_adjoint_of_s_is_sdg(name, expected):
    noise = qnag.NoiseModel().depolarizing(0.2, name).phase_damping(0.1, "x")
    tape = qml.tape.QuantumScript([qml.Hadamard(0), qml.adjoint(qml.S(0)), qml.X(1)])
    assert value(tape, "Y0", noise) == pytest.approx(expected)


def test_names_of_pauli_gates_controlled_matrices_and_labelled_gates():
    circuit = QuantumCircuit(2)
    circuit.pauli("XZ", [0, 1])
    assert value(circuit, "Z1", aer_model(XZ=aer.depolarizing_error(0.2, 2))) == pytest.approx(-0.8)
    circuit = QuantumCircuit(2)
    circuit.append(UnitaryGate(random_unitary(2, 1)).control(1, annotated=False), [0, 1])
    assert value(circuit, "Z1", qnag.NoiseModel().depolarizing(0.2, "unitary")) == pytest.approx(0.8)
    circuit = QuantumCircuit(2)
    circuit.append(library.RZGate(0.3, label="mine"), [0])
    circuit.x(1)
    assert value(circuit, "Z0 Z1", "depolarizing=0.2,except=rz") == pytest.approx(-0.8)
