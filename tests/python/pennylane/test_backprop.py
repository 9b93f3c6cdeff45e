"""Under Autograd, PyTorch and JAX, the device is given the framework's own tensors."""

import jax
import numpy as np
import pennylane as qml
import pytest
import scipy.linalg
import scipy.sparse
import torch
from differentiation import INTERFACES, interface_on, loss_of, on_both_devices, value_and_gradient
from qnag.pennylane.operations import GATES

WIRES = ["a", 2, "c"]
MATRIX = np.array([[0.3, 0.2 - 0.7j], [0.2 + 0.7j, -1.1]])


def sparse():
    return qml.SparseHamiltonian(scipy.sparse.csr_matrix(np.kron(MATRIX, MATRIX.T + np.eye(2))), ["c", "a"])


def dense():
    return qml.Hermitian(np.kron(MATRIX, MATRIX.T + np.eye(2)), ["c", "a"])


MEASUREMENTS = {
    "sums": lambda w: (
        qml.expval(qml.Z("a") @ qml.X(2) + 0.5 * qml.Y("c")),
        qml.expval(qml.Hermitian(MATRIX, 2)),
    ),
    "variance": lambda w: (qml.var(qml.Z("a") + qml.X("a") @ qml.Y(2)), qml.expval(qml.Z(2))),
    "matrix variance": lambda w: (qml.var(qml.Hermitian(MATRIX, "c")),),
    "probabilities": lambda w: (qml.probs(["c", "a"]), qml.expval(qml.X(2)), qml.probs()),
    "rotated probabilities": lambda w: (qml.probs(op=qml.X("a") @ qml.Y("c")),),
    "state": lambda w: (qml.state(),),
    "mixedness": lambda w: (qml.purity(["a"]), qml.vn_entropy([2]), qml.density_matrix(["c", "a"])),
    "trained weights": lambda w: (
        qml.expval(qml.Hamiltonian(w - w[0], [qml.Y(2), qml.Z("a"), qml.X(2) @ qml.Z("c")])),
        qml.expval(qml.s_prod(w[1], qml.X(2))),
    ),
    "trained matrix": lambda w: (qml.expval(qml.Hermitian(w[0] * qml.math.convert_like(MATRIX, w), 2)),),
}


def every_gate(seed, measure):
    """Each gate that the device runs, perhaps controlled or inverted. Its angles are inputs, weights or constants."""

    def model(x, w):
        random = np.random.default_rng(seed)
        for name in random.permutation(list(GATES)):
            kind = getattr(qml, name)
            wires = [WIRES[i] for i in random.permutation(3)]
            count = kind.num_wires or 1
            choices = [w[random.integers(3)], qml.math.convert_like(np.array(random.normal()), x)]
            if name in ("RX", "RY", "CRZ", "IsingXX", "PhaseShift"):
                choices = [x[..., random.integers(2)]]
            angles = [choices[random.integers(len(choices))] for _ in range(kind.num_params)]
            gate = kind(*angles, wires=wires[:count])
            if count < 3 and name not in ("Identity", "GlobalPhase") and random.random() < 0.3:
                gate = qml.ctrl(gate, wires[2], control_values=[int(random.integers(2))])
            if random.random() < 0.3:
                qml.adjoint(gate)
        return measure(w)

    return model


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("batch", [(), (3,)])
@pytest.mark.parametrize("name", MEASUREMENTS)
def test_every_measurement_has_default_qubits_gradient(name, batch, interface):
    seed = list(MEASUREMENTS).index(name) + 10 * len(batch)
    random = np.random.default_rng(seed)
    point = random.normal(size=(*batch, 2)), random.normal(size=3)
    found = []
    for device in ("qnag.qubit", "default.qubit"):
        node = qml.QNode(every_gate(seed, MEASUREMENTS[name]), qml.device(device, wires=WIRES))
        own = interface_on(device, interface)
        found.append(value_and_gradient(own, lambda *at, node=node: loss_of(node(*at)), point))
    assert np.abs(found[1][1:]).max() > 1e-4
    assert np.allclose(*found, rtol=0, atol=1e-9)


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("name", ["variance", "probabilities", "state"])
def test_second_derivatives_are_default_qubits(name, interface):
    def model(x, w):
        qml.RY(x, "a")
        qml.U3(w[0], w[1], 0.3, 2)
        qml.CRX(w[2] * w[0], [2, "a"])
        qml.IsingYY(x * w[1], ["a", "c"])
        return MEASUREMENTS[name](w)

    def slope_squared(node, x, w):
        if interface == "autograd":
            slopes = qml.grad(lambda *at: loss_of(node(*at)), argnums=[0, 1])(x, w)
        elif interface == "jit":
            slopes = jax.grad(lambda *at: loss_of(node(*at)), (0, 1))(x, w)
        else:
            slopes = torch.autograd.grad(loss_of(node(x, w)), (x, w), create_graph=True)
        return sum(qml.math.sum(slope**2) for slope in slopes)

    point = np.array([0.4, -1.2]), np.array([0.9, 0.2, -1.7])
    nodes = [qml.QNode(model, qml.device(device, wires=WIRES)) for device in ("qnag.qubit", "default.qubit")]
    found = [
        value_and_gradient(interface, lambda *at, node=node: slope_squared(node, *at), point)
        for node in nodes
    ]
    assert np.allclose(*found, rtol=1e-9, atol=1e-9)


