"""qnag's Python objects, and other libraries' in their place."""

import copy
import inspect
import pickle
import re
from xml.etree import ElementTree

import numpy as np
import pennylane as qml
import pytest
from command import run
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import efficient_su2
from qiskit.primitives import StatevectorEstimator
from qiskit.quantum_info import SparsePauliOp
from qiskit.transpiler import CouplingMap
from qnag.qiskit import Estimator, Sampler
from sklearn.base import clone

import qnag
from qnag import _options


@pytest.mark.parametrize("gate", qnag._core.gate_names())
def test_each_gate_is_a_method(gate):
    angles, qubits = qnag._core.gate_shape(gate)
    method = getattr(qnag.Circuit, gate)
    assert method.__doc__ and len(inspect.signature(method).parameters) == angles + qubits + 2
    arguments = [*[0.1, 0.2, 0.3, 0.4][:angles], *[3, 0, 4, 1, 2][:qubits]]
    built = method(qnag.Circuit(6), *arguments, controls=[5], inverse=True)
    assert built.to_qasm() == qnag.Circuit(6).add(gate, *arguments, controls=[5], inverse=True).to_qasm()


def test_a_wrong_call_is_a_type_error():
    for call in (
        lambda: qnag.Circuit(2).cx(0),
        lambda: qnag.Circuit(2).x(0, control=[1]),
        lambda: qnag.Expectation(3, "Z0"),
        lambda: qnag.Expectation(qnag.Circuit(1), 3),
        lambda: qnag.Observable.parse("Z0") * "2",
    ):
        with pytest.raises(TypeError):
            call()


@pytest.mark.parametrize(
    ("job", "kind", "left_out"),
    [
        ("train", _options.TrainOptions, set()),
        ("descend", _options.RunOptions, set()),
        ("maxcut", _options.MaxcutOptions, set()),
        ("minimize", _options.MinimizeOptions, {"ansatz", "frozen", "active"}),  # its objective holds these
    ],
)
def test_a_jobs_keywords_are_its_flags(job, kind, left_out):
    flags = {
        flag.replace("-", "_") for flag in re.findall(r"^  --([a-z-]+)", run(job, "--help").stdout, re.M)
    }
    assert set(kind.__annotations__) == flags - {"json", "threads"} - left_out
    with pytest.raises(
        TypeError, match=rf"{job}\(\) got an unexpected keyword argument 'stpes'. Did you mean 'steps'"
    ):
        getattr(qnag, job)("x", stpes=3)


def test_observables_add_scale_and_compare():
    a, b = qnag.Observable.parse("Z0 Z900"), qnag.Observable.parse("0.5 X1 + Z900 Z0")
    assert np.float64(2) * a - b / 2 + 3 == qnag.Observable.parse("3 - 0.25 X1 + 1.5 Z0 Z900")
    assert sum([a, b]) == b + a != a and 1 - a == -(a - 1)
    assert len({a - a, b * 0, qnag.Observable([])}) == 1
    assert qnag.Observable(b.terms) == b == pickle.loads(pickle.dumps(b))
    with pytest.raises(qnag.InputError, match="finite"):
        a * np.inf


def test_an_expectation_cannot_disagree_with_itself():
    circuit = qnag.Circuit(1).ry("t", 0)
    energy = qnag.Expectation(circuit, "Z0")
    circuit.x(0)
    energy.circuit.x(0)
    energy.parameters.append("u")
    for name in ("shots", "noise", "observable", "circuit", "precision", "method"):
        with pytest.raises(AttributeError):
            setattr(energy, name, getattr(energy, name))
    for each in (energy, copy.deepcopy(energy)):
        assert each([0.5]) == pytest.approx(np.cos(0.5)) == each([[0.5], [0.5]])[1]
    assert "state-vector" in repr(energy)
    assert qnag.minimize(energy).value == pytest.approx(-1)
    noisy = qnag.minimize(energy, noise="depolarizing=0.25")
    assert noisy.value == pytest.approx(-0.75) and noisy.method == "density-matrix"


def test_a_pickled_circuit_keeps_where_its_noise_falls():
    text = "gate pair a, b { ry(0.4) a; cx a, b; rx(0.3) b; } qubit[90] q; pair q[80], q[3];"
    circuit = pickle.loads(pickle.dumps(qnag.Circuit.from_qasm(text)))
    noisy = qnag.Expectation(circuit, "Z3", noise=qnag.NoiseModel().depolarizing(0.1, ["pair", "rx"]))
    assert noisy() == pytest.approx(0.9 * np.cos(0.4) * np.cos(0.3))


