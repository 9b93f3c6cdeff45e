"""What Qiskit's algorithms and learning models ask of qnag, call after call."""

import copy
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import qiskit_algorithms as algorithms
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, generate_preset_pass_manager
from qiskit.circuit import Gate, Parameter, library
from qiskit.primitives import BitArray, StatevectorEstimator
from qiskit.primitives.containers.estimator_pub import EstimatorPub
from qiskit.quantum_info import (
    Pauli,
    SparseObservable,
    SparsePauliOp,
    Statevector,
    random_clifford,
    random_unitary,
)
from qiskit_algorithms import gradients
from qiskit_algorithms.time_evolvers import variational
from qiskit_machine_learning import kernels, optimizers, state_fidelities
from qiskit_machine_learning.algorithms import QSVC, QSVR, VQC, PegasosQSVC
from qiskit_machine_learning.kernels.algorithms import QuantumKernelTrainer
from qiskit_machine_learning.neural_networks import SamplerQNN
from qiskit_machine_learning.primitives import QMLSampler
from qnag.qiskit import (
    QGT,
    AdjointGradient,
    Estimator,
    ExactSampler,
    FidelityKernel,
    Sampler,
    SamplerGradient,
)
from qnag.qiskit.cache import converted
from qnag.qiskit.fingerprint import fingerprint

import qnag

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


FEATURES, ANSATZ = library.zz_feature_map(3, reps=1), library.real_amplitudes(3, reps=1)
ROWS = np.random.default_rng(0).normal(size=(8, 3))
LABELS = (ROWS[:, 0] > 0).astype(int)
WEIGHTS = np.linspace(0.1, 1, 6)


def network(circuit, **options):
    return SamplerQNN(
        circuit=circuit, input_params=FEATURES.parameters, weight_params=ANSATZ.parameters, **options
    )


@pytest.mark.parametrize(
    "options", [{"input_gradients": True}, {"interpret": lambda k: k % 3, "output_shape": 3}]
)
def test_sampler_qnn(options):
    circuit = FEATURES.compose(ANSATZ)
    ours = network(circuit, sampler=ExactSampler(), gradient=SamplerGradient(), **options)
    stock = network(circuit, sampler=QMLSampler(shots=None), **options)
    assert np.allclose(*(n.forward(ROWS[:2], WEIGHTS) for n in (ours, stock)))
    for found, expected in zip(*(n.backward(ROWS[:2], WEIGHTS) for n in (ours, stock)), strict=True):
        assert found is expected is None or np.allclose(found, expected)


def test_each_row_has_its_own_outcomes_in_any_registers():
    unitary = FEATURES.compose(ANSATZ)
    circuit = unitary.copy()
    circuit.add_register(ClassicalRegister(1, "low"), ClassicalRegister(2, "high"))
    circuit.measure([2, 0, 1], [0, 1, 2])
    expected = [
        Statevector(unitary.assign_parameters([*row, *WEIGHTS])).probabilities([2, 0, 1]) for row in ROWS
    ]
    for sampler, error in [(ExactSampler(), 1e-10), (Sampler(seed=1, default_shots=10000), 0.02)]:
        assert np.allclose(network(circuit, sampler=sampler).forward(ROWS, WEIGHTS), expected, atol=error)
    low = ExactSampler().run([(circuit, [*ROWS[0], *WEIGHTS])]).result()[0].data.low
    assert low.get_counts() == pytest.approx({"0": expected[0][::2].sum(), "1": expected[0][1::2].sum()})


