import numpy as np
import pytest
from command import EXAMPLES, IRIS, result, run
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, qasm3, transpile
from qiskit.circuit import Parameter, ParameterVector, library
from qiskit.circuit.random import random_circuit
from qiskit.primitives import StatevectorEstimator, StatevectorSampler
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import (
    Kraus,
    Operator,
    SparseObservable,
    SparsePauliOp,
    Statevector,
    random_clifford,
    random_pauli_list,
    random_statevector,
    random_unitary,
)
from qiskit_aer import AerSimulator, noise
from qiskit_aer.primitives import EstimatorV2 as AerEstimator
from qnag.qiskit import AdjointGradient, Estimator, EstimatorObjective, Optimizer, Sampler

import qnag

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
ISING = SparsePauliOp(["ZZI", "IZZ", "XII", "IXI", "IIX"], [-1, -0.7, -1, -0.5, -0.2])


def random_sum(qubits, seed):
    return SparsePauliOp(
        random_pauli_list(qubits, 5, seed=seed, phase=False), np.random.default_rng(seed).normal(size=5)
    )


def expect_same_values(pub):
    found, expected = (
        estimator.run([pub]).result()[0].data.evs for estimator in (Estimator(), StatevectorEstimator())
    )
    assert found.shape == expected.shape
    assert np.allclose(found, expected, rtol=0, atol=1e-8)


def test_two_hundred_random_circuits():
    for seed in range(200):
        circuit = random_circuit(1 + seed % 6, 6, max_operands=4, seed=seed)
        expect_same_values((circuit, [random_sum(circuit.num_qubits, seed + k) for k in range(2)]))
        state = Statevector(circuit)
        assert np.allclose(qnag.Circuit.from_qiskit(circuit).state(), state.data, atol=1e-10)
        counts = (
            Sampler(seed=seed)
            .run([circuit.measure_all(inplace=False)], shots=4000)
            .result()[0]
            .data.meas.get_int_counts()
        )
        assert np.allclose(
            [counts.get(i, 0) / 4000 for i in range(len(state))], state.probabilities(), atol=0.04
        )


def holding(gate):
    circuit = random_circuit(gate.num_qubits, 3, seed=1)
    circuit.append(gate, circuit.qubits)
    return circuit


def library_circuits():
    t, u = Parameter("sin"), Parameter("a b[0]")
    initialized = QuantumCircuit(3)
    initialized.initialize(random_statevector(8, seed=1))
    return [
        library.efficient_su2(3),
        library.EfficientSU2(4, entanglement="full"),
        library.excitation_preserving(3, mode="fsim"),
        library.zz_feature_map(3),
        library.pauli_feature_map(3, paulis=["X", "YZ"]),
        library.QAOAAnsatz(ISING[:2], reps=2),
        library.qaoa_ansatz(ISING[:2], reps=2),
        initialized,
        *map(
            holding,
            [
                library.PauliEvolutionGate(SparsePauliOp("X"), 2 * t),
                library.PauliEvolutionGate(SparsePauliOp(["XYZ", "III"], [0.5, 1]), t),
                library.PauliEvolutionGate(ISING, t),
                library.QFTGate(4),
                library.MCXGate(5, ctrl_state=9),
                library.RYGate(t).control(2, annotated=True),
                library.UnitaryGate(random_unitary(8, seed=1)),
                library.CUGate(t, u, 1, t * u, ctrl_state=0),
                library.RGate(t, u),
                library.RXGate((-t) ** 2 - u**3 / (2 + t.sin()) + 2**u - (t * u).arctan()),
                library.PermutationGate([2, 0, 1]),
                random_clifford(3, seed=1),
            ],
        ),
    ]


@pytest.mark.parametrize("circuit", library_circuits())
def test_library_circuits_with_broadcasting(circuit):
    points = np.random.default_rng(0).normal(size=(3, 1, circuit.num_parameters))
    expect_same_values((circuit, [random_sum(circuit.num_qubits, k) for k in range(2)], points))


def test_paired_shapes_projectors_and_a_circuit_that_changes():
    circuit = library.real_amplitudes(3, reps=3)
    points = np.random.default_rng(0).normal(size=(2, 12))
    expect_same_values((circuit, ["IIZ", "XZI"], points))
    estimator = Estimator()
    for _ in range(2):
        found = estimator.run([(circuit, SparseObservable("I+1"), points[0])]).result()[0].data.evs
        assert found == pytest.approx(
            Statevector(circuit.assign_parameters(points[0])).expectation_value(
                SparsePauliOp.from_sparse_observable(SparseObservable("I+1"))
            )
        )
        circuit.h(0)
    noisy = estimator.run([(circuit, "ZZZ", np.zeros((2000, 12)))], precision=0.1).result()[0].data.evs
    assert noisy.std() == pytest.approx(0.1, rel=0.1)


