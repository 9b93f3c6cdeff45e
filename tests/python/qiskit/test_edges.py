"""Where Qiskit's objects are not what their names or their text say, and what devices really run."""

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.circuit.library import CUGate, get_standard_gate_name_mapping, real_amplitudes
from qiskit.primitives import BackendEstimatorV2, StatevectorEstimator
from qiskit.primitives.containers.estimator_pub import EstimatorPub
from qiskit.providers.basic_provider import BasicSimulator
from qiskit.quantum_info import Operator, SparsePauliOp, Statevector
from qiskit_machine_learning.algorithms import VQR
from qnag.qiskit import AdjointGradient, Estimator, EstimatorObjective, Optimizer, Sampler

import qnag

A, B = Parameter("a"), Parameter("b")


def random_angle(random, depth):
    if depth == 0:
        return [A, B][random.integers(2)]
    x, y, c = random_angle(random, depth - 1), random_angle(random, depth - 1), random.uniform(0.5, 2)
    forms = [
        *(
            lambda: x + y,
            lambda: x - y,
            lambda: x * y,
            lambda: -x * y,
            lambda: c - x,
            lambda: x - c,
            lambda: c ** x.sin(),
        ),
        *(
            lambda: x / (y * y + c),
            lambda: c / -(x * x + c),
            lambda: (x * x + c) ** y.cos(),
            lambda: (-x) ** 2,
        ),
        *(
            lambda: x.arctan(),
            lambda: (x * x + c).log(),
            lambda: x.abs(),
            lambda: c / (-A * B),
            lambda: x.conjugate(),
        ),
    ]
    return forms[random.integers(len(forms))]()


def test_random_angle_expressions_through_one_cache():
    random, estimator = np.random.default_rng(0), Estimator()
    for _ in range(300):
        angle = random_angle(random, random.integers(1, 4))
        values = {parameter: {"a": 0.7, "b": -1.3}[parameter.name] for parameter in angle.parameters}
        circuit = QuantumCircuit(1)
        circuit.ry(angle, 0)
        found = estimator.run([(circuit, "X", values)]).result()[0].data.evs
        assert found == pytest.approx(np.sin(float(angle.bind(values))), abs=1e-9), angle


def test_the_cache_sees_the_global_phase():
    estimator = Estimator()
    for phase in [A, Parameter("z")]:
        circuit = QuantumCircuit(1, global_phase=phase)
        circuit.rx(B, 0)
        assert estimator.run([(circuit, "Z", {B: 0.9, phase: 0.1})]).result()[0].data.evs == pytest.approx(
            np.cos(0.9)
        )


def test_a_custom_gate_means_its_definition_under_any_name():
    estimator = Estimator()
    for name in [
        *get_standard_gate_name_mapping(),
        "barrier",
        "permutation",
        "if_else",
        "for_loop",
        "initialize",
    ]:
        for angle in (0.4, 0.9):
            body = QuantumCircuit(1, name=name)
            body.ry(angle, 0)
            circuit = QuantumCircuit(1)
            circuit.append(body.to_gate(), [0])
            assert estimator.run([(circuit, "Z")]).result()[0].data.evs == pytest.approx(np.cos(angle)), name


@pytest.mark.parametrize("state", [0, 1])
def test_every_standard_gate_under_a_control(state):
    gates = [
        g for g in get_standard_gate_name_mapping().values() if hasattr(g, "control") and 0 < g.num_qubits < 4
    ]
    for gate in [
        *(g.base_class(*[0.3, 0.5, 0.7, 0.9][: len(g.params)]) for g in gates),
        CUGate(1, 2, 3, 4, ctrl_state=0),
    ]:
        circuit = QuantumCircuit(gate.num_qubits + 1)
        circuit.u(1, 2, 3, circuit.qubits)
        controlled = gate.control(1, ctrl_state=state, annotated=False)
        expected = Statevector(circuit).evolve(Operator(controlled)).data
        circuit.append(controlled, circuit.qubits)
        assert np.allclose(qnag.Circuit.from_qiskit(circuit).state(), expected), gate.name


