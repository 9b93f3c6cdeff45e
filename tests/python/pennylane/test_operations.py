"""Operations that the device runs whole, against `default.qubit`."""

import numpy as np
import pennylane as qml
import pytest
import scipy.sparse.linalg
import scipy.stats
import torch
from differentiation import INTERFACES, loss_of, on_both_devices, value_and_gradient
from qnag.pennylane.operations import TEMPLATES, step_of

import qnag

W = [3, "b", 0, 5, 1, 2]
HF = np.array([1, 1, 0, 0])
ISING = qml.X(3) @ qml.X("b") + 0.6 * qml.Z(3) - 0.4 * qml.Y("b") @ qml.Z(0) + 0.2 * qml.Z(5) + 0.1 * qml.I(0)
UNITARY = scipy.stats.unitary_group.rvs(8, random_state=0)


def like(array, t):
    return qml.math.convert_like(array, t)


def shaped(t, *shape):
    return qml.math.reshape(t[: np.prod(shape)], shape)


OPERATIONS = {
    "PauliRot": lambda t: qml.prod(*(qml.PauliRot(t[i], word, W[:4]) for i, word in enumerate(["XYIZ", "YYXI", "IIII"]))),
    "MultiRZ": lambda t: qml.MultiRZ(t[0], W[1:4]),
    "IsingXY": lambda t: qml.IsingXY(t[0], W[:2]),
    "SingleExcitation": lambda t: qml.SingleExcitation(t[0], W[2:4]),
    "DoubleExcitation": lambda t: qml.DoubleExcitation(t[0], W[:4]),
    "FermionicSingle": lambda t: qml.FermionicSingleExcitation(t[0], W[:4]),
    "FermionicSingle of two": lambda t: qml.FermionicSingleExcitation(t[0], W[:2]),
    "FermionicDouble": lambda t: qml.FermionicDoubleExcitation(t[0], W[:3], W[3:5]),
    "FermionicDouble reversed": lambda t: qml.FermionicDoubleExcitation(t[0], W[3:5], W[:3]),
    "evolve": lambda t: qml.evolve(ISING, t[0]),
    "evolve by weights": lambda t: qml.evolve(qml.dot(t[1:4], [qml.X(3), qml.Z(3) @ qml.Z(0), qml.Y(0)]), t[0]),
    "exp": lambda t: qml.exp(ISING, 1j * t[0]),
    "exp of a real number": lambda t: qml.exp(qml.X(3) @ qml.Z(0), t[0] / 4),
    "exp at a real 0": lambda t: qml.exp(qml.X(3) + qml.Z(3), t[0] - POINT[0][0]),
    "FermionicSWAP": lambda t: qml.FermionicSWAP(t[0], W[:2]),
    "ApproxTimeEvolution": lambda t: qml.ApproxTimeEvolution(ISING, t[0], 2),
    "QubitUnitary": lambda t: qml.QubitUnitary(UNITARY, W[1:4]),
    "trained matrix": lambda t: qml.QubitUnitary(like(UNITARY[:4, :4], t) * shaped(t, 4, 4), W[:2]),
    "DiagonalQubitUnitary": lambda t: qml.DiagonalQubitUnitary(qml.math.exp(1j * t[:4]), W[:2]),
    "BasisEmbedding": lambda t: qml.BasisEmbedding(np.array([1, 0, 1]), W[:3]),
    "AngleEmbedding": lambda t: qml.AngleEmbedding(t[:3], W[:4], rotation="Y"),
    "BasicEntanglerLayers": lambda t: qml.BasicEntanglerLayers(shaped(t, 2, 3), W[:3], rotation=qml.RZ),
    "StronglyEntanglingLayers": lambda t: qml.StronglyEntanglingLayers(shaped(t, 2, 3, 3), W[:3], [2, 1], qml.CZ),
    "SimplifiedTwoDesign": lambda t: qml.SimplifiedTwoDesign(t[-3:], shaped(t, 2, 2, 2), W[:3]),
    "ArbitraryUnitary": lambda t: qml.ArbitraryUnitary(t[:15], W[:2]),
    "ArbitraryStatePreparation": lambda t: qml.ArbitraryStatePreparation(t[:6], W[:2]),
    "AllSinglesDoubles": lambda t: qml.AllSinglesDoubles(t[:3], W[:4], HF, [[3, 0], ["b", 5]], [W[:4]]),
    "UCCSD": lambda t: qml.UCCSD(t[:3], W[:4], [W[:3], W[1:4]], [[W[:2], W[2:4]]], HF),
    "UCCSD twice": lambda t: qml.UCCSD(shaped(t, 2, 2), W[:4], [W[:3]], [[W[:2], W[2:4]]], HF, n_repeats=2),
    "kUpCCGSD": lambda t: qml.kUpCCGSD(shaped(t, 1, 6), W[:4], k=1, delta_sz=0, init_state=HF),
    "GateFabric": lambda t: qml.GateFabric(shaped(t, 2, 1, 2), W[:4], HF, include_pi=True),
    "ParticleConservingU1": lambda t: qml.ParticleConservingU1(shaped(t, 1, 3, 2), W[:4], HF),
    "ParticleConservingU2": lambda t: qml.ParticleConservingU2(shaped(t, 2, 7), W[:4], HF),
}  # fmt: skip
POINT = [np.random.default_rng(1).normal(size=18)]
START = scipy.stats.unitary_group.rvs(64, random_state=1)[0]


