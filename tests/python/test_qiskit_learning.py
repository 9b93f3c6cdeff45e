"""What Qiskit's algorithms and learning models ask of qnag, call after call."""

import copy
import pickle

import numpy as np
import pytest
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import Gate, Parameter, library
from qiskit.primitives import BitArray, StatevectorEstimator
from qiskit.primitives.containers.estimator_pub import EstimatorPub
from qiskit.quantum_info import Pauli, SparseObservable, SparsePauliOp, random_clifford, random_unitary
from qnag.qiskit import AdjointGradient, Estimator, Sampler
from qnag.qiskit.cache import converted
from qnag.qiskit.fingerprint import fingerprint

pytestmark = [
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
    pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning"),
]
A, B = Parameter("a"), Parameter("b")
ISING = SparsePauliOp(["ZZI", "IZZ", "XII", "IYI", "IIX"], [-1, -0.7, -1, -0.5, -0.2])


def holding(operation):
    circuit = QuantumCircuit(operation.num_qubits, operation.num_clbits)
    circuit.append(operation, circuit.qubits, circuit.clbits)
    return circuit


def body(angle):
    circuit = QuantumCircuit(2, name="body")
    circuit.ry(angle, 0)
    circuit.cx(0, 1)
    return circuit


class Lazy(Gate):
    def __init__(self, angle):
        super().__init__("lazy", 2, [])
        self.make = lambda: body(angle)

    def _define(self):
        self.definition = self.make()


def branching(angle, value=1):
    circuit = QuantumCircuit(2, 1)
    circuit.measure(0, 0)
    with circuit.if_test((0, value)), circuit.for_loop(range(2)):
        circuit.rx(angle, 1)
    return circuit


def amplitudes(angle):
    return [np.cos(angle), 0, 0, np.sin(angle)]


COMPOSITES = {
    "standard": lambda t: holding(library.CRXGate(t, ctrl_state=0)),
    "expression": lambda t: body(A * t + B),
    "phase": lambda t: QuantumCircuit(1, global_phase=t),
    "nested": lambda t: holding(holding(body(A * t).to_gate()).to_instruction().copy("outer")),
    "lazy": lambda t: holding(Lazy(t)),
    "controlled": lambda t: holding(body(t).to_gate().control(1, ctrl_state=0, annotated=False)),
    "annotated": lambda t: holding(body(t).to_gate().control(2, annotated=True).inverse(annotated=True)),
    "time": lambda t: holding(library.PauliEvolutionGate(ISING, t)),
    "operator": lambda t: holding(library.PauliEvolutionGate([t * ISING[0], ISING[1]], A)),
    "projector": lambda t: holding(library.PauliEvolutionGate(t * SparseObservable("1Z"), A)),
    "unitary": lambda t: holding(library.UnitaryGate(library.RXXGate(t).to_matrix())),
    "hamiltonian": lambda t: holding(library.HamiltonianGate(t * ISING.to_matrix(), 0.5)),
    "initialize": lambda t: holding(library.Initialize(amplitudes(t))),
    "preparation": lambda t: holding(library.StatePreparation(amplitudes(t))),
    "diagonal": lambda t: holding(library.DiagonalGate(np.exp(1j * t * np.arange(4)))),
    "numpy": lambda t: holding(library.UCRYGate([np.float64(t), 0.1])),
    "control flow": branching,
}


@pytest.mark.parametrize("name", COMPOSITES)
def test_a_circuit_is_converted_once_and_a_nearly_equal_one_again(name):
    circuit, twin = COMPOSITES[name](0.3), COMPOSITES[name](0.3)
    if name == "nested":  # Qiskit numbers the circuits that have no name
        twin = copy.deepcopy(circuit)
    first = converted(circuit)
    assert converted(circuit) is converted(twin) is first
    assert converted(COMPOSITES[name](0.3 + 1e-12)) is not first


def test_gates_that_differ_in_other_than_angles():
    plain = body(0.3).to_gate()
    operations = [
        *(library.MCXGate(3, ctrl_state=state) for state in (1, 2)),
        *(library.CXGate(ctrl_state=state) for state in (0, 1)),
        *(library.PermutationGate(order) for order in ([1, 2, 0], [2, 0, 1])),
        *(library.StatePreparation(amplitudes(1), inverse=inverse) for inverse in (False, True)),
        *(library.PauliEvolutionGate(Pauli(label), A) for label in ("XY", "YX", "-XY")),
        *(plain.control(1, ctrl_state=state, annotated=True) for state in (0, 1)),
        *(plain.power(power, annotated=True) for power in (2, 3)),
        *(random_clifford(2, seed=seed) for seed in (1, 2)),
    ]
    circuits = [*map(holding, operations), branching(0.3, 0), branching(0.3, 1)]
    assert len({converted(circuit) for circuit in circuits}) == len(circuits)