def test_gradients_for_an_array_of_parameter_lists():
    circuit, point = real_amplitudes(2, reps=1), [0.1, 0.2, 0.3, 0.4]
    observable = SparsePauliOp(["ZZ", "XI", "IX"], [-1, 2, 3])
    one_each = np.array(list(circuit.parameters), dtype=object).reshape(4, 1)
    found = AdjointGradient().run([circuit] * 4, [observable] * 4, [point] * 4, one_each).result().gradients
    assert np.allclose(
        np.ravel(found), AdjointGradient().run(circuit, observable, [point]).result().gradients[0]
    )


def test_an_integer_seed_repeats_and_a_generator_goes_on():
    circuit = QuantumCircuit(3)
    circuit.h(range(3))
    measured = circuit.measure_all(inplace=False)
    for seed, repeats in [(1, True), (np.random.default_rng(1), False), (None, False)]:
        sampler, estimator = Sampler(seed=seed), Estimator(seed=seed, default_precision=0.1)
        shots = {tuple(sampler.run([measured]).result()[0].data.meas.get_bitstrings()) for _ in range(2)}
        values = {float(estimator.run([(circuit, "ZZZ")]).result()[0].data.evs) for _ in range(2)}
        assert len(shots) == len(values) == (1 if repeats else 2)


def test_a_learning_models_callback_and_the_optimizers_own():
    features, ansatz, of_model, own = QuantumCircuit(1), QuantumCircuit(1), [], []
    features.ry(A, 0)
    ansatz.ry(B, 0)
    x = np.linspace(0, 1, 5)
    model = VQR(
        feature_map=features,
        ansatz=ansatz,
        optimizer=Optimizer(maxiter=3, callback=lambda point: own.append(point)),
        estimator=Estimator(),
        initial_point=np.array([1.0]),
        callback=lambda weights, value: of_model.append((weights, value)),
    ).fit(x[:, None], np.cos(x))
    assert len(own) == len(of_model) == model.fit_result.nit > 0
    assert np.array_equal(own, [weights for weights, _ in of_model])


def test_the_budget_counts_the_shots_that_a_device_runs():
    taken = []

    class Counting(BasicSimulator):
        def run(self, circuits, **options):
            taken.append(len(circuits) * options["shots"])
            return super().run(circuits, **options)

    circuit = QuantumCircuit(2)
    circuit.ry(A, 0)
    circuit.cx(0, 1)
    observable = SparsePauliOp(["II", "XX", "YY", "ZZ", "ZI", "ZX"])
    for grouping in (True, False):
        taken.clear()
        estimator = BackendEstimatorV2(backend=Counting(), options={"abelian_grouping": grouping})
        found = qnag.minimize(EstimatorObjective(estimator, circuit, observable), shots=49, shot_budget=3000)
        assert sum(taken) == found.total_shots <= 3000


@pytest.mark.parametrize("seed", range(4))
def test_a_trained_rzz_stays_in_ibms_range(seed):
    class LikeIbm(StatevectorEstimator):
        def run(self, pubs, *, precision=None):
            for pub in map(EstimatorPub.coerce, pubs):
                for bound in pub.parameter_values.bind_all(pub.circuit).ravel():
                    assert all(0 <= item.params[0] <= np.pi / 2 for item in bound.data if item.name == "rzz")
                    assert set(bound.count_ops()) <= {"sx", "x", "rz", "rzz"}
            return super().run(pubs, precision=0)

    circuit = QuantumCircuit(3)
    for angle, qubits in [(A, (0, 1)), (A * B, (2, 1))]:
        circuit.sx(range(3))
        circuit.rzz(angle, *qubits)
        circuit.rz(B, 1)
    observable = SparsePauliOp(["IIY", "XZI", "YYX"])
    point = np.random.default_rng(seed).uniform(-7, 7, 2)
    exact = qnag.Expectation(qnag.Circuit.from_qiskit(circuit), qnag.Observable.from_qiskit(observable))
    value, gradient = EstimatorObjective(LikeIbm(), circuit, observable).sample(point, True, 100)
    assert np.allclose([value, *gradient], np.hstack(exact.value_and_gradient(point)))