def test_the_sampler_keeps_registers_shapes_and_bit_order():
    t = Parameter("t")
    circuit = QuantumCircuit(
        QuantumRegister(10), ClassicalRegister(2, "unused"), wide := ClassicalRegister(10, "wide")
    )
    circuit.x(0)
    circuit.rx(t, 9)
    circuit.measure(range(10), wide)
    found, expected = (
        s.run([(circuit, [[[0]], [[np.pi]]], 3)]).result()[0].data for s in (Sampler(), StatevectorSampler())
    )
    assert (found.shape, found.wide, found.unused) == (expected.shape, expected.wide, expected.unused)
    with circuit.if_test((wide, 1)) as otherwise:
        circuit.x(1)
    with otherwise:
        circuit.reset(0)
    circuit.measure([0, 1], [0, 1])
    assert Sampler().run([(circuit, [[0], [np.pi]], 1)]).result()[0].data.unused.get_bitstrings() == [
        "11",
        "00",
    ]


def test_vqe_and_the_gradient_order():
    from qiskit_algorithms import VQE
    from qiskit_algorithms.gradients import ParamShiftEstimatorGradient

    circuit = library.efficient_su2(3)
    arguments = [circuit], [ISING], [np.linspace(0, 1, 24)], [[circuit.parameters[i] for i in (10, 2, 7)]]
    found, expected = (
        g.run(*arguments).result().gradients
        for g in (AdjointGradient(), ParamShiftEstimatorGradient(StatevectorEstimator()))
    )
    assert np.allclose(found, expected)
    for ansatz, gradient in [(circuit, None), (library.EfficientSU2(3), AdjointGradient())]:
        vqe = VQE(Estimator(), ansatz, Optimizer(), gradient=gradient, initial_point=np.full(24, 0.2))
        assert vqe.compute_minimum_eigenvalue(ISING).eigenvalue == pytest.approx(
            np.linalg.eigvalsh(ISING.to_matrix())[0], abs=1e-4
        )


def test_estimator_qnn():
    from qiskit_machine_learning.neural_networks import EstimatorQNN

    features, ansatz = library.zz_feature_map(3), library.real_amplitudes(3)
    shared = {
        "circuit": features.compose(ansatz),
        "input_params": features.parameters,
        "weight_params": ansatz.parameters,
        "observables": [ISING, ISING[2]],
        "default_precision": 0,
    }
    networks = (
        EstimatorQNN(**shared, estimator=Estimator(), gradient=AdjointGradient()),
        EstimatorQNN(**shared, estimator=StatevectorEstimator()),
    )
    x, weights = np.random.default_rng(0).normal(size=(2, 3)), np.linspace(0, 1, 12)
    assert np.allclose(*(network.forward(x, weights) for network in networks))
    assert np.allclose(*(network.backward(x, weights)[1] for network in networks))


def test_the_optimizer_notices_a_wrong_jac():
    with pytest.warns(UserWarning, match="not the gradient"):
        found = Optimizer()(fun=lambda x: ((x - 1) ** 2).sum(), x0=np.zeros(3), jac=lambda x: 30 * (x - 1))
    assert np.allclose(found.x, 1, atol=1e-2)


def test_training_through_a_noisy_estimator_takes_one_job_a_step():
    backend = GenericBackendV2(3, seed=1)
    estimator = AerEstimator.from_backend(backend)
    jobs, submit = [], estimator.run
    estimator.run = lambda pubs, **options: jobs.append(pubs) or submit(pubs, **options)
    circuit = transpile(library.real_amplitudes(3, reps=1), backend, seed_transpiler=1)
    found = qnag.minimize(
        EstimatorObjective(estimator, circuit, ISING.apply_layout(circuit.layout)), shots=1000, steps=60
    )
    assert len(jobs) == found.steps + 2  # and an estimate at each end
    exact = qnag.Expectation(
        qnag.Circuit.from_qiskit(library.real_amplitudes(3, reps=1)), qnag.Observable.from_qiskit(ISING)
    )
    assert exact.value(found.x) < qnag.minimize(exact).value + 0.1