def test_a_torch_layers_batch_is_one_simulation():
    device = qml.device("qnag.qubit")

    @qml.qnode(device)
    def node(inputs, w):
        qml.RY(inputs[..., 0], 0)
        qml.RY(w, 0)
        return qml.probs(0)

    layer, x = qml.qnn.TorchLayer(node, {"w": ()}), torch.tensor([[0.1], [0.7], [1.3]], requires_grad=True)
    with qml.Tracker(device) as tracker:
        layer(x)[:, 0].sum().backward()
    assert tracker.totals["simulations"] == 1
    assert torch.allclose(x.grad, -torch.sin(x + layer.w) / 2, atol=1e-6)


def test_torch_keeps_the_digits_of_angles_of_every_type():
    @qml.qnode(qml.device("qnag.qubit"))
    def node(single, double):
        for angle in (single, double, 0.1, np.array([0.2, 0.3]), torch.tensor(1)):
            qml.RX(angle, 0)
        return qml.expval(qml.Z(0))

    found = node(torch.tensor(0.5, requires_grad=True), torch.tensor(0.7, dtype=torch.float64))
    assert np.allclose(found.detach(), np.cos([2.5, 2.6]), rtol=0, atol=1e-14)


def test_no_probability_is_negative():
    @qml.qnode(qml.device("qnag.qubit"))
    def node(t):
        qml.RY(t, 0)
        for wire in range(1, 5):
            qml.CRY(t, [wire - 1, wire])
        return qml.probs()

    assert node(qml.numpy.linspace(0, 6, 50)).min() == 0


def test_a_tiny_matrix_keeps_its_value():
    node = qml.QNode(lambda: qml.expval(qml.Hermitian(np.diag([3e-10, 1e-10]), 0)), qml.device("qnag.qubit"))
    assert np.isclose(node(), 3e-10, rtol=1e-12, atol=0)


def test_numpys_global_seed_fixes_the_samples():
    def draw():
        np.random.seed(3)
        return qml.QNode(lambda: (qml.H(0), qml.sample(wires=0))[1], qml.device("qnag.qubit"), shots=64)()

    assert np.array_equal(draw(), draw())


@pytest.mark.parametrize("apply", [lambda: qml.Hermitian(MATRIX, 0), lambda: qml.X(0) + qml.Z(0)])
def test_a_matrix_that_is_not_unitary_is_applied_as_it_is(apply):
    def model(t):
        qml.RY(t[0], 0)
        apply()
        qml.CRX(t[1], [0, 2])
        return (qml.probs(2),)

    nodes = [qml.QNode(model, qml.device(device)) for device in ("qnag.qubit", "default.qubit")]
    assert np.allclose(*(qml.jacobian(lambda t, n=n: n(t)[0])(qml.numpy.array([0.4, 1.1])) for n in nodes))


def test_postselection_is_refused():
    node = qml.QNode(lambda: (qml.H(0), qml.Projector([0], 0), qml.probs(0))[2], qml.device("qnag.qubit"))
    with pytest.raises(qml.exceptions.DeviceError, match="postselection"):
        node()