def test_sampler_gradients_follow_the_bits_and_the_parameters_asked_for():
    readout = QuantumCircuit(3, 4)
    readout.measure([1, 2, 0, 2], [0, 0, 1, 3])  # qubit 1 is overwritten, 2 is read twice, and bit 2 never
    circuit = QuantumCircuit(3, 4).compose(ANSATZ)
    circuit.append(readout.to_instruction(), range(3), range(4))
    orders = [[4, 0], [1], [4, 0]]
    points = [WEIGHTS, -WEIGHTS, 2 * WEIGHTS]
    asked = [[ANSATZ.parameters[i] for i in order] for order in orders]
    found = SamplerGradient().run([circuit] * 3, points, asked).result()
    assert [metadata["parameters"] for metadata in found.metadata] == asked
    for point, order, slopes in zip(points, orders, found.gradients, strict=True):
        for shift, slope in zip(np.pi / 2 * np.eye(6)[order], slopes, strict=True):
            ahead, behind = (
                Statevector(ANSATZ.assign_parameters(point + side * shift)).probabilities([2, 0])
                for side in (1, -1)
            )
            assert slope == pytest.approx(
                dict(zip([0, 9, 2, 11], (ahead - behind) / 2, strict=True)), abs=1e-9
            )


def test_what_has_no_exact_probabilities_is_refused():
    goes_on = body(A).measure_all(inplace=False)
    goes_on.h(0)
    for circuit, message in [(body(A), "measures nothing"), (goes_on, "final"), (branching(A), "final")]:
        with pytest.raises(qnag.InputError, match=message):
            SamplerGradient().run([circuit], [[1]])
    with pytest.raises(qnag.InputError, match="1 parameters, but there are 2 values"):
        SamplerGradient().run([goes_on], [[1, 2]])


@pytest.mark.parametrize("layout", [[0, 1], [1, 0], [2, 1]])
def test_a_layout_gives_the_right_gradient_or_is_refused(layout):
    written = QuantumCircuit(2)
    written.ry(A, 0)
    manager = generate_preset_pass_manager(0, initial_layout=layout, coupling_map=[[0, 1], [1, 2]])
    (slopes,) = (
        SamplerGradient().run([manager.run(written).measure_all(inplace=False)], [[1]]).result().gradients[0]
    )
    assert slopes[1 << layout[0]] == pytest.approx(np.sin(1) / 2)

    written.measure_all()
    network = SamplerQNN(
        circuit=written,
        weight_params=[A],
        sampler=ExactSampler(),
        gradient=SamplerGradient(),
        pass_manager=manager,
    )
    if layout == [0, 1]:
        assert np.allclose(network.backward(None, [1])[1].ravel(), np.sin(1) / 2 * np.array([-1, 1, 0, 0]))
    else:
        with pytest.raises(qnag.InputError, match="layout"):
            network.backward(None, [1])


def test_vqc_trains_as_with_the_stock_sampler():
    weights = []
    for sampler, gradient in [
        (ExactSampler(), SamplerGradient()),
        (ExactSampler(), None),
        (QMLSampler(shots=None), None),
    ]:
        optimizer = optimizers.GradientDescent(maxiter=2, learning_rate=0.1)
        model = VQC(
            feature_map=FEATURES, ansatz=ANSATZ, sampler=sampler, optimizer=optimizer, initial_point=WEIGHTS
        )
        model.neural_network.gradient = gradient or model.neural_network.gradient
        weights.append(model.fit(ROWS[:4], LABELS[:4]).weights)
    assert np.allclose(weights[:2], weights[2])


@pytest.mark.parametrize("library_of", [state_fidelities, algorithms.state_fidelities])
def test_compute_uncompute(library_of):
    expected = kernels.FidelityStatevectorKernel(feature_map=FEATURES).evaluate(ROWS[:4], ROWS[4:]).diagonal()
    for sampler, error in [(ExactSampler(), 1e-10), (Sampler(seed=1, default_shots=10000), 0.02)]:
        job = library_of.ComputeUncompute(sampler).run([FEATURES] * 4, [FEATURES] * 4, ROWS[:4], ROWS[4:])
        assert np.allclose(job.result().fidelities, expected, atol=error)


def test_the_kernel_and_its_models():
    both = FidelityKernel(feature_map=FEATURES), kernels.FidelityStatevectorKernel(feature_map=FEATURES)
    for sides in [(ROWS,), (ROWS, ROWS), (ROWS[0], ROWS[1:4])]:
        found, expected = (kernel.evaluate(*sides) for kernel in both)
        assert found.shape == expected.shape
        assert np.allclose(found, expected)
    for kind, options in [(QSVC, {}), (QSVR, {}), (PegasosQSVC, {"num_steps": 10, "seed": 1})]:
        models = [kind(quantum_kernel=kernel, **options).fit(ROWS, LABELS) for kernel in both]
        models[0] = pickle.loads(pickle.dumps(models[0]))
        assert np.allclose(*(model.predict(ROWS + 0.1) for model in models), atol=0.01)
    with pytest.raises(ValueError):
        both[0].evaluate(ROWS[:, :2])


