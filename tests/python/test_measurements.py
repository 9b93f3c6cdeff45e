"""What is read from a state, and the operations that are run whole, against Qiskit and dense algebra."""

import itertools
import pickle
from functools import reduce

import numpy as np
import pytest
import scipy.linalg
import scipy.stats
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.circuit.library import (
    HamiltonianGate,
    PauliEvolutionGate,
    StatePreparation,
    UnitaryGate,
    efficient_su2,
    zz_feature_map,
)
from qiskit.primitives import StatevectorEstimator
from qiskit.quantum_info import Operator, SparsePauliOp, Statevector, random_statevector
from qiskit_machine_learning.circuit.library import raw_feature_vector
from qnag.qiskit import AdjointGradient, Estimator, Sampler
from sklearn.svm import SVC

import qnag

UNITARY = scipy.stats.unitary_group.rvs(8, random_state=0)


def state_of(circuit, point):
    return Statevector(circuit.assign_parameters(point))


def slopes_of(function, point):
    steps = 1e-5 * np.eye(len(point))
    return np.stack([(function(point + step) - function(point - step)) / 2e-5 for step in steps], axis=-1)


def chain(qubits):
    terms = [("ZZ", [q, q + 1], -1) for q in range(qubits - 1)] + [
        ("X", [q], 0.3 + q / 9) for q in range(qubits)
    ]
    return SparsePauliOp.from_sparse_list([*terms, ("Y", [0], 0.4), ("", [], 2)], qubits)


@pytest.mark.parametrize("circuit", [efficient_su2(3, reps=1), efficient_su2(7, reps=1), zz_feature_map(4)])
def test_states_and_probabilities_with_their_derivatives(circuit):
    random = np.random.default_rng(0)
    points = random.normal(size=(2, 5, circuit.num_parameters))
    for measured, expected in [
        (qnag.State(circuit), lambda at: state_of(circuit, at).data),
        (qnag.Probabilities(circuit, [2, 0]), lambda at: state_of(circuit, at).probabilities([2, 0])),
        (qnag.Probabilities(circuit), lambda at: state_of(circuit, at).probabilities()),
    ]:
        measured, point = pickle.loads(pickle.dumps(measured)), points[1, 3]
        assert np.allclose(measured(points)[1, 3], expected(point), rtol=0, atol=1e-13)
        jacobian = measured.jacobian(points)[1, 3]
        assert np.allclose(jacobian, slopes_of(expected, point), rtol=0, atol=1e-6)
        assert np.allclose(measured.jacobian(point, [2, 0]), jacobian[:, [2, 0]], rtol=0, atol=1e-11)
        cotangents = expected(points[0, 0])
        assert np.allclose(
            measured.vjp(point, cotangents), (cotangents.conj() @ jacobian).real, rtol=0, atol=1e-11
        )


def test_probabilities_need_only_their_light_cone():
    circuit = qnag.Circuit(500)
    for qubit in range(499):
        circuit.ry("t", qubit)
    assert np.allclose(
        qnag.Probabilities(circuit, [499, 7])([0.8]), [np.cos(0.4) ** 2, 0, np.sin(0.4) ** 2, 0]
    )
    with pytest.raises(qnag.InputError, match="more memory"):
        qnag.State(circuit)


def test_cvar_is_the_mean_of_the_cheapest_share():
    probabilities = qnag.Probabilities(efficient_su2(3, reps=1))
    costs, point = np.array([3, -1, 2, 5, -1, 0, 4, 1.5]), np.linspace(0.2, 3, 12)
    shots = np.sort(np.repeat(costs, np.round(probabilities(point) * 1e6).astype(int)))
    for alpha in (0.35, 0.8, 1):
        cvar = probabilities.cvar(costs, alpha)
        assert np.isclose(cvar(point), shots[: int(alpha * len(shots))].mean(), atol=1e-4)
        assert np.allclose(cvar.value_and_gradient(point)[1], slopes_of(cvar, point), atol=1e-7)
    assert qnag.minimize(probabilities.cvar(costs, 0.5), point).value == pytest.approx(-1)


def test_a_state_is_prepared_and_an_excited_one_found():
    ansatz, target = efficient_su2(3, reps=4), random_statevector(8, seed=1)
    found = qnag.minimize(1 - qnag.Fidelity(ansatz, target), seed=1)
    assert abs(state_of(ansatz, found.x).inner(target)) == pytest.approx(1, abs=1e-6)

    energy = qnag.Expectation(ansatz, chain(3))
    ground = energy.circuit.bind(qnag.minimize(energy).x)
    excited = qnag.minimize(energy + 10 * qnag.Fidelity(ansatz, ground))
    assert excited.value == pytest.approx(np.linalg.eigvalsh(chain(3).to_matrix())[1], abs=1e-5)