def test_changes_in_place_are_seen():
    evolution = library.PauliEvolutionGate(ISING[:2].copy(), 0.4)
    inner = QuantumCircuit(3)
    inner.u(1, 2, 3, range(3))
    inner.append(evolution, range(3))
    gate = Gate("outer", 3, [])
    gate.definition = inner
    circuit, observable, estimator = holding(gate), ISING.copy(), Estimator()
    for change in [
        lambda: None,
        lambda: evolution.operator.coeffs.__setitem__(0, 2),
        lambda: evolution.operator.paulis.__setitem__(0, Pauli("XII")),
        lambda: setattr(evolution, "time", 0.9),
        lambda: inner.h(0),
        lambda: observable.coeffs.__setitem__(0, 3),
        lambda: observable.paulis.x.__setitem__((0, 0), True),
    ]:
        change()
        found, expected = (
            e.run([(circuit, observable)]).result()[0].data.evs for e in (estimator, StatevectorEstimator())
        )
        assert found == pytest.approx(expected, abs=1e-10)


def test_matrices_and_amplitudes_are_read_without_synthesis():
    for gate, change in [
        (library.UnitaryGate(random_unitary(8, seed=1)), lambda params: params[0].__imul__(1j)),
        (library.HamiltonianGate(ISING.to_matrix(), 1), lambda params: params[0].__imul__(2)),
        (library.Initialize(amplitudes(1)), list.reverse),
        (library.DiagonalGate([1, 1j]), list.reverse),
    ]:
        circuit = holding(gate)
        before = fingerprint(circuit)
        assert before == fingerprint(circuit)
        change(gate.params)
        assert before != fingerprint(circuit)
        assert gate._definition is None


def test_a_blueprint_that_is_resized():
    ansatz = library.QAOAAnsatz(ISING[:2])
    for reps in (1, 2):
        ansatz.reps = reps
        pub = ansatz, ISING, np.linspace(0.2, 1, 2 * reps)
        assert np.allclose(
            *(e.run([pub]).result()[0].data.evs for e in (Estimator(), StatevectorEstimator()))
        )
        assert converted(ansatz) is converted(ansatz)


def test_every_spelling_of_a_pub():
    one, two = body(A), body(A * B)
    for pub in [
        (one, "ZX", 0.3),
        (one, Pauli("-XX"), [0.3]),
        (one, {"XX": 2, Pauli("ZI"): 1}, [0.3, 0.4]),
        (one, [["XX"], ["ZI"]], [[0.3], [0.4], [0.5]]),
        (two, "XX", {B: 1, A: 2}),
        [two, "XX", (1, 2), 0],
        EstimatorPub.coerce((two, ["XX", "IZ"], [1, 2])),
        (body(1), "XX", None),
        (body(1), "XX", np.zeros((3, 0))),
    ]:
        found, expected = (e.run([pub]).result()[0].data.evs for e in (Estimator(), StatevectorEstimator()))
        assert found.shape == expected.shape
        assert np.allclose(found, expected)
    for pub in [(two, "XX", [1]), (two, "X", [1, 2]), (two, "XX"), (two, ["XX"] * 2, np.ones((3, 2)))]:
        with pytest.raises(ValueError):
            Estimator().run([pub])


def test_counts_are_those_of_a_plain_bit_array():
    circuit = QuantumCircuit(QuantumRegister(11), ClassicalRegister(9), ClassicalRegister(2))
    circuit.ry(A, range(11))
    circuit.measure(range(11), range(11))
    result = Sampler(seed=1).run([(circuit, [[0.5], [1]])]).result()[0]
    for shots in [*result.data.values(), result.join_data()]:
        plain = BitArray(shots.array, shots.num_bits)
        assert shots.get_counts() == plain.get_counts()
        assert shots.get_int_counts(1) == plain.get_int_counts(1)


def test_primitives_pickle_after_a_run():
    estimator, gradient = Estimator(), AdjointGradient()
    value = estimator.run([(body(A), "XX", [0.3])]).result()[0].data.evs
    estimator, gradient = pickle.loads(pickle.dumps((estimator, gradient)))
    assert estimator.run([(body(A), "XX", [0.3])]).result()[0].data.evs == value
    assert gradient.run(body(A), Pauli("XX"), [[0.3]]).result().gradients[0] == pytest.approx(np.cos(0.3))