def test_an_allocated_wire_is_a_fresh_one():
    @qml.qnode(qml.device("qnag.qubit"))
    def node():
        qml.RY(0.4, 0)
        with qml.allocate(1) as spare:
            qml.CNOT([0, spare[0]])
        return qml.expval(qml.X(0)), qml.expval(qml.Z(0))

    assert np.allclose(node(), [0, np.cos(0.4)])


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("name", ["sums", "variance", "probabilities", "state", "trained weights"])
@pytest.mark.parametrize("features", [[1.0, 1, 1, 1], [0.5, -0.8, 0.3], [[1.0, 0, 0], [0.2, 0, -3]]])
def test_a_loaded_state_has_a_gradient_even_at_zeros(features, name, interface):
    def model(features, x, w):
        qml.AmplitudeEmbedding(features, ["c", "a"], pad_with=0.0, normalize=True)
        return every_gate(len(features), MEASUREMENTS[name])(x, w)

    point = np.array(features), np.array([[0.3, 1.4], [-0.6, 0.1]]), np.array([0.9, 0.2, -1.7])
    assert np.allclose(*on_both_devices(model, interface, point, WIRES), rtol=0, atol=1e-9)


def test_the_hessian_through_a_loaded_state():
    def model(t):
        qml.AmplitudeEmbedding(t[:2] * np.array([1, 1j]), 0, normalize=True)
        qml.CRX(t[2], [0, 1])
        return qml.expval(qml.Y(0) @ qml.Z(1) + qml.Y(1))

    nodes = [qml.QNode(model, qml.device(device)) for device in ("qnag.qubit", "default.qubit")]
    found, expected = (qml.jacobian(qml.grad(node))(qml.numpy.array([0.3, -0.8, 1.1])) for node in nodes)
    assert np.abs(expected).min() > 1e-3 and np.allclose(found, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_sparse_matrix_has_the_dense_ones_gradient(interface):
    point, found = (np.array([[0.3, 1.4], [-0.6, 0.1]]), np.array([0.9, 0.2, -1.7])), []
    for device, matrix in [("qnag.qubit", sparse), ("default.qubit", dense)]:
        model = every_gate(
            5,
            lambda w, matrix=matrix: (
                qml.expval(matrix()),
                qml.expval(qml.sum(qml.s_prod(0.5, matrix()), qml.Z(2))),
            ),
        )
        node = qml.QNode(model, qml.device(device, wires=WIRES))
        own = interface_on(device, interface)
        found.append(value_and_gradient(own, lambda *at, node=node: loss_of(node(*at)), point))
    assert np.allclose(*found, rtol=0, atol=1e-9)


def test_a_sparse_state_is_prepared():
    state = scipy.sparse.csr_matrix([0, 0.6, 0.8, 0])
    node = qml.QNode(
        lambda: (qml.StatePrep(state, [0, 1]), qml.expval(qml.Z(0)))[1], qml.device("qnag.qubit")
    )
    assert np.isclose(node(), 0.36 - 0.64)


@pytest.mark.parametrize("interface", INTERFACES)
def test_an_evolution_whose_terms_do_not_commute(interface):
    generator = qml.X("a") @ qml.Y(2) + 0.7 * qml.Z(2) + 0.2 * qml.X("c") @ qml.X(2) + 0.3 * qml.I("a")
    matrix = qml.matrix(generator, wire_order=WIRES)

    @qml.qnode(qml.device("qnag.qubit", wires=WIRES))
    def node(t):
        qml.evolve(generator, t)
        return qml.state()

    state = scipy.linalg.expm(-0.8j * matrix)[:, 0]
    found = value_and_gradient(
        interface, lambda t: qml.math.sum(qml.math.real(node(t[0]))), [np.array([0.8])]
    )
    assert np.allclose(found, [state.real.sum(), (-1j * matrix @ state).real.sum()], rtol=0, atol=1e-9)


def test_torch_loads_a_state_that_is_no_tensor():
    @qml.qnode(qml.device("qnag.qubit"))
    def node(t):
        qml.StatePrep([0, 1], 0)
        qml.RY(t, 0)
        return qml.expval(qml.Z(0))

    t = torch.tensor([0.3, 0.9], dtype=torch.float64, requires_grad=True)
    assert torch.allclose(torch.autograd.grad(node(t).sum(), t)[0], t.sin())