def model_of(operation):
    def model(t):
        qml.StatePrep(START, W)
        operation(t)
        qml.RY(t[-1], 0)
        return (qml.state(),)

    return model


def test_every_template_is_tried_and_stays_whole():
    made = [operation(POINT[0]) for operation in OPERATIONS.values()]
    assert {type(each) for each in made if (found := step_of(each)) and found[0].kind == "template"} == set(
        TEMPLATES
    )


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("name", OPERATIONS)
def test_the_state_and_its_gradient(name, interface):
    model = model_of(OPERATIONS[name])
    found = on_both_devices(
        model,
        interface,
        POINT,
        W,
        reference="jax" if any(part in name for part in ("evolve", "exp")) else None,
    )
    assert np.allclose(*found, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", OPERATIONS)
def test_inverted_and_controlled(name):
    def modified(t):
        qml.adjoint(OPERATIONS[name](t))
        qml.ctrl(OPERATIONS[name](t / 2), W[-1], control_values=[0])

    nodes = [
        qml.QNode(model_of(modified), qml.device(name, wires=W)) for name in ("qnag.qubit", "default.qubit")
    ]
    assert np.allclose(*(node(*POINT) for node in nodes), rtol=0, atol=1e-10)


@pytest.mark.parametrize("interface", INTERFACES)
def test_batches_of_states_matrices_and_times(interface):
    def model(x, t):
        qml.AmplitudeEmbedding(x, W[:2], normalize=True)
        qml.RY(t[0], 5)
        qml.StatePrep(t[:2] / qml.math.sqrt(t[0] ** 2 + t[1] ** 2), 0)
        qml.QubitUnitary(qml.CRY.compute_matrix(x[:, 0]), [0, 3])
        qml.AngleEmbedding(x[:, :3], W[1:4])
        qml.PauliRot(x[:, 1] * t[2], "XZY", W[:3])
        return qml.probs(W[1:4]), qml.expval(ISING)

    x = np.random.default_rng(2).normal(size=(11, 4)) * (np.arange(4) != 2)
    assert np.allclose(*on_both_devices(model, interface, [x, POINT[0]], W), rtol=0, atol=1e-9)


def test_a_state_on_used_wires_means_its_gates():
    def model():
        qml.H(0)
        qml.StatePrep(UNITARY[0], [0, 1, 2])
        qml.adjoint(qml.StatePrep(UNITARY[1], [2, 1, 3]))
        return qml.state()

    assert np.allclose(*(qml.QNode(model, qml.device(name))() for name in ("qnag.qubit", "default.qubit")))


def test_on_many_wires_constants_are_compiled_in():
    def model(t):
        qml.BasisState(np.array([1, 0, 1, 1]), range(4))
        qml.StatePrep(np.array([0.6, 0.8j]), 11)
        for wire in range(11):
            qml.QubitUnitary(scipy.stats.unitary_group.rvs(4, random_state=wire), [wire + 1, wire])
            qml.RX(t[wire], wire)
        qml.QubitUnitary(UNITARY, [7, 0, 3])
        return (
            qml.probs([11, 0]),
            qml.expval(qml.Projector([1, 0, 1], [4, 2, 9])),
            qml.expval(qml.Hermitian(UNITARY + UNITARY.conj().T, [5, 1, 8])),
        )

    assert np.allclose(*on_both_devices(model, "autograd", POINT, range(12)), rtol=0, atol=1e-9)


def test_a_wide_evolution_and_its_gradient():
    qubits, time = 13, 0.9
    chain = qml.sum(*(qml.Z(q) @ qml.Z(q + 1) + 0.7 * qml.X(q) for q in range(qubits - 1)))
    matrix = chain.sparse_matrix(range(qubits))
    state = scipy.sparse.linalg.expm_multiply(-1j * time * matrix, np.eye(1, 2**qubits)[0])
    node = qml.QNode(
        lambda t: (qml.evolve(chain, t[0]), qml.probs())[1], qml.device("qnag.qubit", wires=qubits)
    )
    found = value_and_gradient("autograd", lambda t: node(t)[0], [np.array([time])])
    assert np.allclose(
        found, [abs(state[0]) ** 2, 2 * (state[0].conj() * -1j * (matrix @ state)[0]).real], atol=1e-12
    )


def test_a_sparse_matrix_that_is_changed_in_place_is_read_again():
    matrix = scipy.sparse.csr_matrix(np.diag([1.0, 2, 3, 4]))
    observable = qml.SparseHamiltonian(matrix, [0, 1])
    node = qml.QNode(lambda: qml.expval(observable), qml.device("qnag.qubit"))
    assert node() == 1
    observable.data[0].data *= 3
    assert node() == 3


def test_derivatives_asked_of_the_device_itself():
    operations = [qml.BasisState(np.array([1]), 1), qml.RX(0.3, 0), qml.CRY(np.array(0.8), [1, 0])]
    tape = qml.tape.QuantumScript(
        operations, [qml.expval(qml.Z(0)), qml.expval(qml.X(0))], trainable_params=[1, 2]
    )
    expected = [
        [-np.sin(0.3) * np.cos(0.8), -np.cos(0.3) * np.sin(0.8)],
        [-np.sin(0.3) * np.sin(0.8), np.cos(0.3) * np.cos(0.8)],
    ]
    device = qml.device("qnag.qubit")
    assert np.allclose(device.compute_derivatives(tape), expected)
    assert np.allclose(device.compute_vjp(tape, (2.0, -1.0)), np.array([2, -1]) @ expected)


def test_a_function_of_templates_becomes_a_circuit():
    def function(t):
        qml.StatePrep(UNITARY[0], [0, 1, 2])
        qml.UCCSD(t[:2], range(4), [[0, 1, 2]], [[[0, 1], [2, 3]]], HF)
        qml.evolve(qml.X(0) @ qml.X(3) + qml.Z(0) + qml.Y(2) @ qml.Y(0), 0.7)
        qml.PauliRot(t[2], "XYZ", [1, 3, 0])
        qml.adjoint(qml.QubitUnitary(UNITARY, [3, 0, 1]))
        return qml.state()

    point = POINT[0][:3]
    expected = qml.QNode(function, qml.device("default.qubit", wires=[3, 2, 1, 0]))(point)
    assert np.allclose(qnag.Circuit.from_pennylane(function, point).state(point), expected)


@pytest.mark.parametrize("name", ["evolve by weights", "exp", "FermionicSWAP"])
def test_where_a_transform_hides_the_numbers(name):
    node = qml.QNode(model_of(OPERATIONS[name]), qml.device("qnag.qubit", wires=W))
    expected = value_and_gradient("torch", lambda t: loss_of(node(t)), POINT)[1:]
    assert np.allclose(value_and_gradient("jax", lambda t: loss_of(node(t)), POINT)[1:], expected)
    assert np.allclose(torch.func.grad(lambda t: loss_of(node(t)))(torch.tensor(*POINT)), expected)


@pytest.mark.parametrize(
    "make",
    [
        lambda a: qml.s_prod(1j, qml.s_prod(-1j, a)),
        lambda a: 1j * (qml.X(0) @ a - a @ qml.X(0)),
        lambda a: qml.X(0) @ a + a @ qml.X(0),
        lambda a: qml.Hermitian(np.zeros((2, 2)), 0),
    ],
)
def test_a_hermitian_observable_of_parts_that_are_not(make):
    observable = make(qml.Hermitian(np.array([[1.0, 2], [2, -3]]), 0))
    node = qml.QNode(
        lambda: (qml.StatePrep(np.array([0.6, 0.8j]), 0), qml.expval(observable))[1], qml.device("qnag.qubit")
    )
    assert np.isclose(node(), np.array([0.6, -0.8j]) @ qml.matrix(observable) @ [0.6, 0.8j])


def test_counts_of_all_wires_after_a_measurement():
    node = qml.QNode(lambda: (qml.X(0), qml.measure(0), qml.counts())[2], qml.device("qnag.qubit"), shots=5)
    assert node() == {"1": 5}


def test_a_power_of_an_evolution_and_a_batch_of_special_unitaries():
    @qml.qnode(qml.device("qnag.qubit"))
    def node(t):
        qml.evolve(qml.X(0), t) ** 2
        qml.SpecialUnitary(t[:, None] * torch.tensor([1.0, 0, 0]), 0)
        return qml.expval(qml.Z(0))

    t = torch.tensor([0.3, 0.8], dtype=torch.float64, requires_grad=True)
    assert torch.allclose(torch.autograd.grad(node(t).sum(), t)[0], -2 * torch.sin(2 * t))