def test_a_trained_kernel():
    last = Parameter("z")
    circuit = QuantumCircuit(3)
    circuit.ry(A, 0)
    circuit.rx(last, 1)
    circuit.compose(FEATURES, inplace=True)
    results = [
        QuantumKernelTrainer(
            kind(feature_map=circuit, training_parameters=[last, A]),
            optimizer=optimizers.NELDER_MEAD(maxfev=6),
            initial_point=[0.4, 1],
        ).fit(ROWS, LABELS)
        for kind in (FidelityKernel, kernels.TrainableFidelityStatevectorKernel)
    ]
    assert np.allclose(*(result.quantum_kernel.evaluate(ROWS) for result in results))


TURNS = library.efficient_su2(3, reps=1)
POINT = np.linspace(0.1, 2, 12)


@pytest.mark.parametrize("part", gradients.DerivativeType)
def test_each_part_of_the_tensor_and_of_the_gradient(part):
    asked = [[TURNS.parameters[i] for i in (10, 2, 7, 4)]]
    for phase_fix in (True, False):
        options = {"phase_fix": phase_fix, "derivative_type": part}
        both = QGT(**options), gradients.LinCombQGT(StatevectorEstimator(), **options)
        assert np.allclose(*(qgt.run([TURNS], [POINT], asked).result().qgts for qgt in both))
    both = (
        AdjointGradient(derivative_type=part.value),
        gradients.LinCombEstimatorGradient(StatevectorEstimator(), derivative_type=part),
    )
    assert np.allclose(*(g.run([TURNS], [ISING], [POINT], asked).result().gradients for g in both))


def test_the_fisher_information():
    both = QGT(), gradients.ReverseQGT()
    assert np.allclose(*(gradients.QFI(qgt).run([TURNS] * 2, [POINT, -POINT]).result().qfis for qgt in both))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("evolver", "principle", "part"),
    [
        (algorithms.VarQITE, variational.ImaginaryMcLachlanPrinciple, "real"),
        (algorithms.VarQRTE, variational.RealMcLachlanPrinciple, "imag"),
    ],
)
def test_variational_time_evolution(evolver, principle, part):
    ansatz, problem = library.efficient_su2(3, reps=0), algorithms.TimeEvolutionProblem(ISING, 0.1)
    found, expected = (
        evolver(ansatz, POINT[:6], p, num_timesteps=2).evolve(problem).parameter_values
        for p in (principle(QGT(), AdjointGradient(derivative_type=part)), principle())
    )
    assert np.allclose(found, expected)


def test_only_the_kernel_needs_the_other_libraries():
    script = f"""
import sys
sys.path.insert(0, {str(Path(qnag.__file__).parents[1])!r})
sys.modules.update(qiskit_algorithms=None, qiskit_machine_learning=None)
from qnag.qiskit import *
AdjointGradient(), ExactSampler(), SamplerGradient(), QGT()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_mapper_gives_qiskit_natures_operator():
    from qiskit_nature.second_q.mappers import JordanWignerMapper
    from qiskit_nature.second_q.operators import FermionicOp

    random = np.random.default_rng(0)
    for modes in (4, 70):
        labels = [
            " ".join(
                f"{random.choice(['+', '-'])}_{random.integers(modes - 4, modes)}" for _ in range(count % 5)
            )
            for count in range(40)
        ]
        operator = FermionicOp({label: complex(*random.normal(size=2)) for label in labels}, modes + 1)
        found, expected = (
            kind().map(operator) for kind in (qnag.qiskit.JordanWignerMapper, JordanWignerMapper)
        )
        assert len(found) == len(expected) and found.equiv(expected)