def test_a_sum_joins_parameters_by_name():
    first, second = qnag.Circuit(1).ry("a", 0).ry("b", 0), qnag.Circuit(1).rx("c", 0).rx("a", 0)
    noisy = qnag.Expectation(second, "Z0", noise="readout=0.1")
    total = 2 - (qnag.Expectation(first, "Z0") - np.float64(3) * qnag.Fidelity(first, [0, 1])) + noisy / 2
    total, points = pickle.loads(pickle.dumps(total)), np.random.default_rng(0).normal(size=(4, 3))

    def expected(point):
        a, b, c = point.T
        return 2 - np.cos(a + b) + 3 * np.sin((a + b) / 2) ** 2 + 0.4 * np.cos(a + c)

    assert total.parameters == ["a", "b", "c"] and np.allclose(total(points), expected(points))
    values, gradients = total.value_and_gradient(points)
    assert np.allclose(values, expected(points)) and np.allclose(gradients[2], slopes_of(expected, points[2]))


def test_a_kernel_is_the_matrix_of_fidelities():
    feature_map, rows = zz_feature_map(3), np.random.default_rng(0).uniform(0, 2, (300, 3))
    states = np.array([state_of(feature_map, row).data for row in rows])
    kernel, expected = qnag.Kernel(feature_map), np.abs(states @ states.conj().T) ** 2
    assert np.allclose(kernel(rows), expected, rtol=0, atol=1e-12)
    assert np.allclose(kernel(rows, rows[:7]), expected[:, :7], rtol=0, atol=1e-12)
    labels = rows[:, 0] > 1
    model = pickle.loads(pickle.dumps(SVC(kernel=kernel).fit(rows, labels)))
    assert np.array_equal(
        model.predict(rows), SVC(kernel="precomputed").fit(expected, labels).predict(expected)
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda c: qnag.Fidelity(c, [1, 0]), "2 amplitudes"),
        (lambda c: qnag.Fidelity(c, np.ones(8)), "length 2.82"),
        (lambda c: qnag.Probabilities(c, [1, 1]), "qubit 1 twice"),
        (lambda c: qnag.Probabilities(c, [3]), "qubit 3"),
        (lambda c: qnag.Probabilities(c).vjp([0], np.ones(3)), "cotangents"),
        (lambda c: qnag.Kernel(c)([[1], [np.nan]]), "row 1"),
        (lambda c: qnag.Kernel(c)([[1, 2]]), "1 parameters"),
        (lambda c: c.unitary(np.ones((2, 2)), [0]), "not unitary"),
        (lambda c: c.unitary(UNITARY, [0, 1]), "16 numbers"),
        (lambda c: c.load([1, 0], [0]), "qubit 0 has been used"),
        (lambda c: c.load([1, np.nan], [1]), "length nan"),
        (lambda c: c.excite("t", [0], [0]), "twice"),
        (lambda c: c.evolve("X0 + Z0 Z7", 1), "qubit 7"),
        (lambda c: c.evolve("X0 + Z0 Z1 Z2", 1e9).state([0]), "at most 1e6"),
        (lambda c: c.load(["a", "b"], [1]).to_qasm(), "amplitudes are parameters"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(qnag.InputError, match=message):
        make(qnag.Circuit(3).ry("t", 0))


def test_fermionic_excitations_are_jordan_and_wigners():
    def lowering(mode):
        factors = [np.diag([1, -1])] * mode + [np.array([[0, 1], [0, 0]])] + [np.eye(2)] * (5 - mode)
        return reduce(np.kron, factors[::-1])

    start = random_statevector(64, seed=0).data
    for modes in [(4, 1), (0, 5), *itertools.permutations([0, 2, 3, 5])]:
        empty, occupied = modes[: len(modes) // 2], modes[len(modes) // 2 :]
        product = reduce(np.matmul, [lowering(m).T for m in empty] + [lowering(m) for m in occupied])
        found = qnag.Circuit(6).load(start).excite(0.7, occupied, empty, fermionic=True).state()
        assert np.allclose(found, scipy.linalg.expm(0.35 * (product - product.T)) @ start), modes


def whole_operations():
    time, circuit = Parameter("t"), QuantumCircuit(5)
    circuit.append(StatePreparation(UNITARY[0]), [3, 0, 1])
    circuit.ry(time, 2)
    circuit.append(UnitaryGate(UNITARY), [2, 4, 0])
    circuit.append(HamiltonianGate(UNITARY + UNITARY.conj().T, 2 * time), [1, 2, 3])
    circuit.append(UnitaryGate(UNITARY).control(1, ctrl_state=0), [1, 3, 4, 2])
    circuit.append(PauliEvolutionGate(chain(4), time / 3), [4, 0, 3, 1])
    circuit.append(StatePreparation(UNITARY[1]), [0, 1, 2])
    return circuit


def test_qiskits_operations_through_every_door():
    source = whole_operations()
    circuit, expected = qnag.Circuit.from_qiskit(source), state_of(source, [0.7])
    for each in (circuit, pickle.loads(pickle.dumps(circuit)), qnag.Circuit.from_qasm(circuit.to_qasm())):
        assert np.allclose(each.state([0.7]), expected.data, rtol=0, atol=1e-10)
    assert "EVOLVE" in str(circuit.draw())
    value = expected.expectation_value(chain(5)).real
    for options in ({}, {"method": "density-matrix"}, {"precision": "single"}):
        assert qnag.Expectation(circuit, chain(5), **options)([0.7]) == pytest.approx(value, abs=1e-9)
    assert qnag.Expectation(circuit, chain(5), shots=10**6)([0.7]) == pytest.approx(value, abs=0.03)
    with pytest.warns(UserWarning, match="many gates that make an exact evolution"):
        assert qnag.Expectation(circuit, chain(5), noise="damping=1e-9")([0.7]) == pytest.approx(
            value, abs=1e-5
        )
    tangent = slopes_of(lambda at: state_of(source, at).data, np.array([0.7]))[:, 0]
    metric = np.vdot(tangent, tangent) - abs(np.vdot(expected.data, tangent)) ** 2
    assert qnag.Expectation(circuit, "Z0").metric([0.7]) == pytest.approx(metric.real)
    source.measure_all()
    counts = Sampler(seed=1).run([(source, [0.7])], shots=100_000).result()[0].data.meas.get_int_counts()
    assert np.allclose([counts.get(i, 0) / 1e5 for i in range(32)], expected.probabilities(), atol=0.005)


def test_a_wide_evolution_trains_stops_and_resumes(tmp_path):
    circuit = qnag.Circuit(10).ry("a", 0).evolve(chain(10), "t")
    energy = qnag.Expectation(circuit, "Z0 Z1 + X9")
    whole = qnag.minimize(energy, [0.3, 0.2], out=tmp_path / "whole")
    assert np.abs(energy.value_and_gradient(whole.x)[1]).max() < 1e-4

    def interrupt(step):
        if step.step == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        qnag.minimize(energy, [0.3, 0.2], out=tmp_path / "run", callback=interrupt, checkpoint_every=0)
    assert np.array_equal(qnag.resume(tmp_path / "run").x, whole.x)
    with pytest.raises(qnag.InputError, match="product formula"):
        qnag.Expectation(circuit, "Z0", noise="damping=0.01")


@pytest.mark.parametrize("wrapping", ["gate", "annotated circuit"])
def test_an_evolution_is_exact_under_controls(wrapping):
    time, inner, circuit = Parameter("t"), QuantumCircuit(3), QuantumCircuit(4)
    inner.append(PauliEvolutionGate(chain(3), time), range(3))
    gate = inner.data[0].operation if wrapping == "gate" else inner.to_gate()
    circuit.h(0)
    circuit.append(gate.control(1, annotated=wrapping != "gate"), range(4))
    evolved = scipy.linalg.expm(-0.9j * Operator(chain(3)).data)[:, 0]
    expected = np.stack([np.eye(8)[0], evolved], axis=1).ravel() / np.sqrt(2)
    assert np.allclose(qnag.State(circuit)([0.9]), expected, rtol=0, atol=1e-12)
    assert np.allclose(qnag.State(circuit.assign_parameters([0.9]))(), expected, rtol=0, atol=1e-12)
    assert np.allclose(
        qnag.State(circuit.assign_parameters([3 * Parameter("u")]))([0.3]), expected, rtol=0, atol=1e-12
    )


def test_raw_features_are_loaded_by_row_with_a_gradient():
    circuit = raw_feature_vector(8).compose(efficient_su2(3, reps=1))
    points = np.random.default_rng(0).normal(size=(10, 20)) * (np.arange(20) != 2)

    def expected(at):
        return StatevectorEstimator().run([(circuit, chain(3), at)]).result()[0].data.evs

    assert np.allclose(Estimator().run([(circuit, chain(3), points)]).result()[0].data.evs, expected(points))
    gradient = AdjointGradient().run([circuit], [chain(3)], points[:1]).result().gradients[0]
    assert np.allclose(gradient, slopes_of(expected, points[0]), atol=1e-7)
    assert qnag.Expectation(circuit.assign_parameters(points[0]), chain(3))() == pytest.approx(
        expected(points[0])
    )