def test_a_noisy_batch_matches_its_points():
    energy = qnag.Expectation(
        qnag.Circuit(2).ry("a", 0).crx("b", 0, 1), "Z1 + X0", noise="damping=0.1,readout=0.1"
    )
    points = np.random.default_rng(0).normal(size=(5, 2))
    values, gradients = energy.value_and_gradient(points)
    for point, value, gradient in zip(points, values, gradients, strict=True):
        assert np.allclose(np.hstack(energy.value_and_gradient(point)), [value, *gradient], atol=1e-13)


def test_qiskit_and_pennylane_objects_are_taken():
    circuit, point = efficient_su2(3, reps=1), np.linspace(0.1, 1, 12)
    operator = SparsePauliOp(["ZIX", "IYY"], [0.5, 2])
    expected = StatevectorEstimator().run([(circuit, operator, point)]).result()[0].data.evs
    for observable in (operator, 0.5 * qml.X(0) @ qml.Z(2) + 2 * qml.Y(1) @ qml.Y(0)):
        assert qnag.Expectation(circuit, observable)(point) == pytest.approx(expected)
    assert qnag.Observable.from_pennylane(qml.Hermitian(np.diag([1, 0]), 2)) == qnag.Observable(
        [(1, {2: "0"})]
    )
    with pytest.raises(qnag.InputError, match="'a'"):
        qnag.Expectation(circuit, qml.Z("a"))


def test_the_classifier_has_each_parameter_of_the_regressor():
    shared = dict(inspect.signature(qnag.QuantumClassifier).parameters)
    del shared["class_weight"]
    assert shared == dict(inspect.signature(qnag.QuantumRegressor).parameters)
    X = np.linspace(0, 1, 20)[:, None]
    model = clone(qnag.QuantumClassifier(method="density-matrix", penalty=1, steps=2))
    assert model.fit(X, X[:, 0] > 0.5).result_["method"] == "density-matrix"


def test_an_estimator_takes_a_circuit_object():
    X = np.linspace(0, 1, 40)[:, None]
    model = clone(qnag.QuantumClassifier(circuit=qnag.Circuit(1).ry("x0", 0).ry("w", 0), inputs="x*"))
    assert model.fit(X, X[:, 0] > 0.5).score(X, X[:, 0] > 0.5) > 0.9


@pytest.mark.parametrize("noise", [None, "depolarizing2=0.01,damping=0.002"])
def test_a_circuit_transpiled_for_a_wide_device(noise):
    operator, point = SparsePauliOp(["ZZII", "IXXI", "IIIZ"]), np.linspace(0.1, 1, 16)

    def placed(width, circuit):
        layout = list(range(width - 4, width))
        return transpile(
            circuit,
            basis_gates=["rz", "sx", "x", "cx"],
            coupling_map=CouplingMap.from_line(width),
            initial_layout=layout,
            optimization_level=1,
        )

    def value(width):
        circuit = placed(width, efficient_su2(4, reps=1))
        return (
            Estimator(noise=noise)
            .run([(circuit, operator.apply_layout(circuit.layout), point)])
            .result()[0]
            .data.evs
        )

    assert value(127) == pytest.approx(value(4), abs=1e-12)
    flips = QuantumCircuit(4)
    flips.x([0, 2])
    flips.measure_all()
    counts = Sampler(noise=noise, seed=0).run([placed(127, flips)]).result()[0].data.meas.get_counts()
    assert counts["0101"] > 1000


def test_a_drawing():
    circuit = qnag.Circuit(3, 1).h(0).cx(0, 2).ry("<t>", 1, zero_controls=[2]).measure(0, 0)
    drawing = circuit.draw()
    assert drawing.splitlines() == [
        "q0 ─H──●───M(0)───",
        "       │",
        "q1 ────┼──RY(<t>)─",
        "       │     │",
        "q2 ────X─────○────",
    ]
    assert "RY(<t>)" in ElementTree.fromstring(drawing._repr_svg_()).itertext()
    assert qnag.Circuit(900).x(777).draw().startswith("q777 ─X─\n")
    assert "X?" in qnag.Circuit.from_qasm("qubit q; bit c; c = measure q; if (c) x q; y q;").draw()


def test_history_of_a_run_and_of_its_folder():
    found = qnag.descend("x^2", init="x=2", optimizer="gd", lr=[0.1, 0.25], steps=4, out="run")
    for each in (found, qnag.resume("run"), pickle.loads(pickle.dumps(found))):
        assert each.history.value == pytest.approx(4 * 0.25 ** np.arange(5))
        assert each.histories[0].value == pytest.approx(4 * 0.64 ** np.arange(5))