def test_the_shift_rule_through_an_estimator_is_exact():
    t = ParameterVector("t", 2)
    circuit = QuantumCircuit(3)
    circuit.h(0)
    circuit.crx(t[0] * t[1], 0, 1)
    circuit.u(t[0], 2 * t[1], 1, 2)
    _, gradient = EstimatorObjective(Estimator(), circuit, ISING).sample([0.4, 0.9], True, 10**30)
    assert np.allclose(gradient, AdjointGradient().run(circuit, ISING, [[0.4, 0.9]]).result().gradients[0])


@pytest.mark.parametrize("seed", range(8))
def test_noise_matches_aers_density_matrix(seed):
    gates = random_circuit(4, 6, max_operands=3, seed=seed)
    narrow = gates.decompose(["ccz", "cswap", "rccx"]).decompose("ccx")
    damping = noise.amplitude_damping_error(0.03)
    errors = {
        1: noise.depolarizing_error(0.02, 1).compose(damping),
        2: noise.depolarizing_error(0.05, 2).compose(damping.tensor(damping)),
    }
    noisy = narrow.copy_empty_like()
    for item in narrow.data:
        # One channel a gate: Aer would sample an error, and its `unitary` differs from Qiskit's for cy, dcx and ecr.
        error = errors[len(item.qubits)].to_quantumchannel()
        noisy.append(Kraus(Kraus(item.operation.to_matrix()).compose(error)), item.qubits)
    observable = random_sum(4, seed)
    noisy.save_expectation_value(observable, noisy.qubits)
    expected = AerSimulator(method="density_matrix").run(noisy).result().data()["expectation_value"]
    rates = {"depolarizing": 0.02, "depolarizing2": 0.05, "damping": 0.03}
    assert Estimator(noise=rates).run([(gates, observable)]).result()[0].data.evs == pytest.approx(
        expected, abs=1e-9
    )


def test_qiskit_loads_exported_circuits():
    found = result("maxcut", EXAMPLES / "petersen.txt", "--out", "cut")
    terms = [line.split() for line in open("cut/observable.txt")]  # noqa: SIM115
    cut = SparsePauliOp.from_sparse_list(
        [("Z" * len(t[1:]), [int(z[1:]) for z in t[1:]], float(t[0])) for t in terms], 10
    )
    assert Statevector(qasm3.loads(run("export", "cut").stdout)).expectation_value(cut) == pytest.approx(
        found["value"]
    )

    row = [6.4, 3.2, 4.5, 1.5]  # the 52nd
    names = ["sepal_length__cm_", "sepal_width__cm_", "petal_length__cm_", "petal_width__cm_"]
    for name, flags in [("default", []), ("zz", ["--circuit", "zz"])]:
        run("train", "--out", name, *flags)
        state = Statevector(
            qasm3.loads(run("export", name).stdout).assign_parameters(dict(zip(names, row, strict=True)))
        )
        readouts = [state.probabilities([q]) @ [1, -1] for q in range(4)]
        assert readouts == pytest.approx(
            result("predict", name, IRIS, "--readouts")["readouts"][51][:4], abs=1e-10
        )


def test_qiskit_reads_each_gate_that_an_export_defines():
    circuit = qnag.Circuit(5)
    for qubit in range(5):
        circuit.u(1 + qubit, 2, 3, qubit)
    circuit.cu3(0.4, 0.7, 1, 0, 1).csx(1, 2).sxdg(2).rxx(1, 0, 3).ryy(2, 1, 4).rzz(3, 0, 2).rzx(4, 3, 1)
    circuit.rccx(0, 1, 2).rc3x(4, 3, 2, 1).c3x(0, 2, 4, 1).c3sqrtx(1, 2, 3, 4).c4x(0, 1, 2, 3, 4)
    assert np.allclose(Statevector(qasm3.loads(circuit.to_qasm())).data, circuit.state())


@pytest.mark.parametrize("power", [1, 2, -1])
def test_an_evolution_stays_exact_under_annotations(power):
    body = QuantumCircuit(2)
    body.ry(0.4, 1)
    body.append(library.PauliEvolutionGate(SparsePauliOp(["XY", "ZI", "IX"], [1, 0.6, -0.3]), 0.9), [1, 0])
    circuits = []
    for gate in (body.to_gate(), Operator(body).to_instruction()):
        annotated = gate.control(2, ctrl_state=1, annotated=True).power(power, annotated=True)
        circuits.append(QuantumCircuit(4))
        circuits[-1].h(range(4))
        circuits[-1].append(annotated.inverse(annotated=True), [2, 0, 3, 1])
    assert np.allclose(
        qnag.Circuit.from_qiskit(circuits[0]).state(), Statevector(circuits[1]).data, atol=1e-10
    )
